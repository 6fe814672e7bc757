import { type Command, Option } from "commander";
import { recordBrowsing } from "../../capture/headed.js";
import { type CaptureFlags, captureOptions, outputOf, withCaptureOptions } from "../capture-options.js";
import { reportedCrawl } from "../crawl-report.js";
import { withRecording } from "../recording.js";
import type { Session } from "../session.js";
import { interruption, inSession, withExample } from "../usage.js";

interface Flags extends CaptureFlags {
  readonly screenshot?: boolean;
  readonly headed?: boolean;
  readonly resume?: boolean;
}

export function register(program: Command): void {
  const command = program
    .command("record")
    .description("capture pages with Chromium, so that what their scripts load is there too")
    .argument("[urls...]")
    .option("--screenshot", "add a picture of each page, as a resource record")
    .option("--resume", "carry on with an interrupted recording to the same output")
    .addOption(
      new Option("--headed", "show the browser, and record until it is closed").conflicts([
        "screenshot",
        "resume",
      ]),
    )
    .action((urls: string[], flags: Flags) => inSession(flags, (session) => record(urls, flags, session)));
  withCaptureOptions(command, "the archive (default: out.warc.gz)", true);
  withExample(command, "record --screenshot https://example.org/ -o page.warc.gz");
}

async function record(seeds: string[], flags: Flags, session: Session): Promise<void> {
  const { screenshot, resume, force: overwrite } = flags;
  const options = captureOptions(flags);
  const output = outputOf(flags) ?? "out.warc.gz";
  // This stands in for a person's visit, to which robots.txt does not apply.
  if (!flags.headed)
    return reportedCrawl(
      {
        ...options,
        seeds,
        output,
        overwrite,
        resume,
        screenshot,
        browser: true,
        ignoreRobots: true,
        delay: 0,
      },
      session,
    );
  const signal = interruption();
  session.note("recording; close the browser to finish");
  return withRecording(output, flags, session, ({ writer, ...listeners }) =>
    recordBrowsing(seeds, writer, { ...options, ...listeners, signal }),
  );
}
