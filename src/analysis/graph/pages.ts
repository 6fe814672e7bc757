import { NULL } from "../../jobs/engine.js";
import { Spill } from "../../jobs/work-folder.js";
import { resolveReference } from "../../content/references.js";
import { TextOutput } from "../../write/node/outputs.js";
import type { Sink } from "../../write/sink.js";
import { bytesOf } from "../../storage/node/files.js";
import { Analysis, type Input } from "../analysis.js";
import { openUrlMap, type UrlMap } from "../urlmap/reader.js";
import { OptionError } from "../../message/error.js";
import { EdgeFile } from "./edge-file.js";
import { type GraphOptions, withGraphFiles } from "./formats.js";
import { graphParts, LINK_COLUMNS } from "./job.js";
import { mapNodes, rankedNodes } from "./nodes.js";
import { pageRank } from "./pagerank.js";

export interface PageGraphOptions extends GraphOptions {
  /** Makes nodes of the targets that were not captured, too. */
  readonly allTargets?: boolean | undefined;
  /** The path of a URL map whose URLs are the nodes. */
  readonly urlmap?: string | undefined;
}

export interface PageGraphSummary {
  readonly nodes: number;
  readonly pages: number;
  /** The distinct pairs of a page and a target that are both nodes. */
  readonly links: number;
  /** The distinct pairs whose target is no node. */
  readonly outside: number;
  /** The pages that a given URL map lacks. They are left out, with their links. */
  readonly unmapped: number;
}

/** Makes the table `nodes` from a map's URLs in their standard form. Of several spellings, the standard one has the links. */
async function loadMap(analysis: Analysis, map: UrlMap): Promise<void> {
  const parts: string[] = [];
  const spill = new Spill(analysis.work, (part) => parts.push(part));
  let id = 0;
  for (const url of map.urls()) {
    const name = resolveReference(url, "about:blank")?.href;
    if (name !== undefined && (name === url || map.getId(name) === undefined))
      await spill.add(`${name}\t${id}`);
    id++;
  }
  await spill.flush();
  const engine = await analysis.engine();
  await engine.load("mapped", ["name", "id"], parts);
  await engine.keep("nodes", "SELECT name, min(CAST(id AS BIGINT)) AS id FROM mapped GROUP BY name");
}

/** Makes the tables `links` and `nodes`. Returns the path of the nodes' map. */
async function findNodes(analysis: Analysis, { allTargets, urlmap }: PageGraphOptions): Promise<string> {
  const given = urlmap === undefined ? undefined : await openUrlMap(urlmap);
  if (given) await loadMap(analysis, given).finally(() => given.close());
  const parts = await graphParts(analysis, { level: "pages" });
  const engine = await analysis.engine();
  await engine.load("links", LINK_COLUMNS, parts.links);
  if (urlmap !== undefined) return urlmap;
  await engine.load("captured", ["name"], parts.nodes);
  const targets = ` UNION ALL SELECT ${engine.words("targets")} AS name FROM links WHERE targets <> '-'`;
  await engine.number("nodes", `SELECT name FROM captured${allTargets ? targets : ""}`);
  return mapNodes(analysis);
}

/** Writes `links.tsv` from pairs in order. A pair whose target is no node only says that the page exists. */
async function writeLinks(
  pairs: AsyncIterable<string[]>,
  sink: Pick<Sink, "write">,
  edges: EdgeFile | undefined,
): Promise<{ pages: number; links: number }> {
  const output = new TextOutput(sink);
  let pages = 0;
  let links = 0;
  let page = "";
  let separator = "";
  let previous = "";
  for await (const lines of pairs) {
    let text = "";
    for (const line of lines) {
      if (line === previous) continue;
      const tab = (previous = line).indexOf("\t");
      if (tab !== page.length || !line.startsWith(page)) {
        page = line.slice(0, tab);
        text += `${pages++ > 0 ? "\n" : ""}${page}\t`;
        separator = "";
      }
      const target = line.slice(tab + 1);
      if (target === NULL) continue;
      text += separator + target;
      separator = ",";
      edges?.add(Number(page), Number(target), 1);
      links++;
    }
    await output.write(text);
  }
  await output.write(pages > 0 ? "\n" : "");
  await output.flush();
  return { pages, links };
}

/** Writes the graph of pages as `urls.map` and `links.tsv` in a folder. */
export function pageGraph(
  input: Input,
  folder: string,
  options: PageGraphOptions = {},
): Promise<PageGraphSummary> {
  if (options.allTargets && options.urlmap !== undefined)
    return Promise.reject(
      new OptionError("a URL map says what the nodes are, so all targets cannot be added"),
    );
  return Analysis.run(input, options, (analysis) =>
    withGraphFiles(
      analysis,
      folder,
      ["urls.map", "links.tsv"],
      options,
      async ([mapSink, linkSink], write) => {
        const path = await findNodes(analysis, options);
        for await (const chunk of bytesOf(path)) await mapSink!.write(chunk);
        const engine = await analysis.engine();
        const count = async (query: string): Promise<number> => {
          let total = 0;
          for await (const [line] of engine.lines(`SELECT count(*) AS n FROM (${query}) q`, "n"))
            total = Number(line);
          return total;
        };
        await engine.keep("sources", "SELECT s.id, l.targets FROM links l JOIN nodes s ON s.name = l.page");
        await engine.keep(
          "pairs",
          `SELECT p.id AS source, t.id AS target, CASE WHEN t.id IS NULL AND p.name <> '-' THEN p.name END AS outside
        FROM (SELECT id, ${engine.words("targets")} AS name FROM sources) p LEFT JOIN nodes t ON t.name = p.name`,
        );
        const outside = await count("SELECT DISTINCT source, outside FROM pairs WHERE outside IS NOT NULL");
        const unmapped =
          options.urlmap === undefined
            ? 0
            : await count(
                "SELECT DISTINCT l.page FROM links l LEFT JOIN nodes s ON s.name = l.page WHERE s.id IS NULL",
              );

        const map = await openUrlMap(path);
        const edges = write && new EdgeFile(map.size);
        try {
          const written = await writeLinks(
            engine.lines("SELECT source, target FROM pairs", "source, target"),
            linkSink!,
            edges,
          );
          if (edges) {
            await write({
              title: "Links between pages",
              ...rankedNodes(map, edges, await pageRank(edges)),
              edges,
              weight: undefined,
            });
          }
          return { nodes: map.size, ...written, outside, unmapped };
        } finally {
          edges?.close();
          map.close();
        }
      },
    ),
  );
}
