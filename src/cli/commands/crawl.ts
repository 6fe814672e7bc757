// `warcsmith crawl`: captures pages with their assets, or whole sites.
import type { Command } from "commander";
import { type CrawlOptions, DEFAULT_CRAWL_OUTPUT } from "../../crawl/options.js";
import { refuseMissingInputs } from "../archive-output.js";
import {
  type CaptureFlags,
  captureOutputOf,
  fetchOptionsOf,
  parseDuration,
  withCaptureOptions,
} from "../capture-options.js";
import { crawlAndReport } from "../crawl-report.js";
import { resolveInputs } from "../inputs.js";
import { byteSize, commaList, collectRepeated, wholeNumber } from "../option-values.js";
import { inSession, type CommandSession } from "../session.js";
import { withExample } from "../usage.js";

/** Most of the flags have the same names and values as the library's options. */
interface CrawlFlags extends CaptureFlags, Omit<CrawlOptions, keyof CaptureFlags | "dedupeAgainst"> {
  readonly url?: string[];
  readonly urlFile?: string[];
  readonly sitemap?: string[];
  readonly dedupeAgainst?: string[];
}

/** Matches one pattern of a list. A comma after a backslash, or inside `{1,3}` or `[a,b]`, is part of the pattern. */
const LISTED_PATTERN = /(?:\\.|\{[\d,]*\}|\[(?:\\.|[^\]\\])*\]|[^,])+/gs;

function patternList(text: string, earlierPatterns: string[] = []): string[] {
  const patterns = Array.from(text.matchAll(LISTED_PATTERN), ([pattern]) => pattern.trim());
  return [...earlierPatterns, ...patterns.filter((pattern) => pattern !== "")];
}

export function register(program: Command): void {
  const command = program
    .command("crawl")
    .description("capture pages with their assets, or whole sites")
    .argument("[urls...]", "the seeds: URLs to start from")
    .option("--url <url>", "a seed; may be repeated", collectRepeated)
    .option(
      "--url-file <file>",
      "a file that lists seeds, or - for standard input; may be repeated",
      collectRepeated,
    )
    .option(
      "--sitemap <file or url>",
      "a sitemap or sitemap index that lists seeds; may be repeated",
      collectRepeated,
    )
    .option("--mirror", "follow links on the first seed's domain and its subdomains")
    .option("--domains <list>", "follow links on these comma-separated domains instead", commaList)
    .option(
      "--accept <patterns>",
      "follow only links that match one of these regular expressions",
      patternList,
    )
    .option(
      "--reject <patterns>",
      "do not follow links that match one of these regular expressions",
      patternList,
    )
    .option("--ignore-robots", "neither fetch nor obey robots.txt")
    .option(
      "--concurrency <count>",
      "the most requests at once to one host (default: 2)",
      wholeNumber(1, 1000),
    )
    .option("--delay <time>", "the time between requests to one host (default: 200ms)", parseDuration)
    .option(
      "--retries <count>",
      "how often to retry after a network failure, a 429 or a 5xx (default: 3)",
      wholeNumber(0, 100),
    )
    .option("--max-depth <count>", "follow at most this many links from a seed", wholeNumber(0))
    .option("--max-pages <count>", "fetch at most this many pages, not counting their assets", wholeNumber(1))
    .option("--max-bytes <size>", "end the crawl after receiving this many bytes", byteSize)
    .option("--max-duration <time>", "end the crawl after this long", parseDuration)
    .option("--max-file-size <size>", "start a new archive before one exceeds this size", byteSize)
    .option(
      "--dedupe-against <archive>",
      "store the payloads that this earlier archive has as revisit records; may be repeated",
      collectRepeated,
    )
    .option("--browser", "render each page in Chromium, to capture what its scripts load")
    .option("--resume", "continue an interrupted crawl to the same output")
    .action((urls: string[], flags: CrawlFlags) =>
      inSession(flags, (session) => runCrawl(urls, flags, session)),
    );
  withCaptureOptions(command, {
    outputHelp: "the archive to write: .warc, .warc.gz, .warc.zst or .wacz (default: out.warc.gz)",
    makesRequests: true,
  });
  withExample(command, "crawl --mirror https://example.org/ -o site.warc.gz");
}

async function runCrawl(urls: string[], flags: CrawlFlags, session: CommandSession): Promise<void> {
  const dedupeAgainst = flags.dedupeAgainst && (await resolveInputs(flags.dedupeAgainst, session));
  refuseMissingInputs(captureOutputOf(flags) ?? DEFAULT_CRAWL_OUTPUT, session);
  const options: CrawlOptions = {
    ...flags,
    ...fetchOptionsOf(flags),
    seeds: [...urls, ...(flags.url ?? [])],
    urlFiles: flags.urlFile,
    sitemaps: flags.sitemap,
    dedupeAgainst,
    output: captureOutputOf(flags),
    overwrite: flags.force,
  };
  await crawlAndReport(options, session);
}
