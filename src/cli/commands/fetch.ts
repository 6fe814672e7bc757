import type { Command } from "commander";
import { RecordingClient } from "../../capture/client.js";
import { seedUrl } from "../../crawl/seeds.js";
import { follow, httpOf, MAX_REDIRECTS } from "../../capture/redirects.js";
import { WarcError } from "../../message/problem.js";
import { OptionError } from "../../message/error.js";
import { hostOf } from "../../net/guard.js";
import {
  type CaptureFlags,
  captureOptions,
  outputOf,
  shownUrl,
  withCaptureOptions,
} from "../capture-options.js";
import { withRecording } from "../recording.js";
import type { Session } from "../session.js";
import { isTerminal } from "../terminal.js";
import { interruption, inSession, UsageError, withExample } from "../usage.js";

export function register(program: Command): void {
  const command = program
    .command("fetch")
    .description("download some URLs, and record the requests and responses")
    .argument("<urls...>")
    .action((urls: string[], flags: CaptureFlags) =>
      inSession(flags, (session) => fetchAll(urls, flags, session)),
    );
  withExample(
    withCaptureOptions(command, "the archive; without it, standard output", true),
    "fetch https://example.org/ -o page.warc.gz",
  );
}

async function fetchAll(args: string[], flags: CaptureFlags, session: Session): Promise<void> {
  const output = outputOf(flags);
  if (output === undefined && isTerminal(1))
    throw new UsageError("name the archive with -o, or pipe it somewhere");
  const urls = args.map(seedUrl);
  const options = { ...captureOptions(flags), allowHosts: urls.map(hostOf) };
  const signal = interruption();

  await withRecording(output, flags, session, async ({ writer, onCapture, onError }) => {
    const client = new RecordingClient(writer, options);
    const onRedirect = <T>(_http: unknown, _from: URL, _to: URL, fields: T): T => (onCapture(), fields);
    for (const url of urls) {
      try {
        const asking = {
          url,
          method: "GET",
          fields: [],
          body: undefined,
          signal,
          named: true,
          maxRedirects: MAX_REDIRECTS,
          onRedirect,
        };
        const { capture, urls: visited } = await follow(client, asking, options);
        const { status } = await httpOf(capture);
        const { truncated } = capture;
        onCapture();
        capture.release();
        if (truncated && truncated !== "length" && !(truncated === "time" && flags.maxTime))
          throw new Error(`the response is truncated (${truncated})`);
        if (truncated || status >= 400)
          session.note(
            `warning: ${shownUrl(visited.at(-1)!)}: ${truncated ? `truncated (${truncated})` : `the server answered ${status}`}`,
          );
      } catch (error) {
        if (error instanceof OptionError || error instanceof WarcError) throw error;
        session.failed = true;
        onError(url, signal.aborted ? "interrupted" : error);
      }
    }
    client.close();
  });
}
