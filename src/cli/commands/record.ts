// `warcsmith record`: captures pages with a browser, either by itself or while a person uses it.
import { type Command, Option } from "commander";
import { recordBrowsing } from "../../capture/headed.js";
import { type CrawlOptions, DEFAULT_CRAWL_OUTPUT } from "../../crawl/options.js";
import {
  type CaptureFlags,
  captureOutputOf,
  fetchOptionsOf,
  withCaptureOptions,
} from "../capture-options.js";
import { crawlAndReport } from "../crawl-report.js";
import { withRecording } from "../recording.js";
import { inSession, type CommandSession } from "../session.js";
import { abortOnInterrupt } from "../signals.js";
import { withExample } from "../usage.js";

interface RecordFlags extends CaptureFlags {
  readonly screenshot?: boolean;
  readonly headed?: boolean;
  readonly resume?: boolean;
}

export function register(program: Command): void {
  const headedOption = new Option("--headed", "show the browser, and record what you do until you close it");
  const command = program
    .command("record")
    .description("capture pages with Chromium, including what their scripts load")
    .argument("[urls...]", "the pages to open")
    .option("--screenshot", "add a screenshot of each page, as a resource record")
    .option("--resume", "continue an interrupted recording to the same output")
    .addOption(headedOption.conflicts(["screenshot", "resume"]))
    .action((urls: string[], flags: RecordFlags) => {
      const record = flags.headed ? recordHeaded : recordHeadless;
      return inSession(flags, (session) => record(urls, flags, session));
    });
  withCaptureOptions(command, {
    outputHelp: "the archive to write (default: out.warc.gz)",
    makesRequests: true,
  });
  withExample(command, "record --screenshot https://example.org/ -o page.warc.gz");
}

async function recordHeadless(seeds: string[], flags: RecordFlags, session: CommandSession): Promise<void> {
  const options: CrawlOptions = {
    ...fetchOptionsOf(flags),
    seeds,
    output: captureOutputOf(flags),
    overwrite: flags.force,
    resume: flags.resume,
    screenshot: flags.screenshot,
    browser: true,
    // This stands in for a person's visit, to which neither robots.txt nor a crawler's delay applies.
    ignoreRobots: true,
    delay: 0,
  };
  await crawlAndReport(options, session);
}

async function recordHeaded(seeds: string[], flags: RecordFlags, session: CommandSession): Promise<void> {
  const options = fetchOptionsOf(flags);
  const output = captureOutputOf(flags) ?? DEFAULT_CRAWL_OUTPUT;
  const signal = abortOnInterrupt();
  session.note("recording; close the browser to finish");
  await withRecording(output, flags, session, ({ writer, onCapture, onError }) =>
    recordBrowsing(seeds, writer, { ...options, onCapture, onError, signal }),
  );
}
