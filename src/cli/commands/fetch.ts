// `warcsmith fetch`: downloads some URLs into an archive.
import type { Command } from "commander";
import { httpResponseOf, RecordingClient } from "../../capture/client.js";
import { type FetchOptions, isRequestedTruncation } from "../../capture/options.js";
import {
  type FetchRequest,
  type FetchResult,
  fetchWithRedirects,
  MAX_REDIRECTS,
} from "../../capture/redirects.js";
import { requireUserUrl } from "../../capture/user-url.js";
import { OptionError, WarcsmithError } from "../../message/error.js";
import { WarcError } from "../../message/problem.js";
import { hostOf } from "../../net/guard.js";
import {
  type CaptureFlags,
  captureOutputOf,
  displayUrl,
  fetchOptionsOf,
  withCaptureOptions,
} from "../capture-options.js";
import { UsageError } from "../exit-status.js";
import { withRecording } from "../recording.js";
import { inSession, type CommandSession } from "../session.js";
import { abortOnInterrupt } from "../signals.js";
import { isTerminal } from "../terminal.js";
import { withExample } from "../usage.js";
import { isRegularFile } from "../../storage/node/output-path.js";

export function register(program: Command): void {
  const command = program
    .command("fetch")
    .description("download some URLs, and record the requests and responses")
    .argument("<urls...>", "the URLs to download; redirects are followed, but assets and links are not")
    .action((urls: string[], flags: CaptureFlags) =>
      inSession(flags, (session) => fetchAll(urls, flags, session)),
    );
  withCaptureOptions(command, {
    outputHelp: "the archive to write (default: standard output)",
    makesRequests: true,
  });
  withExample(command, "fetch https://example.org/ -o page.warc.gz");
}

async function fetchAll(urlTexts: string[], flags: CaptureFlags, session: CommandSession): Promise<void> {
  const output = captureOutputOf(flags);
  if (output === undefined && isTerminal(1))
    throw new UsageError("name the archive with -o, or pipe it somewhere");
  const urls = urlTexts.map(requireUserUrl);
  const options = { ...fetchOptionsOf(flags), allowHosts: urls.map(hostOf) };
  const signal = abortOnInterrupt();

  await withRecording(output, flags, session, async ({ writer, onCapture, onError }) => {
    const client = new RecordingClient(writer, options);
    let hasGoodResponse = false;
    for (const url of urls) {
      try {
        const result = await fetchWithRedirects(client, getRequest(url, signal, onCapture), options);
        onCapture();
        const status = await checkResponse(result, options, session);
        if (status < 400) hasGoodResponse = true;
      } catch (error) {
        // A wrong option or an unwritable archive would fail every other URL too.
        if (error instanceof OptionError || error instanceof WarcError) throw error;
        session.failed = true;
        onError(url, signal.aborted ? "interrupted" : error);
      }
    }
    client.close();
    // Error pages are worth recording, but an archive of nothing else must not replace an earlier one.
    if (!hasGoodResponse && output !== undefined && isRegularFile(output)) session.failed = true;
  });
}

/** A GET request that follows every redirect, and calls `onRedirect` at each. */
function getRequest(url: URL, signal: AbortSignal, onRedirect: () => void): FetchRequest {
  return {
    url,
    method: "GET",
    fields: [],
    signal,
    isNamedByUser: true,
    maxRedirects: MAX_REDIRECTS,
    onRedirect({ fields }) {
      onRedirect();
      return fields;
    },
  };
}

/** Returns the response's status. It throws if the response broke off, and warns of an error status or a user's limit. */
async function checkResponse(
  { exchange, urls }: FetchResult,
  options: FetchOptions,
  session: CommandSession,
): Promise<number> {
  const { status } = await httpResponseOf(exchange);
  const { truncated } = exchange;
  exchange.release();
  if (truncated && !isRequestedTruncation(truncated, options))
    throw new WarcsmithError("network-failed", `the response is truncated (${truncated})`);
  const finalUrl = displayUrl(urls.at(-1)!);
  if (truncated) session.note(`warning: ${finalUrl}: truncated (${truncated})`);
  else if (status >= 400) session.note(`warning: ${finalUrl}: the server answered ${status}`);
  return status;
}
