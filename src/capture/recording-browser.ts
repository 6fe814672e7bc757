// Runs Chromium behind a recording proxy.
import { setTimeout as sleep } from "node:timers/promises";
import type { Browser, BrowserContext } from "playwright-core";
import { launchChromium, NO_BYPASS } from "../browser/chromium.js";
import { renderPage, type RenderedPage } from "../browser/render.js";
import { Authority } from "../net/authority.js";
import { ProxyServer, sendProxyError } from "../net/proxy-server.js";
import { watchPasswordInputs } from "./browser-passwords.js";
import type { RecordingClient } from "./client.js";
import { type ProxyDecision, type ProxyPolicy, RecordingProxy } from "./recording-proxy.js";
import { withoutFragment } from "./request.js";

export interface RecordingBrowserOptions {
  /** Shows the browser's window. */
  readonly headed?: boolean | undefined;
  readonly userAgent?: string | undefined;
}

/** A request can reach the proxy before the browser reports that a page made it. It waits this long for the report. */
const REPORT_TIMEOUT_MS = 3000;
/** The same for the report of its very URL, which some requests never get. */
const URL_REPORT_TIMEOUT_MS = 500;
const MAX_REPORTED_URLS = 10_000;
const REPORT_POLL_MS = 5;
const OPEN_TABS_POLL_MS = 200;

/** The hosts that pages have sent requests to, as opposed to those that the browser contacts by itself. */
class RequestedHosts {
  readonly #hosts = new Set<string>();
  readonly #recentUrls = new Set<string>();

  watch(context: BrowserContext): void {
    context.on("request", (request) => this.#add(request.url()));
    context.on("page", (page) => page.on("websocket", (socket) => this.#add(socket.url())));
  }

  /** Whether a page has requested this host, or is reported to have done so within a few seconds. */
  async includes(host: string): Promise<boolean> {
    const deadline = Date.now() + REPORT_TIMEOUT_MS;
    while (!this.#hosts.has(host)) {
      if (Date.now() > deadline) return false;
      await sleep(REPORT_POLL_MS);
    }
    return true;
  }

  /** Waits for the report of a request. What its page said earlier about a password input has then arrived too. */
  async waitForReport({ href }: URL): Promise<void> {
    const deadline = Date.now() + URL_REPORT_TIMEOUT_MS;
    while (!this.#recentUrls.has(href) && Date.now() < deadline) await sleep(REPORT_POLL_MS);
  }

  #add(url: string): void {
    if (!/^(?:http|ws)s?:/.test(url) || !URL.canParse(url)) return;
    this.#hosts.add(new URL(url).host);
    this.#recentUrls.add(withoutFragment(url).replace(/^ws/, "http"));
    if (this.#recentUrls.size > MAX_REPORTED_URLS)
      this.#recentUrls.delete(this.#recentUrls.values().next().value!);
  }
}

/**
 * Chromium behind a recording proxy.
 *
 * The browser's own background traffic goes to a second proxy, which refuses everything. Some of it still reaches the
 * recording proxy, so that one serves only the hosts that a page has requested.
 */
export class RecordingBrowser {
  readonly #browser: Browser;
  readonly #context: BrowserContext;
  readonly #closeProxies: () => Promise<void>;

  private constructor(browser: Browser, context: BrowserContext, closeProxies: () => Promise<void>) {
    this.#browser = browser;
    this.#context = context;
    this.#closeProxies = closeProxies;
  }

  static async launch(
    client: RecordingClient,
    policy: ProxyPolicy,
    { headed = false, userAgent }: RecordingBrowserOptions,
  ): Promise<RecordingBrowser> {
    const requestedHosts = new RequestedHosts();
    const decide = async (url: URL): Promise<ProxyDecision> => {
      const isFromPage = await requestedHosts.includes(url.host);
      if (!isFromPage) return { refusal: "no page asked for this host" };
      await requestedHosts.waitForReport(url);
      return policy.decide(url);
    };
    const authority = await Authority.temporary();
    const recordingProxy = new RecordingProxy(client, authority, { ...policy, decide });
    const refusingProxy = new ProxyServer(authority, ({ wire }) =>
      sendProxyError(wire, "403 Forbidden", "the browser's own requests are not made"),
    );
    const closeProxies = async (): Promise<void> => {
      refusingProxy.close();
      await recordingProxy.close();
    };
    let browser: Browser | undefined;
    try {
      const refusingPort = await refusingProxy.listen(0);
      browser = await launchChromium(`http://127.0.0.1:${refusingPort}`, authority, headed);
      const context = await browser.newContext({
        proxy: { server: await recordingProxy.listen(0), bypass: NO_BYPASS },
        acceptDownloads: false,
        // Without a fixed viewport, the page follows the size of the window.
        ...(headed && { viewport: null }),
        ...(userAgent && { userAgent }),
      });
      requestedHosts.watch(context);
      await watchPasswordInputs(context, client.evidence);
      return new RecordingBrowser(browser, context, closeProxies);
    } catch (error) {
      await browser?.close();
      await closeProxies();
      throw error;
    }
  }

  /** Renders a page in a new tab. `onRequest` is called with the URL of each request that the tab makes. */
  renderPage(
    url: string,
    screenshot: boolean,
    onRequest: (url: string) => void,
  ): Promise<RenderedPage | undefined> {
    return renderPage(this.#context, url, screenshot, onRequest);
  }

  /** Opens some pages for a person, and waits until they close the last tab or the signal aborts. */
  async browse(urls: readonly string[], signal: AbortSignal | undefined): Promise<void> {
    for (const url of urls) {
      const page = await this.#context.newPage();
      // If the page fails to load, the person sees that in the tab.
      page.goto(url).catch(() => undefined);
    }
    while (this.#hasOpenTabs() && !signal?.aborted) await sleep(OPEN_TABS_POLL_MS);
  }

  async close(): Promise<void> {
    await this.#browser.close();
    await this.#closeProxies();
  }

  #hasOpenTabs(): boolean {
    return this.#browser.isConnected() && this.#context.pages().length > 0;
  }
}
