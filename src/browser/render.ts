// Loads one page in a browser tab, scrolls through it, and waits until its requests have ended.
import { setTimeout as sleep } from "node:timers/promises";
import type { BrowserContext, Page, Request } from "playwright-core";

export interface RenderedPage {
  /** The page's URL after any redirects. */
  readonly url: string;
  /** The page's markup as its scripts left it. */
  readonly html: string;
  /** A PNG of the page, if one was asked for. */
  readonly screenshot: Uint8Array | undefined;
}

const PAGE_TIMEOUT_MS = 30_000;
const LOAD_EVENT_TIMEOUT_MS = 15_000;
/** A script that never yields would hang every call to its page, so the tab is closed after this long. */
const HUNG_PAGE_MS = PAGE_TIMEOUT_MS + 15_000;
/** A page is idle once no request has started or ended for this long. */
const IDLE_MS = 500;
const IDLE_POLL_MS = 100;
/** A request that has been open for this long is taken for a long poll or a stream, and is not waited for. */
const LONG_POLL_MS = 8000;
const MAX_SCREENSHOT_HEIGHT = 16_000;

/**
 * Runs in the page. It scrolls the page and each scrollable pane down by up to 50 screens, one at a time, so that lazy
 * content loads. Its result says whether anything moved.
 */
const SCROLL_SCRIPT = `(async () => {
  const isScrollable = (element) =>
    element.scrollHeight > element.clientHeight && /auto|scroll/.test(getComputedStyle(element).overflowY);
  const innerPanes = [...document.querySelectorAll("body, body *")].filter(isScrollable);
  const panes = [document.scrollingElement ?? document.documentElement, ...innerPanes];
  const positions = () => panes.map((pane) => pane.scrollTop).join();
  const atStart = positions();
  for (let step = 0; step < 50; step++) {
    const beforeStep = positions();
    for (const pane of panes) {
      pane.scrollBy({ top: Math.min(pane.clientHeight, innerHeight) * 0.9, behavior: "instant" });
    }
    await new Promise((resolve) => setTimeout(resolve, 60));
    if (positions() === beforeStep) break;
  }
  return positions() !== atStart;
})()`;

/**
 * Renders a page in a new tab. Returns `undefined` if the URL does not load as a page, as a download does not.
 * `onRequest` is called with the URL of each request that the tab makes.
 */
export async function renderPage(
  context: BrowserContext,
  url: string,
  screenshot: boolean,
  onRequest?: (url: string) => void,
): Promise<RenderedPage | undefined> {
  const page = await context.newPage();
  const closePage = (): Promise<void> => page.close().catch(() => undefined);
  const watchdog = setTimeout(closePage, HUNG_PAGE_MS);
  try {
    if (onRequest) {
      page.on("request", (request) => onRequest(request.url()));
      page.on("websocket", (socket) => onRequest(socket.url()));
    }
    await loadAndScroll(page, url);
    return {
      url: page.url(),
      html: await page.content(),
      screenshot: screenshot ? await takeScreenshot(page) : undefined,
    };
  } catch {
    return undefined;
  } finally {
    clearTimeout(watchdog);
    await closePage();
  }
}

async function loadAndScroll(page: Page, url: string): Promise<void> {
  const deadline = Date.now() + PAGE_TIMEOUT_MS;
  const network = new NetworkActivity(page);
  await page.goto(url, { waitUntil: "commit", timeout: PAGE_TIMEOUT_MS });
  await page.waitForLoadState("load", { timeout: LOAD_EVENT_TIMEOUT_MS }).catch(() => undefined);
  await network.waitUntilIdle(deadline);
  while (Date.now() < deadline) {
    const mayHaveMore = await scrollDown(page);
    if (!mayHaveMore) break;
    await network.waitUntilIdle(deadline);
  }
}

/** Returns whether there may be more to scroll through. */
async function scrollDown(page: Page): Promise<boolean> {
  try {
    return await page.evaluate<boolean>(SCROLL_SCRIPT);
  } catch {
    // The script fails if the page navigates meanwhile. The new page then needs scrolling too.
    return !page.isClosed();
  }
}

/** Watches the requests of a page. */
class NetworkActivity {
  readonly #page: Page;
  /** When each request that is still open began. */
  readonly #startTimes = new Map<Request, number>();
  #lastActivity = Date.now();

  constructor(page: Page) {
    this.#page = page;
    const onEnd = (request: Request): void => {
      const wasOpen = this.#startTimes.delete(request);
      if (wasOpen) this.#lastActivity = Date.now();
    };
    page.on("request", (request) => {
      this.#lastActivity = Date.now();
      this.#startTimes.set(request, this.#lastActivity);
    });
    page.on("requestfinished", onEnd);
    page.on("requestfailed", onEnd);
  }

  async waitUntilIdle(deadline: number): Promise<void> {
    do {
      await sleep(IDLE_POLL_MS);
    } while (this.#isBusy() && Date.now() < deadline && !this.#page.isClosed());
  }

  #isBusy(): boolean {
    const now = Date.now();
    if (now - this.#lastActivity < IDLE_MS) return true;
    return [...this.#startTimes.values()].some((startTime) => now - startTime < LONG_POLL_MS);
  }
}

async function takeScreenshot(page: Page): Promise<Uint8Array> {
  await page.evaluate("scrollTo(0, 0)");
  const pageHeight = Number(await page.evaluate("document.documentElement.scrollHeight"));
  const viewport = page.viewportSize()!;
  const height = Math.min(Math.max(pageHeight, viewport.height), MAX_SCREENSHOT_HEIGHT);
  return page.screenshot({ fullPage: true, clip: { x: 0, y: 0, width: viewport.width, height } });
}
