import { type Command, Option } from "commander";
import type { GraphFormat } from "../../analysis/graph/formats.js";
import { toJson } from "../../message/escape.js";
import { quote } from "../../message/problem.js";
import { type AnalysisFlags, inAnalysis, withAnalysisOptions } from "../analysis-options.js";
import { plural, requireOutput } from "../archive-output.js";
import { withOutput } from "../output.js";
import type { Session } from "../session.js";
import { inSession, withExample, withOutputOptions, withSparkOptions } from "../usage.js";

interface Flags extends AnalysisFlags {
  readonly format?: GraphFormat;
  readonly json?: boolean;
  readonly allTargets?: boolean;
  readonly urlmap?: string;
  readonly prefixes: string;
  readonly graph: string;
}

const FOLDER = "a folder; or one .gexf, .graphml or .html file";

async function report(flags: Flags, session: Session, summary: object, line: string): Promise<void> {
  if (flags.json) await withOutput({}, [], session, async (output) => output.line(toJson(summary)));
  else session.note(line);
}

function pages(args: string[], flags: Flags): Promise<void> {
  const output = requireOutput(flags);
  return inAnalysis(args, flags, async (input, options, session) => {
    const { pageGraph } = await import("../../analysis/graph/pages.js");
    const { format, allTargets, urlmap } = flags;
    const summary = await pageGraph(input, output, { ...options, format, allTargets, urlmap });
    if (summary.unmapped > 0)
      session.note(
        `warning: the URL map lacks ${plural(summary.unmapped, "page")}, whose links are left out`,
      );
    const counts = `${plural(summary.nodes, "URL")}, ${plural(summary.pages, "page")} and ${plural(summary.links, "link")}`;
    await report(flags, session, summary, `${counts}; ${plural(summary.outside, "link")} led outside`);
  });
}

function sites(flags: Flags): Promise<void> {
  const output = requireOutput(flags);
  return inSession(flags, async (session) => {
    const { siteGraph } = await import("../../analysis/graph/sites.js");
    const summary = await siteGraph(flags.graph, flags.prefixes, output, {
      format: flags.format,
      overwrite: flags.force,
    });
    for (const { prefix, line } of summary.unmatched)
      session.note(`warning: ${flags.prefixes}: line ${line}: no URL starts with ${quote(prefix, 200)}`);
    const counts = `${plural(summary.nodes, "site")} and ${plural(summary.edges, "edge")}`;
    await report(
      flags,
      session,
      summary,
      `${counts}; ${plural(summary.outside, "link")} had an end in no site`,
    );
  });
}

function level(noun: "host" | "domain", args: string[], flags: Flags): Promise<void> {
  const output = requireOutput(flags);
  return inAnalysis(args, flags, async (input, options, session) => {
    const graphs = await import("../../analysis/graph/hosts.js");
    const summary = await graphs[`${noun}Graph`](input, output, { ...options, format: flags.format });
    await report(
      flags,
      session,
      summary,
      `${plural(summary.nodes, noun)} and ${plural(summary.edges, "edge")}`,
    );
  });
}

export function register(program: Command): void {
  const graph = program
    .command("graph")
    .description("build the graph of links between pages, sites, hosts or domains");
  const add = (name: string, description: string, output: string, example: string): Command => {
    const command = withOutputOptions(graph.command(name).description(description), output)
      .addOption(
        new Option("--format <format>", "for Gephi, NetworkX or a browser").choices([
          "gexf",
          "graphml",
          "csv",
          "parquet",
          "html",
        ]),
      )
      .option("--json", "print the summary as JSON");
    return withExample(command, `graph ${name} ${example}`);
  };
  withSparkOptions(
    withAnalysisOptions(add("pages", "write urls.map and links.tsv", FOLDER, "crawl/ -o graph")),
  )
    .option("--all-targets", "make nodes of the targets that were not captured, too")
    .option("--urlmap <file>", "take the nodes and their ids from this map")
    .action(pages);
  add(
    "sites",
    "merge a graph of pages into sites, by URL prefix",
    "a file",
    "--prefixes sites.csv --graph graph -o edges.csv",
  )
    .requiredOption("--prefixes <file>", "a CSV of id and URL prefix")
    .requiredOption("--graph <folder>", "what graph pages wrote")
    .option("-q, --quiet", "show no warnings")
    .action(sites);
  for (const noun of ["host", "domain"] as const) {
    const command = add(
      `${noun}s`,
      `write vertices.txt, edges.txt and ranks.txt for ${noun}s`,
      FOLDER,
      `crawl/ -o ${noun}s --format gexf`,
    );
    withSparkOptions(withAnalysisOptions(command)).action((args: string[], flags: Flags) =>
      level(noun, args, flags),
    );
  }
  withExample(graph, "graph hosts crawl/ -o hosts.html");
}
