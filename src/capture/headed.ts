// Records what a person does in a visible browser.
import type { WarcWriter } from "../write/writer.js";
import { RecordingClient } from "./client.js";
import type { FetchOptions } from "./options.js";
import type { RecorderOptions } from "./recorder.js";
import { RecordingBrowser } from "./recording-browser.js";
import type { ProxyPolicy } from "./recording-proxy.js";
import { RequestPolicy } from "./request-policy.js";
import { requireUserUrl } from "./user-url.js";

/** The options of `recordBrowsing`. */
export interface BrowsingOptions extends FetchOptions, Pick<RecorderOptions, "onError" | "onCapture"> {
  /** Closes the browser and ends the recording when it aborts. */
  readonly signal?: AbortSignal | undefined;
}

/**
 * Opens pages in a visible Chromium, and records whatever a person does there until they close it. If the writer fails,
 * it closes the browser and rejects.
 */
export async function recordBrowsing(
  seeds: readonly string[],
  writer: WarcWriter,
  options: BrowsingOptions = {},
): Promise<void> {
  const requestPolicy = new RequestPolicy(options);
  const urls = seeds.map(requireUserUrl);
  for (const url of urls) requestPolicy.addSeed(url);
  const proxyPolicy: ProxyPolicy = {
    // The person may log in at any moment, so everything is masked from the start.
    decide: (url) => ({ ...requestPolicy.settingsFor(url), masking: "exchange" }),
    onError: (url, error) => options.onError?.(url, error),
    onExchange: (url) => options.onCapture?.(url),
  };
  const client = new RecordingClient(writer, options);
  const browser = await RecordingBrowser.launch(client, proxyPolicy, {
    headed: true,
    userAgent: options.userAgent,
  });
  const writerFailure = new AbortController();
  void writer.failed.then((error) => writerFailure.abort(error));
  const signals = options.signal ? [options.signal, writerFailure.signal] : [writerFailure.signal];
  try {
    const startPages = urls.length > 0 ? urls.map((url) => url.href) : ["about:blank"];
    await browser.browse(startPages, AbortSignal.any(signals));
  } finally {
    await browser.close();
    client.close();
  }
  writerFailure.signal.throwIfAborted();
}
