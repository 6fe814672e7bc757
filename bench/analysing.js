// The benchmarks of tables, URL maps and graphs.
import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { openUrlMap } from "warcsmith/analysis";
import { cached, WORK_FOLDER } from "./input.js";
import { runOnce } from "./measure.js";
import { outputOf, python, warcsmith } from "./programs.js";
import { markdownTable } from "./report.js";
import { appendItems, HOST_COUNT, scatteredIndex, syntheticRecord, syntheticUrl } from "./synthetic.js";

const URL_COUNT = 10_000_000;
const LOOKUP_COUNT = 500_000;
const LINKS_PER_PAGE = 10;
const SAME_HOST_LINKS_PER_PAGE = 6;

function lookupsPerSecond(keys, lookUp) {
  const start = performance.now();
  for (const key of keys) if (lookUp(key) === undefined) throw new Error(`${key} was not found`);
  const seconds = (performance.now() - start) / 1000;
  return Math.round(keys.length / seconds);
}

async function measureUrlMap() {
  const textOf = (index) => `${syntheticUrl(index)}\n`;
  const listPath = await cached("urls-10m.txt", (path) => appendItems(path, { end: URL_COUNT, textOf }));
  const mapPath = join(WORK_FOLDER, "urls.map");
  const build = runOnce({
    name: "urlmap",
    command: warcsmith("urlmap", "build", listPath, "--force", "-o", mapPath),
  });

  const map = await openUrlMap(mapPath);
  const ids = Array.from({ length: LOOKUP_COUNT }, (_, step) => scatteredIndex(step, URL_COUNT));
  const idsPerSecond = lookupsPerSecond(ids.map(syntheticUrl), (url) => map.getId(url));
  const urlsPerSecond = lookupsPerSecond(ids, (id) => map.getUrl(id));
  map.close();

  const bytesPerUrl = (path) => (statSync(path).size / URL_COUNT).toFixed(1);
  return markdownTable("A map of ten million URLs", [
    ["Seconds to build", "Peak MB", "List's bytes a URL", "Map's", "Ids a second", "URLs a second"],
    [
      build.seconds.toFixed(1),
      build.megabytes.toFixed(0),
      bytesPerUrl(listPath),
      bytesPerUrl(mapPath),
      idsPerSecond,
      urlsPerSecond,
    ],
  ]);
}

/** Returns the index of the page that a link leads to. A page's first links stay on its host. */
function linkTarget(page, link) {
  if (link < SAME_HOST_LINKS_PER_PAGE) return (page + HOST_COUNT * (link + 1)) % URL_COUNT;
  // An odd multiplier and a prime offset spread the other links over all hosts.
  return (page * (2 * link + 1) + 7919 * link) % URL_COUNT;
}

function linkedPageRecord(page) {
  const links = Array.from(
    { length: LINKS_PER_PAGE },
    (_, link) => `<a href="${syntheticUrl(linkTarget(page, link))}">x</a>`,
  );
  return syntheticRecord(page, "text/html", links.join(""));
}

async function measurePageGraph() {
  const encode = (text) => gzipSync(text, { level: 1 });
  const input = await cached("linked-10m.warc.gz", (path) =>
    appendItems(path, { end: URL_COUNT, textOf: linkedPageRecord, encode }),
  );
  const output = join(WORK_FOLDER, "graph");
  const run = runOnce({
    name: "graph",
    command: warcsmith("graph", "pages", input, "--json", "--force", "-o", output),
  });
  rmSync(output, { recursive: true });
  const { pages, links } = JSON.parse(run.stdout);
  return markdownTable("graph pages", [
    ["Pages", "Links", "Seconds", "Peak MB"],
    [pages, links, run.seconds.toFixed(0), run.megabytes.toFixed(0)],
  ]);
}

export function analysingBenchmarks(input) {
  const ownOutput = join(WORK_FOLDER, "links-ours.parquet");
  const peerOutput = join(WORK_FOLDER, "links-theirs.parquet");
  // The two URL parsers disagree about a few malformed links, so the counts are compared to three digits.
  const roundCount = (count) => Number(count).toPrecision(3);
  return {
    links: {
      title: "Links to Parquet",
      input,
      rounds: 1,
      answer: roundCount,
      contenders: [
        {
          name: "warcsmith export links",
          command: warcsmith("export", "links", input, "--force", "-o", ownOutput),
          answer: () => roundCount(outputOf(python("analysis/count.py", ownOutput))),
        },
        { name: "FastWARC and Resiliparse", command: python("analysis/links.py", input, peerOutput) },
      ],
    },
    urlmap: measureUrlMap,
    graph: measurePageGraph,
  };
}
