import { setTimeout as sleep } from "node:timers/promises";
import type { Browser, BrowserContext } from "playwright-core";
import { launchChromium, NO_BYPASS } from "../browser/chromium.js";
import { render, type Rendered } from "../browser/render.js";
import { Authority } from "../net/authority.js";
import { ProxyServer, refuse } from "../net/proxy-server.js";
import type { RecordingClient } from "./client.js";
import { type ProxyPolicy, RecordingProxy } from "./recorder.js";

export interface BrowserOptions {
  readonly headed?: boolean | undefined;
  readonly userAgent?: string | undefined;
}

/** How long a request waits for word that a page made it. */
const ANNOUNCEMENT_MS = 3000;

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
      browser = await launchChromium(`http://127.0.0.1:${await refusing.listen(0)}`, authority, headed);
      const proxy = { server: await recording.listen(0), bypass: NO_BYPASS };
      const context = await browser.newContext({
        proxy,
        acceptDownloads: false,
        ...(headed && { viewport: null }),
        ...(userAgent && { userAgent }),
      });
      context.on("request", (request) => note(request.url()));
      context.on("page", (page) => page.on("websocket", (socket) => note(socket.url())));
      return new RecordingBrowser(browser, context, stopProxies);
    } catch (error) {
      await browser?.close();
      await stopProxies();
      throw error;
    }
  }

  render(url: string, screenshot: boolean): Promise<Rendered | undefined> {
    return render(this.#context, url, screenshot);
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
