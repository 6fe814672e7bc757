import { existsSync } from "node:fs";
import { join } from "node:path";
import { PEERS } from "../scripts/peers.js";
import { serveSite, SITE_HOST, WORK } from "./input.js";
import { node, output, warcsmith } from "./programs.js";

/** A contender that works in an empty folder, and is noted with the number of responses that it archived there. */
function archiving(name, command, more) {
  const folder = join(WORK, `capture-${name.split(" ")[0]}`);
  const script = 'rm -rf "$0" && mkdir "$0" && cd "$0" && exec "$@"';
  const count = () =>
    output(warcsmith("ls", "-q", join(folder, more.archive))).match(/^ *\d+ (?:response|revisit) /gm).length;
  return {
    name,
    command: ["sh", "-c", script, folder, ...command],
    note: () => `${count()} responses`,
    ...more,
  };
}

export async function capturingRaces() {
  const origin = await serveSite();
  const impolite = ["--mirror", "--delay", "0", "--concurrency", "8", "--allow-private"];
  // Assets on other hosts are asked of the site's server, as a proxy. With --allow-private, they are not even resolved.
  const env = { http_proxy: origin, https_proxy: origin, no_proxy: SITE_HOST };
  const ours = { archive: "out.warc.gz", env };
  const load = (...proxy) => node("capture/load.js", origin, ...proxy);
  const warcprox = existsSync(PEERS.warcprox) ? output([PEERS.warcprox, "--version"]).trim() : "warcprox";
  return {
    crawl: {
      title: "Mirroring the documentation site",
      contenders: [
        archiving("warcsmith crawl", warcsmith("crawl", ...impolite, origin), { ...ours, silent: true }),
        archiving(
          `wget ${/\d\S+/.exec(output(["wget", "--version"]))[0]}`,
          ["wget", "-q", "--no-proxy", "--mirror", "--page-requisites", "--warc-file=wget", origin],
          { archive: "wget.warc.gz", silent: true, statuses: [0, 8] },
        ),
      ],
    },
    recorder: {
      title: "Recording the site's files for eight clients",
      contenders: [
        archiving(
          "warcsmith recorder",
          load(...warcsmith("recorder", "--no-proxy", "-p", "PORT", "-o", ours.archive)),
          ours,
        ),
        archiving(warcprox, load(PEERS.warcprox, "--quiet", "--gzip", "-p", "PORT"), {
          archive: "warcs",
        }),
      ],
    },
    frontier: {
      title: "Queueing a million URLs",
      rounds: 1,
      contenders: [
        // These bytes are a little over a thousand pages, each with a thousand new links.
        archiving(
          "warcsmith crawl",
          warcsmith("crawl", ...impolite, "--max-bytes", "115MB", `${origin}/many/0`),
          ours,
        ),
      ],
    },
  };
}
