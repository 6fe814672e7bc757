// Tables, URL maps and graphs.
import { appendFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { openUrlMap } from "warcsmith/analysis";
import { cached, WORK } from "./input.js";
import { markdown, runOnce } from "./measure.js";
import { output, py, warcsmith } from "./programs.js";
import { syntheticRecord, syntheticUrl } from "./synthetic.js";

const COUNT = 10_000_000;

/** Makes a file of `COUNT` pieces, a thousand at a time. */
const pieces = (name, piece, pack = (text) => text) =>
  cached(name, (path) => {
    for (let from = 0; from < COUNT; from += 1000)
      appendFileSync(path, pack(Array.from({ length: 1000 }, (_, i) => piece(from + i)).join("")));
  });

async function urlmap() {
  const list = await pieces("urls-10m.txt", (i) => `${syntheticUrl(i)}\n`);
  const path = join(WORK, "urls.map");
  const build = runOnce({
    name: "urlmap",
    command: warcsmith("urlmap", "build", list, "--force", "-o", path),
  });
  const map = await openUrlMap(path);
  const rate = (keys, find) => {
    const start = performance.now();
    for (const key of keys) if (find(key) === undefined) throw new Error(`${key} was not found`);
    return Math.round((1000 * keys.length) / (performance.now() - start));
  };
  const ids = Array.from({ length: 500_000 }, (_, i) => (i * 104_729) % COUNT);
  const rates = [rate(ids.map(syntheticUrl), (url) => map.getId(url)), rate(ids, (id) => map.getUrl(id))];
  map.close();
  return markdown("A map of ten million URLs", [
    ["Seconds to build", "Peak MB", "List's bytes a URL", "Map's", "Ids a second", "URLs a second"],
    [
      build.seconds.toFixed(1),
      build.megabytes.toFixed(0),
      ...[list, path].map((one) => (statSync(one).size / COUNT).toFixed(1)),
      ...rates,
    ],
  ]);
}

async function graph() {
  // Six links stay on the page's host, and four go anywhere.
  const target = (i, n) => (n < 6 ? i + 10_000 * (n + 1) : i * (2 * n + 1) + 7919 * n) % COUNT;
  const page = (i) =>
    syntheticRecord(
      i,
      "text/html",
      Array.from({ length: 10 }, (_, n) => `<a href="${syntheticUrl(target(i, n))}">x</a>`).join(""),
    );
  const input = await pieces("linked-10m.warc.gz", page, (text) => gzipSync(text, { level: 1 }));
  const out = join(WORK, "graph");
  const run = runOnce({
    name: "graph",
    command: warcsmith("graph", "pages", input, "--json", "--force", "-o", out),
  });
  rmSync(out, { recursive: true });
  const { pages, links } = JSON.parse(run.stdout);
  return markdown("graph pages", [
    ["Pages", "Links", "Seconds", "Peak MB"],
    [pages, links, run.seconds.toFixed(0), run.megabytes.toFixed(0)],
  ]);
}

export function analysingRaces(input) {
  const [ours, theirs] = ["ours", "theirs"].map((name) => join(WORK, `links-${name}.parquet`));
  // The two parsers of URLs differ on a few malformed ones.
  const rough = (count) => Number(count).toPrecision(3);
  return {
    links: {
      title: "Links to Parquet",
      input,
      rounds: 1,
      answer: rough,
      contenders: [
        {
          name: "warcsmith export links",
          command: warcsmith("export", "links", input, "--force", "-o", ours),
          answer: () => rough(output(py("analysis/count.py", ours))),
        },
        { name: "FastWARC and Resiliparse", command: py("analysis/links.py", input, theirs) },
      ],
    },
    urlmap,
    graph,
  };
}
