import { allBytesOf, bytesOf, inside, linesIn } from "../../storage/node/files.js";
import { quote, WarcError } from "../../message/problem.js";
import { OptionError } from "../../message/error.js";
import { withOutputs } from "../../write/node/outputs.js";
import { columns } from "../tables/columns.js";
import { openUrlMap, type UrlMap } from "../urlmap/reader.js";
import { EdgeFile } from "./edge-file.js";
import { formatIn, type GraphOptions, writeGraph } from "./formats.js";
import type { GraphSummary } from "./hosts.js";
import { parsePrefixes, type SitePrefix } from "./prefixes.js";

export interface SiteGraphSummary extends GraphSummary {
  /** The links between pages of which one or both belong to no site. */
  readonly outside: number;
  /** The prefixes that no URL starts with. */
  readonly unmatched: readonly SitePrefix[];
}

/** What a typed prefix stands for in a map: both schemes if it names none, and a whole host if it can be one. */
function spellingsOf(prefix: string, map: UrlMap): string[] {
  const typed = prefix.replace(/\*$/, "");
  const has = (text: string): boolean => {
    const { start, end } = map.prefixRange(text);
    return start < end;
  };
  const urls = /^https?:/i.test(typed) ? [typed] : [`http://${typed}`, `https://${typed}`];
  const standard = urls.map((url) => (URL.canParse(url) ? new URL(url).href : url));
  return standard.some(has) || !urls.some(has) ? standard : urls;
}

/** For each URL, one more than the position of its site, or 0. */
function assign(
  map: UrlMap,
  prefixes: readonly SitePrefix[],
  sites: ReadonlyMap<string, number>,
  file: string,
): [Uint32Array, SitePrefix[]] {
  const owners = new Map<string, SitePrefix>();
  const unmatched = new Set(prefixes);
  for (const entry of prefixes) {
    for (const spelling of spellingsOf(entry.prefix, map)) {
      const other = owners.get(spelling) ?? entry;
      if (other.id !== entry.id)
        throw new OptionError(
          `${file}: lines ${other.line} and ${entry.line} give ${quote(spelling, 200)} to two sites`,
        );
      if (other !== entry) unmatched.delete(entry);
      owners.set(spelling, other);
    }
  }
  const siteOf = new Uint32Array(map.size);
  for (const [spelling, entry] of [...owners].sort(([a], [b]) => a.length - b.length)) {
    const { start, end } = map.prefixRange(spelling);
    siteOf.fill(sites.get(entry.id)! + 1, start, end);
    // A list may have given a home page without its slash.
    const home = /^https?:\/\/[^/]+\/$/.test(spelling) ? map.getId(spelling.slice(0, -1)) : undefined;
    if (home !== undefined && (home < start || home >= end)) siteOf[home] = sites.get(entry.id)! + 1;
    if (end > start || home !== undefined) unmatched.delete(entry);
  }
  return [siteOf, [...unmatched]];
}

/** The weights by source times `sites` plus target, and how many links had an end in no site. */
async function weigh(
  file: string,
  siteOf: Uint32Array,
  sites: number,
): Promise<[Map<number, number>, number]> {
  const weights = new Map<number, number>();
  let outside = 0;
  let number = 0;
  for await (const lines of linesIn(bytesOf(file))) {
    for (const line of lines) {
      number++;
      if (line.trim() === "") continue;
      const [source, ...targets] = line
        .trim()
        .split(/[\t,]/)
        .map((id) => siteOf[/^\d+$/.test(id) ? Number(id) : -1]);
      if (source === undefined || targets.includes(undefined))
        throw new WarcError({
          code: "bad-index",
          file,
          offset: 0,
          detail: `line ${number} has something that is no id of the URL map: ${quote(line)}`,
        });
      for (const target of targets) {
        const pair = (source - 1) * sites + target! - 1;
        if (source > 0 && target! > 0) weights.set(pair, (weights.get(pair) ?? 0) + 1);
        else outside++;
      }
    }
  }
  return [weights, outside];
}

/** Merges the pages of a folder that `pageGraph` wrote into sites, by a CSV of ids and URL prefixes. The longest prefix wins. */
export async function siteGraph(
  graph: string,
  prefixFile: string,
  output: string,
  options: Pick<GraphOptions, "format" | "overwrite"> = {},
): Promise<SiteGraphSummary> {
  const { format = "csv" } = formatIn(output, options.format);
  const prefixes = parsePrefixes(await allBytesOf(prefixFile), prefixFile);
  const ids = [...new Set(prefixes.map(({ id }) => id))];
  const areNumbers = ids.every((id) => /^\d+$/.test(id));
  ids.sort((a, b) => (areNumbers && Number(a) - Number(b)) || (a < b ? -1 : 1));
  const mapFile = inside(graph, "urls.map");
  const linkFile = inside(graph, "links.tsv");
  const map = await openUrlMap(mapFile);
  const edges = new EdgeFile(ids.length);
  try {
    return await withOutputs(
      [output],
      { ...options, inputs: [prefixFile, mapFile, linkFile] },
      async (sinks) => {
        const [siteOf, unmatched] = assign(map, prefixes, new Map(ids.map((id, i) => [id, i])), prefixFile);
        const [weights, outside] = await weigh(linkFile, siteOf, ids.length);
        for (const pair of Float64Array.from(weights.keys()).sort())
          edges.add(Math.floor(pair / ids.length), pair % ids.length, weights.get(pair)!);
        const labels = new Map(prefixes.toReversed().map(({ id, prefix }) => [id, prefix]));
        const sizes = new Uint32Array(ids.length + 1);
        for (const site of siteOf) sizes[site]!++;
        const nodes = ids.map((id, i) => [id, labels.get(id), sizes[i + 1]]);
        await writeGraph(
          {
            title: "Links between sites",
            attributes: columns("urls:long"),
            nodes: () => nodes,
            ids,
            edges,
            weight: "weight",
          },
          format,
          sinks,
        );
        return { nodes: ids.length, edges: edges.count, outside, unmatched };
      },
    );
  } finally {
    edges.close();
    map.close();
  }
}
