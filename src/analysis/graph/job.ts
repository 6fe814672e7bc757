import { Spill } from "../../jobs/work-folder.js";
import { hostIn, resolveReference } from "../../content/references.js";
import { KIB } from "../../message/bytes.js";
import type { Analysis, Located } from "../analysis.js";
import { scan } from "../scan.js";
import { type ScanJob, scanJob } from "../scan-job.js";

export interface GraphSettings {
  /** What a node is. `urls` gives the nodes of `pages` alone. */
  readonly level: "urls" | "pages" | "hosts" | "domains";
}

type Table = "nodes" | "links";

/** A line of `links` has a page's URL, its node if that differs, and some of its targets with spaces between them. */
export const LINK_COLUMNS = ["page", "node", "targets"];

async function namer(level: GraphSettings["level"]): Promise<(url: string) => string> {
  if (level === "urls" || level === "pages") return (url) => url;
  const { domainOf, reversedHost } = await import("../hosts.js");
  let last = { origin: "\0", name: "" };
  return (url) => {
    if (!url.startsWith(last.origin)) {
      const host = hostIn(url) || ".";
      const name = reversedHost(level === "hosts" ? host : (domainOf(host).domain ?? host));
      last = { origin: url.slice(0, url.indexOf("/", 8) + 1), name };
    }
    return last.name;
  };
}

/** Finds the captured nodes, and what each page links to. */
export const graphJob: ScanJob<GraphSettings, { table: Table; part: string }> = scanJob(
  "graph",
  async ({ level }, work, emit) => {
    const [nodes, links] = (["nodes", "links"] as const).map(
      (table) => new Spill(work, (part) => emit({ table, part })),
    ) as [Spill, Spill];
    const nameOf = await namer(level);
    let previous = "";
    return {
      needs: { pages: level !== "urls" },
      async see(capture, _, page) {
        const url = resolveReference(capture.url, "about:blank")?.href;
        if (url === undefined) return;
        const node = nameOf(url);
        if (node !== previous) await nodes.add((previous = node));
        if (!page) return;
        const targets = new Set<string>();
        page.each("links", (target) => targets.add(nameOf(target)));
        if (level !== "pages") targets.delete(node);
        const start = `${url}\t${level === "pages" ? "-" : node}\t`;
        let text = "";
        for (const target of targets) {
          if (text.length > 256 * KIB) await links.add(start + text);
          text = text === "" || text.length > 256 * KIB ? target : `${text} ${target}`;
        }
        await links.add(start + (text || "-"));
      },
      async flush() {
        await nodes.flush();
        await links.flush();
      },
    };
  },
);

/** Runs the job, and returns the files of its two tables. A page without links has the one target `-`. */
export async function graphParts(
  analysis: Analysis,
  settings: GraphSettings,
  inputs?: readonly Located[],
): Promise<Record<Table, string[]>> {
  const parts: Record<Table, string[]> = { nodes: [], links: [] };
  await scan(analysis, graphJob, settings, ({ table, part }) => void parts[table].push(part), inputs);
  return parts;
}
