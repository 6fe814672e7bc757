// Ingest and replay, against pywb. Servers are loaded by wrk, which shares their cores.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { linkSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PEERS } from "../scripts/peers.js";
import { cached, docsInput, WORK } from "./input.js";
import { markdown, warm } from "./measure.js";
import { output, warcsmith } from "./programs.js";
import { syntheticFiles, syntheticUrl } from "./synthetic.js";

const SECONDS = 10;

/** Runs some work against a server. The word PORT in its command stands for a free port. */
export async function serving([program, ...args], work, options) {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  const server = spawn(
    program,
    args.map((word) => word.replace(/^PORT$/, port)),
    { stdio: "ignore", ...options },
  );
  try {
    const origin = `http://127.0.0.1:${port}`;
    while (!(await fetch(origin).catch(() => sleep(100))))
      if (server.exitCode !== null) throw new Error(`${program} did not start`);
    const peak = () =>
      Math.round(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, "utf8"))[1] * 0.001024);
    return await work(origin, peak);
  } finally {
    server.kill();
  }
}

/** Requests a second for paths in turn. Throws if any fails, unless `tolerant`, which counts them. */
function load(origin, paths, { host, tolerant } = {}) {
  const list = join(WORK, "paths.txt");
  const script = join(WORK, "paths.lua");
  writeFileSync(list, paths.join("\n"));
  writeFileSync(
    script,
    `local paths, at = {}, 0
    for line in io.lines(${JSON.stringify(list)}) do paths[#paths + 1] = line end
    request = function() at = at % #paths + 1; return wrk.format(nil, paths[at]) end`,
  );
  const wrk = (seconds) =>
    output([
      "wrk",
      "-t1",
      "-c64",
      `-d${seconds}s`,
      "--timeout",
      "30s",
      "-s",
      script,
      ...(host ? ["-H", `Host: ${host}`] : []),
      origin,
    ]);
  wrk(2);
  const report = wrk(SECONDS);
  const errors = /(?:Non-2xx|Socket errors).*/.exec(report)?.[0];
  if (errors && !tolerant) throw new Error(errors);
  return Math.round(/Requests\/sec:\s*([\d.]+)/.exec(report)[1]);
}

/** A fixed shuffle. */
const scattered = (items) => items.map((_, i) => items[(i * 7919) % items.length]);

export const storeOf = (name, files, ...flags) =>
  cached(name, async (path) =>
    output(warcsmith("ingest", "-q", "--store", path, "--name", "c", "--in-place", ...flags, ...files)),
  );

async function replay() {
  const archive = await docsInput();
  const store = await storeOf("store-docs", [archive], "--no-text");
  const pywb = await cached("pywb-docs", async (path) => {
    output(["mkdir", path]);
    output([join(PEERS.python, "wb-manager"), "init", "c"], { cwd: path, stdio: "ignore" });
    linkSync(archive, join(path, "collections/c/archive/docs.warc.gz"));
    output([join(PEERS.python, "wb-manager"), "reindex", "c"], { cwd: path, stdio: "ignore" });
  });
  const pages = scattered(
    output(warcsmith("cdx", "-q", "-f", "a m", "--no-header", archive)).match(/^\S+(?= text\/html$)/gm),
  );
  const under = (modifier) => pages.map((url) => `/c/2030${modifier}/${url}`);
  const site = new URL(pages[0]);
  const ours = await serving(warcsmith("serve", "--store", store, "-p", "PORT"), (origin) => [
    load(origin, under("id_")),
    load(
      origin,
      pages.map((url) => new URL(url).pathname),
      { host: `${site.hostname}.h${site.port}.20300101000000-c.localhost` },
    ),
    load(origin, under("mp_")),
  ]);
  const theirs = await serving(
    [join(PEERS.python, "wayback"), "-b", "127.0.0.1", "-p", "PORT"],
    (origin) => ["id_", "mp_"].map((modifier) => load(origin, under(modifier), { tolerant: true })),
    { cwd: pywb },
  );
  const row = (name, a, b) => [name, a, b, (a / b).toFixed(1)];
  return markdown("Replaying HTML pages, in requests a second", [
    ["Front", "warcsmith", "pywb", "Ratio"],
    row("id_", ours[0], theirs[0]),
    row("Rewritten, on the site's origin", ours[1], theirs[1]),
    row("Rewritten, under paths", ours[2], theirs[1]),
  ]);
}

async function scale() {
  const rows = [["Captures", "Look-ups a second", "Index bytes a capture", "Server's peak MB"]];
  for (const count of [10_000, 10_000_000]) {
    const files = await syntheticFiles(count);
    const store = await storeOf(`store-${count}`, files, "--no-text");
    for (const path of [...files, join(store, "c/index-1.sqlite")]) warm(path);
    const paths = Array.from(
      { length: 200_000 },
      (_, i) => `/c/2030id_/${syntheticUrl((i * 104_729) % count)}`,
    );
    const size = Math.round(statSync(join(store, "c/index-1.sqlite")).size / count);
    await serving(warcsmith("serve", "--store", store, "-p", "PORT"), (origin, peak) =>
      rows.push([count, load(origin, paths), size, peak()]),
    );
  }
  return markdown("Replay by the size of the collection", rows);
}

export function replayingRaces(input) {
  const store = join(WORK, "store-ingest");
  const fresh = (...flags) => [
    "sh",
    "-c",
    'rm -rf "$0" && exec "$@"',
    store,
    ...warcsmith("ingest", "--store", store, "--name", "c", "--in-place", ...flags, input),
  ];
  process.on("exit", () => rmSync(store, { recursive: true, force: true }));
  return {
    ingest: {
      title: "Indexing for replay",
      input,
      contenders: [
        { name: "warcsmith ingest --in-place --no-text", command: fresh("--no-text"), silent: true },
        {
          name: "pywb cdx-indexer",
          command: [join(PEERS.python, "cdx-indexer"), "--cdxj", "--sort", "--postappend", input],
          silent: true,
        },
      ],
    },
    replay,
    scale,
  };
}
