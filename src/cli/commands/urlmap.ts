import type { Command } from "commander";
import { openUrlMap, type UrlMap } from "../../analysis/urlmap/reader.js";
import { quote } from "../../message/problem.js";
import { type AnalysisFlags, inAnalysis, withAnalysisOptions } from "../analysis-options.js";
import { plural, requireOutput } from "../archive-output.js";
import { withOutput } from "../output.js";
import { inSession, wholeNumber, withExample, withOutputOptions } from "../usage.js";

function lookUp(
  file: string,
  lack: string,
  find: (map: UrlMap) => Iterable<string | number | undefined>,
): Promise<void> {
  return inSession({}, async (session) => {
    const map = await openUrlMap(file);
    let found = 0;
    await withOutput({}, [file], session, async (output) => {
      for (const answer of find(map)) if (answer !== undefined && ++found) await output.line(String(answer));
    }).finally(() => map.close());
    if (found === 0) session.fail(`${file} has no ${lack}`);
  });
}

export function register(program: Command): void {
  const urlmap = program.command("urlmap").description("build and query a dictionary between URLs and ids");
  const build = urlmap
    .command("build")
    .description("from archives, or from lists with a URL first on each line")
    .action((args: string[], flags: AnalysisFlags) => {
      const output = requireOutput(flags);
      const work: Parameters<typeof inAnalysis>[2] = async (input, options, session) => {
        const { buildUrlMap } = await import("../../analysis/urlmap/build.js");
        session.note(`wrote ${plural((await buildUrlMap(input, output, options)).urls, "URL")} to ${output}`);
      };
      return inAnalysis(args, flags, work, true);
    });
  withExample(withAnalysisOptions(withOutputOptions(build, "the map")), "urlmap build crawl/ -o urls.map");
  const add = (name: string, description: string, example: string): Command =>
    withExample(
      urlmap.command(name).description(description).argument("<file>"),
      `urlmap ${name} urls.map ${example}`,
    );
  add("get-id", "print a URL's id", "https://example.org/")
    .argument("<url>")
    .action((file: string, url: string) => lookUp(file, `URL ${quote(url, 300)}`, (map) => [map.getId(url)]));
  add("get-url", "print the URL of an id", "0")
    .argument("<id>", "from 0", wholeNumber(0))
    .action((file: string, id: number) => lookUp(file, `id ${id}`, (map) => [map.getUrl(id)]));
  add("get-prefix", "print the URLs that start with a prefix", "https://example.org/news/")
    .argument("<prefix>")
    .action((file: string, prefix: string) =>
      lookUp(file, `URL that starts with ${quote(prefix, 300)}`, (map) => map.getPrefix(prefix)),
    );
  withExample(urlmap, "urlmap build crawl/ -o urls.map");
}
