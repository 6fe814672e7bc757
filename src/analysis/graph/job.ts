// The job that finds a graph's captured nodes, and what each page links to.
import { hostIn, normalizedUrl } from "../../content/references.js";
import { PartWriter, type WorkFolder } from "../../jobs/work-folder.js";
import { KIB } from "../../message/bytes.js";
import type { Analysis, InputFile } from "../analysis.js";
import { scan } from "../scan.js";
import { type ScanJob, scanJob } from "../scan-job.js";
import type { Analyzer } from "../analyzer.js";

export interface GraphSettings {
  /** What a node is. `urls` finds the same nodes as `pages`, but reads no links. */
  readonly level: "urls" | "pages" | "hosts" | "domains";
}

/** The job's output: the files in the work folder that hold each of two tables, as tab-separated lines. */
export interface GraphTableFiles {
  /** The name of each captured node. A name may repeat. */
  readonly nodes: string[];
  /** The links of each page, in the columns `LINK_COLUMNS`. */
  readonly links: string[];
}

interface GraphTableFile {
  readonly table: keyof GraphTableFiles;
  readonly file: string;
}

/** A page's URL, the name of its node, and the names of its targets with spaces between them. */
export const LINK_COLUMNS = ["page", "node", "targets"];
/** Stands for the targets of a page without links, and for a node that is the page itself. */
export const NONE = "-";
/** Once a line's targets are longer than this, the page continues on another line. */
const MAX_TARGETS_LENGTH = 256 * KIB;

/** Returns the function that gives the name of a URL's node. */
async function loadNodeNamer(level: GraphSettings["level"]): Promise<(url: string) => string> {
  if (level === "urls" || level === "pages") return (url) => url;
  const { domainOf, reversedHost } = await import("../hosts.js");
  // Consecutive links mostly have the same origin.
  let last: { origin: string; name: string } | undefined;
  return (url) => {
    if (last && url.startsWith(last.origin)) return last.name;
    const host = hostIn(url) || ".";
    const name = reversedHost(level === "hosts" ? host : (domainOf(host, "icann").domain ?? host));
    const pathStart = url.indexOf("/", "https://".length);
    last = { origin: url.slice(0, pathStart + 1), name };
    return name;
  };
}

/** Joins names with spaces, in strings of bounded length. */
function* targetLists(targets: Iterable<string>): Iterable<string> {
  let list = "";
  for (const target of targets) {
    if (list.length > MAX_TARGETS_LENGTH) {
      yield list;
      list = "";
    }
    list = list === "" ? target : `${list} ${target}`;
  }
  yield list || NONE;
}

async function graphAnalyzer(
  { level }: GraphSettings,
  work: WorkFolder,
  emit: (file: GraphTableFile) => void,
): Promise<Analyzer> {
  const nodes = new PartWriter(work, (file) => emit({ table: "nodes", file }));
  const links = new PartWriter(work, (file) => emit({ table: "links", file }));
  const nodeOf = await loadNodeNamer(level);
  let previousNode = "";
  return {
    needs: { pages: level !== "urls" },
    async analyze(capture, _content, page) {
      const url = normalizedUrl(capture.url);
      if (url === undefined) return;
      const node = nodeOf(url);
      if (node !== previousNode) await nodes.add(node);
      previousNode = node;
      if (!page) return;

      const targets = new Set<string>();
      page.forEachUrl("links", (target) => targets.add(nodeOf(target)));
      // A page may link to itself, but links within a host or a domain are left out.
      if (level !== "pages") targets.delete(node);
      const nodeField = level === "pages" ? NONE : node;
      for (const list of targetLists(targets)) await links.add(`${url}\t${nodeField}\t${list}`);
    },
    async flush() {
      await nodes.flush();
      await links.flush();
    },
  };
}

export const graphJob: ScanJob<GraphSettings, GraphTableFile> = scanJob("graph", graphAnalyzer);

/** Runs the job on some inputs, by default on all of them. */
export async function runGraphJob(
  analysis: Analysis,
  settings: GraphSettings,
  inputs?: readonly InputFile[],
): Promise<GraphTableFiles> {
  const files: GraphTableFiles = { nodes: [], links: [] };
  const addFile = ({ table, file }: GraphTableFile): void => {
    files[table].push(file);
  };
  await scan(analysis, graphJob, settings, addFile, inputs);
  return files;
}
