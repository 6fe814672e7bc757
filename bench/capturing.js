// The benchmarks of the crawler and the recording proxy, against wget and warcprox.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { PEERS } from "../scripts/peers.js";
import { serveSite, SITE_HOST, WORK_FOLDER } from "./input.js";
import { node, outputOf, warcsmith } from "./programs.js";

const UNTHROTTLED_MIRROR = ["--mirror", "--delay", "0", "--concurrency", "8", "--allow-private"];
/** wget exits with this if any response had an error status. */
const WGET_SERVER_ERROR = 8;

/** Makes a contender run in an empty folder, and notes how many responses it wrote to `archive` there. */
function inEmptyFolder({ archive, ...contender }) {
  const folder = join(WORK_FOLDER, `capture-${contender.name.split(" ")[0]}`);
  const script = 'rm -rf "$0" && mkdir "$0" && cd "$0" && exec "$@"';
  function note() {
    const listing = outputOf(warcsmith("ls", "-q", join(folder, archive)));
    return `${listing.match(/^ *\d+ (?:response|revisit) /gm).length} responses`;
  }
  return { ...contender, command: ["sh", "-c", script, folder, ...contender.command], note };
}

export async function capturingBenchmarks() {
  const origin = await serveSite();
  // Requests for other hosts go to the site's server, as a proxy. With --allow-private, their names are not resolved.
  const env = { http_proxy: origin, https_proxy: origin, no_proxy: SITE_HOST };
  const archive = "out.warc.gz";
  const downloadThrough = (proxyCommand) => node("capture/load.js", origin, ...proxyCommand);
  const wgetVersion = /\d\S+/.exec(outputOf(["wget", "--version"]))[0];
  const warcproxName = existsSync(PEERS.warcprox)
    ? outputOf([PEERS.warcprox, "--version"]).trim()
    : "warcprox";
  return {
    crawl: {
      title: "Mirroring the documentation site",
      contenders: [
        inEmptyFolder({
          name: "warcsmith crawl",
          command: warcsmith("crawl", ...UNTHROTTLED_MIRROR, origin),
          archive,
          env,
          hasNoAnswer: true,
        }),
        inEmptyFolder({
          name: `wget ${wgetVersion}`,
          command: ["wget", "-q", "--no-proxy", "--mirror", "--page-requisites", "--warc-file=wget", origin],
          archive: "wget.warc.gz",
          hasNoAnswer: true,
          exitCodes: [0, WGET_SERVER_ERROR],
        }),
      ],
    },
    recorder: {
      title: "Recording the site's files for eight clients",
      contenders: [
        inEmptyFolder({
          name: "warcsmith recorder",
          command: downloadThrough(warcsmith("recorder", "--no-proxy", "-p", "PORT", "-o", archive)),
          archive,
          env,
        }),
        inEmptyFolder({
          name: warcproxName,
          command: downloadThrough([PEERS.warcprox, "--quiet", "--gzip", "-p", "PORT"]),
          archive: "warcs",
        }),
      ],
    },
    frontier: {
      title: "Queueing a million URLs",
      rounds: 1,
      contenders: [
        inEmptyFolder({
          name: "warcsmith crawl",
          // This limit allows a little over a thousand pages, each with a thousand new links.
          command: warcsmith("crawl", ...UNTHROTTLED_MIRROR, "--max-bytes", "115MB", `${origin}/many/0`),
          archive,
          env,
        }),
      ],
    },
  };
}
