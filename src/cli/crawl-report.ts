// Runs a crawl for the `crawl` and `record` commands, and tells the user how it went.
import { relative, resolve } from "node:path";
import { startCrawl } from "../crawl/crawl.js";
import { type CrawlOptions, DEFAULT_CRAWL_OUTPUT } from "../crawl/options.js";
import type { CrawlSummary, Outcome } from "../crawl/report.js";
import { plural } from "./terminal.js";
import { displayUrl } from "./capture-options.js";
import type { CommandSession } from "./session.js";
import { abortOnInterrupt } from "./signals.js";
import { formatSize } from "./terminal.js";

/** Runs a crawl with live progress, then lists what failed and what was skipped, and sets the exit status. */
export async function crawlAndReport(options: CrawlOptions, session: CommandSession): Promise<void> {
  const signal = abortOnInterrupt();
  const handle = startCrawl({ ...options, signal });
  handle.on("progress", ({ captured, queued, failed, bytes }) => {
    session.progress.show(`${captured} captured, ${queued} queued, ${failed} failed, ${formatSize(bytes)}`);
  });
  const summary = await handle.result.finally(() => {
    const { unfinishedFiles } = handle;
    if (unfinishedFiles.length > 0)
      session.say(
        `what was captured so far is in ${describeFiles(unfinishedFiles)}; --resume goes on from there`,
      );
  });
  const { output = DEFAULT_CRAWL_OUTPUT } = options;
  if (!summary) {
    const advice = "a new crawl needs another name, or --force without --resume";
    session.note(`${output} is already complete, so nothing was fetched; ${advice}`);
    return;
  }

  reportOutcomes(summary, session);
  const totals = `captured ${plural(summary.captured, "URL")} (${formatSize(summary.bytes)})`;
  if (summary.interrupted) {
    // The signal's reason is the exit status that belongs to SIGINT or SIGTERM.
    process.exitCode = signal.reason as number;
    session.say(
      `interrupted: ${totals}, with ${summary.queued} still queued; run the same command with --resume`,
    );
    return;
  }
  const result = `${totals} in ${describeFiles(summary.files)}`;
  const isSeries = options.maxFileSize !== undefined && !/\.wacz$/i.test(output);
  if (summary.files.length === 0) session.say(`nothing was captured, so ${output} was not written`);
  else if (isSeries || summary.files[0] === resolve(output)) session.note(result);
  else session.say(`${result}; ${output} was left as it was`);
  if (summary.failedSeeds > 0) session.fail(`${plural(summary.failedSeeds, "seed")} could not be captured`);
}

function reportOutcomes({ skipped, failures, failedSeeds }: CrawlSummary, session: CommandSession): void {
  for (const line of outcomeLines("skipped", skipped)) {
    // A skipped seed makes the crawl fail, so then even --quiet shows why.
    if (failedSeeds > 0) session.say(line);
    else session.note(line);
  }
  for (const line of outcomeLines("failed", failures)) session.say(line);
}

function* outcomeLines(label: string, outcomes: readonly Outcome[]): Iterable<string> {
  for (const { reason, count, urls } of outcomes) {
    yield `${label} ${count}: ${reason}`;
    for (const url of urls) yield `  ${displayUrl(url)}`;
    if (count > urls.length) yield `  and ${count - urls.length} more`;
  }
}

function describeFiles(files: readonly string[]): string {
  const [firstFile = "no file"] = files.map((file) => relative(".", file));
  return files.length > 1 ? `${files.length} files, from ${firstFile}` : firstFile;
}
