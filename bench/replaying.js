// The benchmarks of ingest and replay, against pywb. The load comes from wrk, which shares the servers' cores.
import { linkSync, mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PEERS } from "../scripts/peers.js";
import { cached, docsInput, WORK_FOLDER } from "./input.js";
import { loadIntoPageCache } from "./measure.js";
import { outputOf, warcsmith } from "./programs.js";
import { markdownTable } from "./report.js";
import { withServer } from "./servers.js";
import { scatteredIndex, syntheticFiles, syntheticUrl } from "./synthetic.js";

const WARM_UP_SECONDS = 2;
const TIMED_SECONDS = 10;
const LOOKUP_PATH_COUNT = 200_000;
/** A prime. Stepping through a list by it shuffles the list in the same way on every run. */
const SHUFFLE_STEP = 7919;

/** Requests the paths in turn with wrk, and returns the rate. Unless `allowErrors` is set, it throws if any fails. */
function requestsPerSecond(origin, paths, { host, allowErrors } = {}) {
  const listPath = join(WORK_FOLDER, "paths.txt");
  const scriptPath = join(WORK_FOLDER, "paths.lua");
  writeFileSync(listPath, paths.join("\n"));
  writeFileSync(
    scriptPath,
    `local paths = {}
    local index = 0
    for line in io.lines(${JSON.stringify(listPath)}) do paths[#paths + 1] = line end
    request = function()
      index = index % #paths + 1
      return wrk.format(nil, paths[index])
    end`,
  );
  const flags = ["-t1", "-c64", "--timeout", "30s", "-s", scriptPath];
  if (host) flags.push("-H", `Host: ${host}`);
  const runWrk = (seconds) => outputOf(["wrk", ...flags, `-d${seconds}s`, origin]);

  runWrk(WARM_UP_SECONDS);
  const report = runWrk(TIMED_SECONDS);
  const errors = /(?:Non-2xx|Socket errors).*/.exec(report)?.[0];
  if (errors && !allowErrors) throw new Error(errors);
  return Math.round(/Requests\/sec:\s*([\d.]+)/.exec(report)[1]);
}

function shuffle(items) {
  return items.map((_, index) => items[(index * SHUFFLE_STEP) % items.length]);
}

/** Makes a store once, with the files as its collection `c`, and returns its path. */
export function cachedStore(name, files, ...flags) {
  return cached(name, (path) =>
    outputOf(warcsmith("ingest", "-q", "--store", path, "--name", "c", "--in-place", ...flags, ...files)),
  );
}

function cachedPywbFolder(archive) {
  return cached("pywb-docs", (path) => {
    const manage = (command) =>
      outputOf([join(PEERS.python, "wb-manager"), command, "c"], { cwd: path, stdio: "ignore" });
    mkdirSync(path);
    manage("init");
    linkSync(archive, join(path, "collections/c/archive/docs.warc.gz"));
    manage("reindex");
  });
}

async function measureReplay() {
  const archive = await docsInput();
  const store = await cachedStore("store-docs", [archive], "--no-text");
  const pywbFolder = await cachedPywbFolder(archive);
  const urlsAndTypes = outputOf(warcsmith("cdx", "-q", "-f", "a m", "--no-header", archive));
  const pageUrls = shuffle(urlsAndTypes.match(/^\S+(?= text\/html$)/gm));
  const waybackPaths = (modifier) => pageUrls.map((url) => `/c/2030${modifier}/${url}`);
  const pagePaths = pageUrls.map((url) => new URL(url).pathname);
  const site = new URL(pageUrls[0]);
  const siteReplayHost = `${site.hostname}.h${site.port}.20300101000000-c.localhost`;

  const ownRates = await withServer(warcsmith("serve", "--store", store, "-p", "PORT"), (origin) => ({
    identity: requestsPerSecond(origin, waybackPaths("id_")),
    sites: requestsPerSecond(origin, pagePaths, { host: siteReplayHost }),
    paths: requestsPerSecond(origin, waybackPaths("mp_")),
  }));
  const pywbRates = await withServer(
    [join(PEERS.python, "wayback"), "-b", "127.0.0.1", "-p", "PORT"],
    (origin) => ({
      identity: requestsPerSecond(origin, waybackPaths("id_"), { allowErrors: true }),
      paths: requestsPerSecond(origin, waybackPaths("mp_"), { allowErrors: true }),
    }),
    { cwd: pywbFolder },
  );
  const row = (name, ownRate, pywbRate) => [name, ownRate, pywbRate, (ownRate / pywbRate).toFixed(1)];
  return markdownTable("Replaying HTML pages, in requests a second", [
    ["Front", "warcsmith", "pywb", "Ratio"],
    row("id_", ownRates.identity, pywbRates.identity),
    row("Rewritten, on the site's origin", ownRates.sites, pywbRates.paths),
    row("Rewritten, under paths", ownRates.paths, pywbRates.paths),
  ]);
}

async function measureReplayBySize() {
  const rows = [["Captures", "Look-ups a second", "Index bytes a capture", "Server's peak MB"]];
  for (const count of [10_000, 10_000_000]) {
    const files = await syntheticFiles(count);
    const store = await cachedStore(`store-${count}`, files, "--no-text");
    const indexPath = join(store, "c/index-1.sqlite");
    for (const path of [...files, indexPath]) loadIntoPageCache(path);
    const paths = Array.from(
      { length: LOOKUP_PATH_COUNT },
      (_, step) => `/c/2030id_/${syntheticUrl(scatteredIndex(step, count))}`,
    );
    const bytesPerCapture = Math.round(statSync(indexPath).size / count);
    await withServer(warcsmith("serve", "--store", store, "-p", "PORT"), (origin, peakMegabytes) => {
      const rate = requestsPerSecond(origin, paths);
      rows.push([count, rate, bytesPerCapture, peakMegabytes()]);
    });
  }
  return markdownTable("Replay by the size of the collection", rows);
}

export function replayingBenchmarks(input) {
  const store = join(WORK_FOLDER, "store-ingest");
  const withoutStore = ["sh", "-c", 'rm -rf "$0" && exec "$@"', store];
  const ingest = warcsmith("ingest", "--store", store, "--name", "c", "--in-place", "--no-text", input);
  process.on("exit", () => rmSync(store, { recursive: true, force: true }));
  return {
    ingest: {
      title: "Indexing for replay",
      input,
      contenders: [
        {
          name: "warcsmith ingest --in-place --no-text",
          command: [...withoutStore, ...ingest],
          hasNoAnswer: true,
        },
        {
          name: "pywb cdx-indexer",
          command: [join(PEERS.python, "cdx-indexer"), "--cdxj", "--sort", "--postappend", input],
          hasNoAnswer: true,
        },
      ],
    },
    replay: measureReplay,
    scale: measureReplayBySize,
  };
}
