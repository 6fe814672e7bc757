// Takes a screenshot of each page of a collection, through the replay proxy.
import type { Browser } from "playwright-core";
import { launchChromium, NO_BYPASS } from "../browser/chromium.js";
import { renderPage } from "../browser/render.js";
import { Authority } from "../net/authority.js";
import { htmlPagesOf } from "../replay/pages.js";
import { isHttpUrl } from "../replay/urls.js";
import type { Capture } from "../store/capture.js";
import type { Store } from "../store/store.js";
import { OWNER } from "../store/visibility.js";
import type { ServeOptions } from "./options.js";
import { type ReplayServer, serve } from "./serve.js";

/** The screenshot of one archived page. */
export interface Screenshot {
  /** The capture of the page. */
  readonly capture: Capture;
  /** The image in PNG format, or `undefined` if the page did not load. */
  readonly png: Uint8Array | undefined;
}

/** The options of `screenshots`. */
export interface ScreenshotOptions extends Pick<ServeOptions, "onError"> {
  /** The number of pages that load at the same time. The default is 4. */
  readonly concurrency?: number | undefined;
}

/** Each page gets a proxy and a browser context of its own, so that nothing is cached from another time. */
async function takeScreenshot(
  browser: Browser,
  capture: Capture,
  startProxy: (timestamp: string) => Promise<ReplayServer>,
): Promise<Screenshot> {
  const proxy = await startProxy(capture.timestamp);
  try {
    const context = await browser.newContext({
      proxy: { server: proxy.url, bypass: NO_BYPASS },
      acceptDownloads: false,
    });
    const page = await renderPage(context, capture.url, true).finally(() => context.close());
    // A page that failed to load ends on one of the browser's own error pages.
    return { capture, png: isHttpUrl(page?.url) ? page?.screenshot : undefined };
  } finally {
    await proxy.close();
  }
}

/** Replays each HTML page of a collection in headless Chromium, at the time of its capture, and yields its screenshot. */
export async function* screenshots(
  store: Store,
  name: string,
  { concurrency = 4, onError }: ScreenshotOptions = {},
): AsyncGenerator<Screenshot, void> {
  const collection = await store.collection(name);
  const authority = await Authority.temporary();
  const startProxy = (timestamp?: string): Promise<ReplayServer> =>
    serve(store, { port: 0, proxy: { collection: name, timestamp }, authority, onError });

  // This proxy gets the requests that the browser makes outside of any page, so that they do not reach the live web.
  const browserProxy = await startProxy();
  const pending: Promise<Screenshot>[] = [];
  let browser: Browser | undefined;
  try {
    browser = await launchChromium(browserProxy.url, authority);
    for await (const capture of htmlPagesOf(collection.viewFor(OWNER))) {
      const screenshot = takeScreenshot(browser, capture, startProxy);
      // A failure is thrown when its turn comes, and must not count as unhandled before that.
      screenshot.catch(() => undefined);
      pending.push(screenshot);
      if (pending.length >= concurrency) yield await pending.shift()!;
    }
    while (pending.length > 0) yield await pending.shift()!;
  } finally {
    await browser?.close();
    await Promise.allSettled(pending);
    await browserProxy.close();
  }
}
