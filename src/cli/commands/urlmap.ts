import type { Command } from "commander";
import { openUrlMap, type UrlMap } from "../../analysis/urlmap/reader.js";
import { quote } from "../../message/problem.js";
import { type AnalysisFlags, inAnalysis, withAnalysisOptions } from "../analysis-options.js";
import { requireOutput } from "../archive-output.js";
import { plural } from "../terminal.js";
import { withOutput } from "../output.js";
import { withExample, withOutputOptions } from "../usage.js";
import { inSession } from "../session.js";
import { wholeNumber } from "../option-values.js";

/** How much of a URL an error message repeats. */
const QUOTED_LENGTH = 300;

function buildMap(args: string[], flags: AnalysisFlags): Promise<void> {
  const output = requireOutput(flags);
  return inAnalysis(
    args,
    flags,
    async (input, options, session) => {
      const { buildUrlMap } = await import("../../analysis/urlmap/build.js");
      const { urls } = await buildUrlMap(input, output, options);
      session.note(`wrote ${plural(urls, "URL")} to ${output}`);
    },
    { acceptsLists: true },
  );
}

/** Prints what `find` finds in a map. If that is nothing, it fails with the message that the file has no `subject`. */
function printMatches(
  file: string,
  subject: string,
  find: (map: UrlMap) => Iterable<string | number | undefined>,
): Promise<void> {
  return inSession({}, async (session) => {
    const map = await openUrlMap(file);
    let hasMatch = false;
    try {
      await withOutput({}, [file], session, async (output) => {
        for (const match of find(map)) {
          if (match === undefined) continue;
          hasMatch = true;
          await output.line(String(match));
        }
      });
    } finally {
      map.close();
    }
    if (!hasMatch) session.fail(`${file} has no ${subject}`);
  });
}

function printId(file: string, url: string): Promise<void> {
  return printMatches(file, `URL ${quote(url, QUOTED_LENGTH)}`, (map) => [map.getId(url)]);
}

function printUrl(file: string, id: number): Promise<void> {
  return printMatches(file, `id ${id}`, (map) => [map.getUrl(id)]);
}

function printUrlsWithPrefix(file: string, prefix: string): Promise<void> {
  const subject = `URL that starts with ${quote(prefix, QUOTED_LENGTH)}`;
  return printMatches(file, subject, (map) => map.getPrefix(prefix));
}

export function register(program: Command): void {
  const urlmap = program.command("urlmap").description("build and query a dictionary between URLs and ids");
  withExample(urlmap, "urlmap build crawl/ -o urls.map");

  const build = urlmap
    .command("build")
    .description("build a URL map from archives, or from lists that have a URL first on each line")
    .action(buildMap);
  withOutputOptions(build, "the URL map to write");
  withAnalysisOptions(build);
  withExample(build, "urlmap build crawl/ -o urls.map");

  const addLookUp = (name: string, description: string, exampleArgument: string): Command => {
    const command = urlmap.command(name).description(description).argument("<file>", "the URL map");
    return withExample(command, `urlmap ${name} urls.map ${exampleArgument}`);
  };
  addLookUp("get-id", "print the id of a URL", "https://example.org/")
    .argument("<url>", "the URL to look up")
    .action(printId);
  addLookUp("get-url", "print the URL of an id", "0")
    .argument("<id>", "the id to look up; the first is 0", wholeNumber(0))
    .action(printUrl);
  addLookUp("get-prefix", "print the URLs that start with a prefix", "https://example.org/news/")
    .argument("<prefix>", "the start of the URLs")
    .action(printUrlsWithPrefix);
}
