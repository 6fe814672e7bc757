import { type Command, Option } from "commander";
import type { GraphFormat } from "../../analysis/graph/formats.js";
import { toJson } from "../../message/escape.js";
import { quote } from "../../message/problem.js";
import { type AnalysisFlags, inAnalysis, withAnalysisOptions } from "../analysis-options.js";
import { requireOutput } from "../archive-output.js";
import { plural } from "../terminal.js";
import { withOutput } from "../output.js";
import type { CommandSession } from "../session.js";
import { withExample, withOutputOptions, withSparkOptions } from "../usage.js";
import { inSession } from "../session.js";

interface GraphFlags extends AnalysisFlags {
  readonly format?: GraphFormat;
  readonly json?: boolean;
}

interface PageGraphFlags extends GraphFlags {
  readonly allTargets?: boolean;
  readonly urlmap?: string;
}

interface SiteGraphFlags extends GraphFlags {
  readonly prefixes: string;
  readonly graph: string;
}

const FORMATS: readonly GraphFormat[] = ["gexf", "graphml", "csv", "parquet", "html"];
const FOLDER_OUTPUT = "the folder to write, or a single .gexf, .graphml or .html file";

/** Prints the summary as JSON with `--json`, and otherwise as a sentence on standard error. */
async function printSummary(
  flags: GraphFlags,
  session: CommandSession,
  summary: object,
  sentence: string,
): Promise<void> {
  if (flags.json) await withOutput({}, [], session, async (output) => output.line(toJson(summary)));
  else session.note(sentence);
}

function graphPages(args: string[], flags: PageGraphFlags): Promise<void> {
  const output = requireOutput(flags);
  return inAnalysis(args, flags, async (input, options, session) => {
    const { pageGraph } = await import("../../analysis/graph/pages.js");
    const { format, allTargets, urlmap } = flags;
    const summary = await pageGraph(input, output, { ...options, format, allTargets, urlmap });
    const { nodes, pages, links, outside, unmapped } = summary;
    if (unmapped > 0)
      session.note(`warning: the URL map lacks ${plural(unmapped, "page")}, whose links are left out`);
    const counts = `${plural(nodes, "URL")}, ${plural(pages, "page")} and ${plural(links, "link")}`;
    await printSummary(flags, session, summary, `${counts}; ${plural(outside, "link")} led outside`);
  });
}

function graphSites(flags: SiteGraphFlags): Promise<void> {
  const output = requireOutput(flags);
  return inSession(flags, async (session) => {
    const { siteGraph } = await import("../../analysis/graph/sites.js");
    const options = { format: flags.format, overwrite: flags.force };
    const summary = await siteGraph(flags.graph, flags.prefixes, output, options);
    const { nodes, edges, outside, unmatched } = summary;
    for (const { prefix, line } of unmatched)
      session.note(`warning: ${flags.prefixes}: line ${line}: no URL starts with ${quote(prefix, 200)}`);
    const counts = `${plural(nodes, "site")} and ${plural(edges, "edge")}`;
    await printSummary(
      flags,
      session,
      summary,
      `${counts}; ${plural(outside, "link")} had an end in no site`,
    );
  });
}

function graphHostsOrDomains(noun: "host" | "domain", args: string[], flags: GraphFlags): Promise<void> {
  const output = requireOutput(flags);
  return inAnalysis(args, flags, async (input, options, session) => {
    const { domainGraph, hostGraph } = await import("../../analysis/graph/hosts.js");
    const build = noun === "host" ? hostGraph : domainGraph;
    const summary = await build(input, output, { ...options, format: flags.format });
    const counts = `${plural(summary.nodes, noun)} and ${plural(summary.edges, "edge")}`;
    await printSummary(flags, session, summary, counts);
  });
}

function withGraphOptions(command: Command, outputDescription: string): Command {
  const format = new Option(
    "--format <format>",
    "write the graph in this format, for Gephi, NetworkX or a browser",
  );
  return withOutputOptions(command, outputDescription)
    .addOption(format.choices(FORMATS))
    .option("--json", "print the summary as JSON");
}

function registerPages(graph: Command): void {
  const command = graph
    .command("pages")
    .description("write the links between pages as urls.map and links.tsv")
    .action(graphPages);
  withGraphOptions(command, FOLDER_OUTPUT);
  withSparkOptions(withAnalysisOptions(command))
    .option("--all-targets", "also make a node of each link target that was not captured")
    .option("--urlmap <file>", "take the nodes and their ids from this URL map");
  withExample(command, "graph pages crawl/ -o graph");
}

function registerSites(graph: Command): void {
  const command = graph
    .command("sites")
    .description("merge a graph of pages into sites, by URL prefix")
    .action(graphSites);
  withGraphOptions(command, "the file to write; its extension chooses the format (default: csv)")
    .requiredOption("--prefixes <file>", "a CSV file of site ids and URL prefixes")
    .requiredOption("--graph <folder>", "the folder that graph pages wrote")
    .option("-q, --quiet", "show no warnings");
  withExample(command, "graph sites --prefixes sites.csv --graph graph -o edges.csv");
}

function registerHostsOrDomains(graph: Command, noun: "host" | "domain"): void {
  const command = graph
    .command(`${noun}s`)
    .description(`write the links between ${noun}s as vertices.txt, edges.txt and ranks.txt`)
    .action((args: string[], flags: GraphFlags) => graphHostsOrDomains(noun, args, flags));
  withGraphOptions(command, FOLDER_OUTPUT);
  withSparkOptions(withAnalysisOptions(command));
  withExample(command, `graph ${noun}s crawl/ -o ${noun}s --format gexf`);
}

export function register(program: Command): void {
  const graph = program
    .command("graph")
    .description("build the graph of links between pages, sites, hosts or domains");
  registerPages(graph);
  registerSites(graph);
  registerHostsOrDomains(graph, "host");
  registerHostsOrDomains(graph, "domain");
  withExample(graph, "graph hosts crawl/ -o hosts.html");
}
