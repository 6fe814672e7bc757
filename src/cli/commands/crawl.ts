import type { Command } from "commander";
import type { CrawlOptions } from "../../crawl/options.js";
import {
  type CaptureFlags,
  captureOptions,
  duration,
  outputOf,
  withCaptureOptions,
} from "../capture-options.js";
import { reportedCrawl } from "../crawl-report.js";
import { resolveInputs } from "../inputs.js";
import { byteSize, commaList, inSession, repeated, wholeNumber, withExample } from "../usage.js";

type Flags = CaptureFlags &
  Omit<CrawlOptions, keyof CaptureFlags | "dedupeAgainst"> &
  Partial<Record<"url" | "urlFile" | "sitemap" | "dedupeAgainst", string[]>>;

/** A comma inside `{1,3}` or `[a,b]`, or after a backslash, belongs to its pattern. */
function patterns(text: string, earlier?: string[]): string[] {
  return [
    ...(earlier ?? []),
    ...(text.match(/(?:\\.|\{[\d,]*\}|\[(?:\\.|[^\]\\])*\]|[^,])+/gs) ?? [])
      .map((pattern) => pattern.trim())
      .filter(Boolean),
  ];
}

export function register(program: Command): void {
  const command = program
    .command("crawl")
    .description("capture pages with their assets, or whole sites")
    .argument("[urls...]", "seeds")
    .option("--url <url>", "a seed; may be repeated", repeated)
    .option("--url-file <file>", "a list of seeds, or - for standard input; may be repeated", repeated)
    .option("--sitemap <file or url>", "a sitemap or sitemap index of seeds; may be repeated", repeated)
    .option("--mirror", "follow links on the first seed's domain")
    .option("--domains <list>", "follow links on these domains instead", commaList)
    .option("--accept <patterns>", "follow only links that match one of these regular expressions", patterns)
    .option("--reject <patterns>", "follow no link that matches one of these", patterns)
    .option("--ignore-robots", "neither fetch nor obey robots.txt")
    .option("--concurrency <count>", "requests at once to one host (default: 2)", wholeNumber(1, 1000))
    .option("--delay <time>", "between requests to one host (default: 200ms)", duration)
    .option(
      "--retries <count>",
      "further tries after a network failure, a 429 or a 5xx (default: 3)",
      wholeNumber(0, 100),
    )
    .option("--max-depth <count>", "follow at most this many links from a seed", wholeNumber(0))
    .option("--max-pages <count>", "fetch at most this many pages, and their assets", wholeNumber(1))
    .option("--max-bytes <size>", "stop after receiving this much", byteSize)
    .option("--max-duration <time>", "stop after this long", duration)
    .option("--max-file-size <size>", "start a new archive before one passes this size", byteSize)
    .option(
      "--dedupe-against <archive>",
      "an earlier crawl, whose payloads become revisits; may be repeated",
      repeated,
    )
    .option("--browser", "render each page in Chromium")
    .option("--resume", "carry on with an interrupted crawl to the same output")
    .action((urls: string[], flags: Flags) =>
      inSession(flags, async (session) => {
        const dedupeAgainst = flags.dedupeAgainst && (await resolveInputs(flags.dedupeAgainst, session));
        const seeds = {
          seeds: [...urls, ...(flags.url ?? [])],
          urlFiles: flags.urlFile,
          sitemaps: flags.sitemap,
        };
        await reportedCrawl(
          {
            ...flags,
            ca: undefined,
            ...captureOptions(flags),
            ...seeds,
            dedupeAgainst,
            output: outputOf(flags),
            overwrite: flags.force,
          },
          session,
        );
      }),
    );
  withCaptureOptions(
    command,
    "the archive: .warc, .warc.gz, .warc.zst or .wacz (default: out.warc.gz)",
    true,
  );
  withExample(command, "crawl --mirror https://example.org/ -o site.warc.gz");
}
