import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Browser, BrowserContext, Page, Request } from "playwright-core";
import { Authority } from "../net/authority.js";
import { ProxyServer, refuse } from "../net/proxy-server.js";
import type { RecordingClient } from "./client.js";
import { type ProxyPolicy, RecordingProxy } from "./recorder.js";

const NAMES = [
  "chromium",
  "chromium-browser",
  "google-chrome",
  "google-chrome-stable",
  "microsoft-edge",
  "brave-browser",
];
const PLACES = [
  "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
  "/Applications/Chromium.app/Contents/MacOS/Chromium",
  "C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe",
  "C:\\Program Files (x86)\\Microsoft\\Edge\\Application\\msedge.exe",
];
const HOW = "install one (apt install chromium, or brew install --cask chromium), or set BROWSER to its path";

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** The Chromium that `BROWSER` names, or else one on this system. */
export function findBrowser(): string {
  const { BROWSER, PATH = "" } = process.env;
  const onPath = (name: string): string[] => PATH.split(delimiter).map((folder) => join(folder, name));
  const found = (BROWSER ? [BROWSER, ...onPath(BROWSER)] : [...NAMES.flatMap(onPath), ...PLACES]).find(
    isProgram,
  );
  if (found) return found;
  throw new Error(
    `${BROWSER ? `BROWSER is ${BROWSER}, which is no program` : "no Chromium or Chrome was found"}; ${HOW}`,
  );
}

export interface BrowserOptions {
  readonly headed?: boolean | undefined;
  readonly userAgent?: string | undefined;
}

export interface Rendered {
  /** Where the page ended up, and its markup as scripts left it. */
  readonly url: string;
  readonly html: string;
  readonly screenshot: Uint8Array | undefined;
}

const PAGE_TIMEOUT_MS = 30_000;
const [QUIET_MS, LONG_LIVED_MS, ANNOUNCEMENT_MS] = [500, 8000, 3000];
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

/**
 * Chromium behind a recording proxy. Its own background traffic goes to another proxy, which refuses everything.
 * What slips into the pages' proxy is refused too, since that serves only hosts that a page has asked for.
 */
export class RecordingBrowser {
  readonly #browser: Browser;
  readonly #context: BrowserContext;
  readonly #stopProxies: () => Promise<void>;

  private constructor(browser: Browser, context: BrowserContext, stopProxies: () => Promise<void>) {
    this.#browser = browser;
    this.#context = context;
    this.#stopProxies = stopProxies;
  }

  static async launch(
    client: RecordingClient,
    policy: ProxyPolicy,
    { headed = false, userAgent }: BrowserOptions,
  ): Promise<RecordingBrowser> {
    const executablePath = findBrowser();
    if (headed && process.platform === "linux" && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY)
      throw new Error("a visible browser needs a display, and DISPLAY is not set");
    const { chromium } = await import("playwright-core").catch((cause: unknown) => {
      throw new Error(
        "recording with a browser needs the optional package playwright-core; install it with npm",
        { cause },
      );
    });
    const asked = new Set<string>();
    const note = (url: string): void => {
      if (URL.canParse(url)) asked.add(new URL(url).host);
    };
    const admit: ProxyPolicy["admit"] = async (url) => {
      for (const end = Date.now() + ANNOUNCEMENT_MS; !asked.has(url.host); await sleep(5)) {
        if (Date.now() > end) return "no page asked for this host";
      }
      return policy.admit(url);
    };
    const authority = await Authority.temporary();
    const recording = new RecordingProxy(client, authority, { ...policy, admit });
    const refusing = new ProxyServer(authority, ({ wire }) =>
      refuse(wire, "403 Forbidden", "the browser's own requests are not made"),
    );
    const stopProxies = (): Promise<void> => (refusing.close(), recording.close());
    let browser: Browser | undefined;
    try {
      // Without this entry Chromium reaches loopback directly, past the address guard.
      const bypass = "<-loopback>";
      browser = await chromium.launch({
        executablePath,
        headless: !headed,
        chromiumSandbox: process.getuid?.() !== 0,
        handleSIGINT: false,
        handleSIGTERM: false,
        proxy: { server: `http://127.0.0.1:${await refusing.listen(0)}`, bypass },
        args: [
          `--ignore-certificate-errors-spki-list=${authority.leafKeyHash}`,
          "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
          "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
          "--webrtc-ip-handling-policy=disable_non_proxied_udp",
          "--disable-quic",
        ],
      });
      const proxy = { server: await recording.listen(0), bypass };
      const context = await browser.newContext({
        proxy,
        acceptDownloads: false,
        ...(headed && { viewport: null }),
        ...(userAgent && { userAgent }),
      });
      context.on("request", (request) => note(request.url()));
      context.on("page", (page) => page.on("websocket", (socket) => note(socket.url())));
      return new RecordingBrowser(browser, context, stopProxies);
    } catch (cause) {
      await browser?.close();
      await stopProxies();
      throw new Error(`cannot start ${executablePath}: ${String((cause as Error).message).split("\n")[0]}`, {
        cause,
      });
    }
  }

  /** Loads a page, scrolls through it, and waits for its requests to end. `undefined` if it is no page that loads. */
  async render(url: string, screenshot: boolean): Promise<Rendered | undefined> {
    const page = await this.#context.newPage();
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

  /** Opens some pages for a person, and waits until they have closed the last tab. */
  async browse(urls: readonly string[], signal: AbortSignal | undefined): Promise<void> {
    for (const url of urls) (await this.#context.newPage()).goto(url).catch(() => undefined);
    while (this.#browser.isConnected() && this.#context.pages().length > 0 && !signal?.aborted)
      await sleep(200);
  }

  async close(): Promise<void> {
    await this.#browser.close();
    await this.#stopProxies();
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
