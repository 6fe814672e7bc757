import type { WarcWriter } from "../write/writer.js";
import { RecordingBrowser } from "./browser.js";
import { RecordingClient } from "./client.js";
import { Identity } from "../crawl/fetcher.js";
import { Scope } from "../crawl/scope.js";
import { seedUrl } from "../crawl/seeds.js";
import type { RecorderOptions } from "./recorder.js";
import type { FetchOptions } from "./redirects.js";

export interface BrowsingOptions extends FetchOptions, Pick<RecorderOptions, "onError" | "onCapture"> {
  /** Closes the browser. */
  readonly signal?: AbortSignal | undefined;
}

/** Opens pages in a visible Chromium, and records whatever a person does there until they close it. */
export async function recordBrowsing(
  seeds: readonly string[],
  writer: WarcWriter,
  options: BrowsingOptions = {},
): Promise<void> {
  const scope = new Scope(options);
  const identity = new Identity(options);
  const urls = seeds.map(seedUrl);
  for (const url of urls) {
    identity.trust(url);
    scope.name(url);
  }
  const client = new RecordingClient(writer, options);
  const browser = await RecordingBrowser.launch(
    client,
    {
      // A person may log in at any moment.
      admit: (url) => ({ ...identity.admission(url, scope), personal: true }),
      onError: (url, error) => options.onError?.(url, error),
      onCapture: (url) => options.onCapture?.(url),
    },
    { headed: true, userAgent: options.userAgent },
  );
  try {
    await browser.browse(urls.length > 0 ? urls.map((url) => url.href) : ["about:blank"], options.signal);
  } finally {
    await browser.close();
    client.close();
  }
}
