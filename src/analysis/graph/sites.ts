// Merges a graph of pages into a graph of sites, each of which is defined by URL prefixes.
import { OptionError } from "../../message/error.js";
import { quote, WarcError } from "../../message/problem.js";
import { readAllBytes, readChunks, joinLocation, readLineBatches } from "../../storage/node/files.js";
import { isS3Url } from "../../storage/s3/address.js";
import { decompressedText } from "../../tools/decompressed.js";
import { withOutputFile } from "../../tools/output/file.js";
import { parseColumns, type TableRow } from "../tables/columns.js";
import { openUrlMap, type UrlMap } from "../urlmap/reader.js";
import { EdgeFile } from "./edge-file.js";
import { chooseFormat, type GraphOptions, writeGraph } from "./formats.js";
import type { Graph } from "./graph.js";
import type { GraphSummary } from "./hosts.js";
import { parsePrefixes, type SitePrefix } from "./prefixes.js";

/** What `siteGraph` wrote. */
export interface SiteGraphSummary extends GraphSummary {
  /** How many links have a source or a target that belongs to no site. */
  readonly outside: number;
  /** The prefixes that no URL starts with. */
  readonly unmatched: readonly SitePrefix[];
}

const NO_SITE = -1;

/** The distinct ids of the sites: in numeric order if all are numbers, and otherwise in text order. */
function sortedSiteIds(prefixes: readonly SitePrefix[]): string[] {
  const ids = [...new Set(prefixes.map(({ id }) => id))].sort();
  const areNumbers = ids.every((id) => /^\d+$/.test(id));
  return areNumbers ? ids.sort((a, b) => Number(a) - Number(b)) : ids;
}

/**
 * The spellings under which a typed prefix is looked up. One without a scheme stands for both http and https. Each is
 * normalized, which makes `example.org` cover that one host, unless the map has it only as it was typed.
 */
function spellingsOf(prefix: string, map: UrlMap): string[] {
  const isInMap = (spelling: string): boolean => {
    const { start, end } = map.prefixRange(spelling);
    return start < end;
  };
  const bare = prefix.replace(/\*$/, "");
  const asTyped = /^https?:/i.test(bare) ? [bare] : [`http://${bare}`, `https://${bare}`];
  const normalized = asTyped.map((url) => (URL.canParse(url) ? new URL(url).href : url));
  return !normalized.some(isInMap) && asTyped.some(isInMap) ? asTyped : normalized;
}

/** Maps each spelling to the first row that has it. It throws if two sites have the same one. */
function rowsBySpelling(
  map: UrlMap,
  prefixes: readonly SitePrefix[],
  file: string,
): { rows: Map<string, SitePrefix>; duplicates: Set<SitePrefix> } {
  const rows = new Map<string, SitePrefix>();
  const duplicates = new Set<SitePrefix>();
  for (const row of prefixes) {
    for (const spelling of spellingsOf(row.prefix, map)) {
      const earlier = rows.get(spelling);
      if (!earlier) rows.set(spelling, row);
      else if (earlier.id === row.id) duplicates.add(row);
      else {
        const message = `${file}: lines ${earlier.line} and ${row.line} give ${quote(spelling, 200)} to two sites`;
        throw new OptionError(message, { code: "invalid-list" });
      }
    }
  }
  return { rows, duplicates };
}

/** Finds the site of each URL in the map, as an index into `siteIds` or `NO_SITE`. */
function assignSites(
  map: UrlMap,
  prefixes: readonly SitePrefix[],
  siteIds: readonly string[],
  file: string,
): { siteOfUrl: Int32Array; unmatched: SitePrefix[] } {
  const { rows, duplicates } = rowsBySpelling(map, prefixes, file);
  const siteIndexes = new Map(siteIds.map((id, index) => [id, index]));
  const siteOfUrl = new Int32Array(map.size).fill(NO_SITE);
  const matched = new Set<SitePrefix>();
  // Longer prefixes are applied later, so the longest one wins.
  for (const [spelling, row] of [...rows].sort(([a], [b]) => a.length - b.length)) {
    const site = siteIndexes.get(row.id)!;
    const { start, end } = map.prefixRange(spelling);
    siteOfUrl.fill(site, start, end);
    // A map that was built from a list may have a home page without its final slash.
    const homePage = /^https?:\/\/[^/]+\/$/.test(spelling) ? map.getId(spelling.slice(0, -1)) : undefined;
    if (homePage !== undefined) siteOfUrl[homePage] = site;
    if (end > start || homePage !== undefined) matched.add(row);
  }
  return { siteOfUrl, unmatched: prefixes.filter((row) => !matched.has(row) && !duplicates.has(row)) };
}

/** The sites of the URLs on a line of `links.tsv`, the source first, or `undefined` if the line is invalid. */
function sitesOnLine(line: string, siteOfUrl: Int32Array): number[] | undefined {
  const sites: number[] = [];
  for (const id of line.trim().split(/[\t,]/)) {
    const site = /^\d+$/.test(id) ? siteOfUrl[Number(id)] : undefined;
    if (site === undefined) return undefined;
    sites.push(site);
  }
  return sites;
}

/** Adds an edge for each pair of linked sites, weighted by its links. Returns how many links had an end in no site. */
async function addSiteEdges(file: string, siteOfUrl: Int32Array, edges: EdgeFile): Promise<number> {
  const siteCount = edges.inDegrees.length;
  /** The key of a pair is `source * siteCount + target`. */
  const weights = new Map<number, number>();
  let outside = 0;
  let lineNumber = 0;
  for await (const lines of readLineBatches(readChunks(file))) {
    for (const line of lines) {
      lineNumber++;
      if (line.trim() === "") continue;
      const [source, ...targets] = sitesOnLine(line, siteOfUrl) ?? [];
      if (source === undefined) {
        const detail = `line ${lineNumber} has something that is no id of the URL map: ${quote(line)}`;
        throw new WarcError({ code: "bad-index", file, offset: 0, detail });
      }
      for (const target of targets) {
        const pair = source * siteCount + target;
        if (source === NO_SITE || target === NO_SITE) outside++;
        else weights.set(pair, (weights.get(pair) ?? 0) + 1);
      }
    }
  }
  for (const pair of Float64Array.from(weights.keys()).sort())
    edges.add(Math.floor(pair / siteCount), pair % siteCount, weights.get(pair)!);
  return outside;
}

/** A row for each site: its id, its first prefix as its label, and how many URLs it has. */
function siteRows(
  siteIds: readonly string[],
  prefixes: readonly SitePrefix[],
  siteOfUrl: Int32Array,
): TableRow[] {
  const labels = new Map<string, string>();
  for (const { id, prefix } of prefixes) if (!labels.has(id)) labels.set(id, prefix);
  const urlCounts = new Uint32Array(siteIds.length);
  for (const site of siteOfUrl) if (site !== NO_SITE) urlCounts[site]!++;
  return siteIds.map((id, site) => [id, labels.get(id), urlCounts[site]]);
}

/** Refuses a graph in S3 whose URL map and links may come from different runs. */
async function refuseHalfReplaced(folder: string): Promise<void> {
  if (!isS3Url(folder)) return;
  const { isHalfReplaced } = await import("../../tools/output/s3-folder.js");
  if (!(await isHalfReplaced(folder))) return;
  const detail = "a run has not finished replacing this graph; wait for it, or build the graph again";
  throw new WarcError({ code: "bad-index", file: folder, offset: 0, detail });
}

/**
 * Merges a graph that `pageGraph` wrote into a graph of sites, by a CSV file of site ids and URL prefixes. A page belongs
 * to the site with the longest prefix that matches.
 */
export async function siteGraph(
  graphFolder: string,
  prefixFile: string,
  output: string,
  options: Pick<GraphOptions, "format" | "overwrite"> = {},
): Promise<SiteGraphSummary> {
  const format = chooseFormat(output, options.format) ?? "csv";
  const prefixBytes = await decompressedText(await readAllBytes(prefixFile), prefixFile);
  const prefixes = parsePrefixes(prefixBytes, prefixFile);
  const ids = sortedSiteIds(prefixes);
  const mapFile = joinLocation(graphFolder, "urls.map");
  const linkFile = joinLocation(graphFolder, "links.tsv");
  const outputOptions = { ...options, inputs: [prefixFile, mapFile, linkFile] };
  await refuseHalfReplaced(graphFolder);
  const map = await openUrlMap(mapFile);
  const edges = new EdgeFile(ids.length);
  try {
    return await withOutputFile(output, outputOptions, async (sink) => {
      const { siteOfUrl, unmatched } = assignSites(map, prefixes, ids, prefixFile);
      const outside = await addSiteEdges(linkFile, siteOfUrl, edges);
      const graph: Graph = {
        title: "Links between sites",
        attributes: parseColumns("urls:long"),
        nodes: () => siteRows(ids, prefixes, siteOfUrl),
        ids,
        edges,
        weightName: "weight",
      };
      await writeGraph(graph, format, sink);
      return { nodes: ids.length, edges: edges.count, outside, unmatched };
    });
  } finally {
    edges.close();
    map.close();
  }
}
