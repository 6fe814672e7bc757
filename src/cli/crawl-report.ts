import { relative } from "node:path";
import { crawl } from "../crawl/crawl.js";
import type { CrawlOptions, Outcome } from "../crawl/options.js";
import { plural } from "./archive-output.js";
import { shownUrl } from "./capture-options.js";
import { interruption } from "./usage.js";
import type { Session } from "./session.js";
import { formatSize } from "./terminal.js";

/** Runs a crawl with live progress, and then says what failed and what was skipped. */
export async function reportedCrawl(options: CrawlOptions, session: Session): Promise<void> {
  const signal = interruption();
  const summary = await crawl({
    ...options,
    signal,
    onProgress: ({ captured, queued, failed, bytes }) =>
      session.progress.show(`${captured} captured, ${queued} queued, ${failed} failed, ${formatSize(bytes)}`),
  });
  if (!summary)
    return session.note(
      `${options.output ?? "out.warc.gz"} is already complete, so nothing was fetched; a new crawl needs another name, or --force without --resume`,
    );

  const list = (word: string, outcomes: readonly Outcome[], say: (line: string) => void): void => {
    for (const { reason, count, urls } of outcomes) {
      say(`${word} ${count}: ${reason}`);
      for (const url of urls) say(`  ${shownUrl(url)}`);
      if (count > urls.length) say(`  and ${count - urls.length} more`);
    }
  };
  list("skipped", summary.skipped, (line) =>
    summary.failedSeeds > 0 ? session.say(line) : session.note(line),
  );
  list("failed", summary.failures, (line) => session.say(line));
  const captured = `captured ${plural(summary.captured, "URL")} (${formatSize(summary.bytes)})`;
  if (summary.interrupted) {
    process.exitCode = signal.reason as number;
    return session.say(
      `interrupted: ${captured}, with ${summary.queued} still queued; run the same command with --resume`,
    );
  }
  const [first, ...others] = summary.files.map((file) => relative(".", file));
  session.note(`${captured} in ${others.length > 0 ? `${others.length + 1} files, from ${first}` : first}`);
  session.failed = summary.failedSeeds > 0;
  return session.failed
    ? session.say(`error: ${plural(summary.failedSeeds, "seed")} could not be captured`)
    : undefined;
}
