import { setTimeout as sleep } from "node:timers/promises";
import type { BrowserContext, Page, Request } from "playwright-core";

export interface Rendered {
  /** Where the page ended up, and its markup as scripts left it. */
  readonly url: string;
  readonly html: string;
  readonly screenshot: Uint8Array | undefined;
}

const PAGE_TIMEOUT_MS = 30_000;
const QUIET_MS = 500;
const LONG_LIVED_MS = 8000;
const MAX_SCREENSHOT_HEIGHT = 16_000;

/** Steps down a page and its scrolling panes a screen at a time, so that lazy content loads. It says whether any moved. */
const SCROLL = `(async () => {
  const scrolls = (pane) => pane.scrollHeight > pane.clientHeight && /auto|scroll/.test(getComputedStyle(pane).overflowY);
  const panes = [document.scrollingElement ?? document.documentElement, ...[...document.querySelectorAll("body, body *")].filter(scrolls)];
  const position = () => panes.map((pane) => pane.scrollTop).join();
  const before = position();
  for (let step = 0, last; step < 50 && position() !== last; step++) {
    last = position();
    for (const pane of panes) pane.scrollBy({ top: Math.min(pane.clientHeight, innerHeight) * 0.9, behavior: "instant" });
    await new Promise((resolve) => setTimeout(resolve, 60));
  }
  return position() !== before;
})()`;

/** Loads a page, scrolls through it, and waits for its requests to end. `undefined` if it is no page that loads. */
export async function render(
  context: BrowserContext,
  url: string,
  screenshot: boolean,
): Promise<Rendered | undefined> {
  const page = await context.newPage();
  const deadline = Date.now() + PAGE_TIMEOUT_MS;
  // A script that never yields would hang every call below, until the page is closed.
  const watchdog = setTimeout(() => void page.close().catch(() => undefined), PAGE_TIMEOUT_MS + 15_000);
  try {
    const settled = watchRequests(page, deadline);
    await page.goto(url, { waitUntil: "commit", timeout: PAGE_TIMEOUT_MS });
    await page.waitForLoadState("load", { timeout: PAGE_TIMEOUT_MS / 2 }).catch(() => undefined);
    do await settled();
    while (Date.now() < deadline && (await page.evaluate(SCROLL).catch(() => !page.isClosed())));
    return {
      url: page.url(),
      html: await page.content(),
      screenshot: screenshot ? await pictureOf(page) : undefined,
    };
  } catch {
    return undefined;
  } finally {
    clearTimeout(watchdog);
    await page.close().catch(() => undefined);
  }
}

/** Returns a wait for the moment when a page has made no request for a while. Long polls do not count. */
function watchRequests(page: Page, deadline: number): () => Promise<void> {
  const open = new Map<Request, number>();
  let lastChange = Date.now();
  const end = (request: Request): void => {
    if (open.delete(request)) lastChange = Date.now();
  };
  page.on("request", (request) => void open.set(request, (lastChange = Date.now())));
  page.on("requestfinished", end).on("requestfailed", end);
  const busy = (): boolean =>
    Date.now() - lastChange < QUIET_MS ||
    [...open.values()].some((start) => Date.now() - start < LONG_LIVED_MS);
  return async () => {
    do await sleep(100);
    while (busy() && Date.now() < deadline && !page.isClosed());
  };
}

async function pictureOf(page: Page): Promise<Uint8Array> {
  const height = Number(await page.evaluate("scrollTo(0, 0), document.documentElement.scrollHeight"));
  const { width, height: least } = page.viewportSize()!;
  return page.screenshot({
    fullPage: true,
    clip: { x: 0, y: 0, width, height: Math.min(Math.max(height, least), MAX_SCREENSHOT_HEIGHT) },
  });
}
