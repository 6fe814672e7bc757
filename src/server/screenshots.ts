import type { Browser } from "playwright-core";
import type { Capture } from "../store/capture.js";
import type { Store } from "../store/store.js";
import { launchChromium, NO_BYPASS } from "../browser/chromium.js";
import { render } from "../browser/render.js";
import { Authority } from "../net/authority.js";
import { pagesIn } from "../replay/pages.js";
import { serveReplay, type ServeOptions } from "./server.js";

export interface Screenshot {
  readonly capture: Capture;
  /** `undefined` if the page did not load. */
  readonly png: Uint8Array | undefined;
}

export interface ScreenshotOptions extends Pick<ServeOptions, "onError"> {
  /** How many pages load at once. 4 by default. */
  readonly concurrency?: number | undefined;
}

/** Replays each HTML page of a collection in headless Chromium, at its own time, and gives its picture. */
export async function* screenshots(
  store: Store,
  name: string,
  { concurrency = 4, onError }: ScreenshotOptions = {},
): AsyncGenerator<Screenshot, void> {
  const collection = await store.collection(name);
  const authority = await Authority.temporary();
  const proxyAt = (timestamp?: string): ReturnType<typeof serveReplay> =>
    serveReplay(store, { port: 0, proxy: { collection: name, timestamp }, authority, onError });
  // Each page has a proxy and a profile of its own, so that it gets nothing from another time.
  const shoot = async (browser: Browser, capture: Capture): Promise<Screenshot> => {
    const server = await proxyAt(capture.timestamp);
    try {
      const context = await browser.newContext({
        proxy: { server: server.url, bypass: NO_BYPASS },
        acceptDownloads: false,
      });
      const rendered = await render(context, capture.url, true).finally(() => context.close());
      return { capture, png: rendered?.url.startsWith("http") ? rendered.screenshot : undefined };
    } finally {
      await server.close();
    }
  };

  const background = await proxyAt();
  const running: Promise<Screenshot>[] = [];
  let browser: Browser | undefined;
  try {
    browser = await launchChromium(background.url, authority);
    for await (const capture of pagesIn(collection)) {
      const shot = shoot(browser, capture);
      shot.catch(() => undefined); // It is awaited in its turn.
      if (running.push(shot) >= concurrency) yield await running.shift()!;
    }
    while (running.length > 0) yield await running.shift()!;
  } finally {
    await browser?.close();
    await Promise.allSettled(running);
    await background.close();
  }
}
