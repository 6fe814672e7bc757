// Loads a page in Chromium, so that what its scripts request and link to is captured too.
import type { RenderedPage } from "../../browser/render.js";
import { httpResponseOf, type RecordingClient } from "../../capture/client.js";
import { RecordingBrowser } from "../../capture/recording-browser.js";
import type { ProxyPolicy } from "../../capture/recording-proxy.js";
import type { RequestPolicy } from "../../capture/request-policy.js";
import { findReferencesInText } from "../../content/document.js";
import type { WarcWriter } from "../../write/writer.js";
import { type Fetcher, isRetryableStatus } from "../fetcher.js";
import type { CrawlOptions } from "../options.js";
import { type CrawlReason, describeReason, reasonForError } from "../reasons.js";
import type { RobotsCache } from "../robots.js";
import type { ScheduledTask } from "../scheduler.js";
import { HostThrottle } from "../throttle.js";
import type { ResponseInspector } from "./inspector.js";
import type { LoadedResponse, PageLoader, PageResult, Subrequest } from "./loader.js";
import { type BrowserTab, OpenTabs } from "./tabs.js";

const MAX_TABS = 4;
/** A browser would only download a URL with one of these extensions, so no tab is opened for it. */
const DOWNLOAD_EXTENSION =
  /\.(?:pdf|zip|[gx]z|tgz|tar|7z|rar|docx?|xlsx?|pptx?|od[tsp]|mp[34]|m4[av]|mov|webm|ogg|wav|jpe?g|png|gif|webp|exe|dmg|iso|deb|csv)$/i;

export interface BrowserLoaderSetup {
  readonly options: Pick<CrawlOptions, "userAgent" | "screenshot">;
  readonly client: RecordingClient;
  readonly writer: WarcWriter;
  readonly requestPolicy: RequestPolicy;
  readonly robots: RobotsCache | undefined;
  readonly inspector: ResponseInspector;
  /** It is given the browser's cookies, so that plain requests are part of the same session. */
  readonly fetcher: Fetcher;
  /** Loads assets, downloads, and the pages that the browser did not get whole. */
  readonly fallback: PageLoader;
  readonly signal: AbortSignal;
  /** Called with the requests that are in no page's result, because they came from no tab or their page failed. */
  readonly onStrayRequests: (requests: readonly Subrequest[]) => Promise<void>;
}

export class BrowserLoader implements PageLoader {
  readonly #setup: BrowserLoaderSetup;
  readonly #browser: RecordingBrowser;
  readonly #tabs: OpenTabs;

  private constructor(setup: BrowserLoaderSetup, browser: RecordingBrowser, tabs: OpenTabs) {
    this.#setup = setup;
    this.#browser = browser;
    this.#tabs = tabs;
  }

  static async launch(setup: BrowserLoaderSetup): Promise<BrowserLoader> {
    const tabs = new OpenTabs(MAX_TABS);
    const { userAgent } = setup.options;
    const browser = await RecordingBrowser.launch(setup.client, proxyPolicyOf(setup, tabs), { userAgent });
    return new BrowserLoader(setup, browser, tabs);
  }

  async load(task: ScheduledTask): Promise<PageResult> {
    const { fallback, signal, onStrayRequests } = this.#setup;
    if (task.kind === "asset" || DOWNLOAD_EXTENSION.test(new URL(task.url).pathname))
      return fallback.load(task);

    const tab = await this.#tabs.open(task.url);
    const page = await this.#render(task, tab).catch(() => undefined);
    const { pageResponse, subrequests } = this.#tabs.close(tab);
    await onStrayRequests(this.#tabs.takeStrayRequests());
    try {
      signal.throwIfAborted();
      if (pageResponse && !pageResponse.truncated && !isRetryableStatus(pageResponse.status))
        return this.#resultOf(pageResponse, subrequests, page);
      const { response } = await fallback.load(task);
      return { response, subrequests };
    } catch (error) {
      await onStrayRequests(subrequests);
      throw error;
    }
  }

  async close(): Promise<void> {
    await this.#browser.close();
    await this.#setup.onStrayRequests(this.#tabs.takeStrayRequests());
    await this.#setup.fallback.close();
  }

  async #render({ url, throttle }: ScheduledTask, tab: BrowserTab): Promise<RenderedPage | undefined> {
    const { options, signal } = this.#setup;
    await throttle.waitForTurn(signal);
    return this.#browser.renderPage(url, options.screenshot ?? false, (requested) =>
      tab.noteRequest(requested),
    );
  }

  #resultOf(response: LoadedResponse, subrequests: Subrequest[], page: RenderedPage | undefined): PageResult {
    // After a redirect the tab shows the target, which is rendered as a task of its own. Without an http(s) URL, it
    // shows the browser's error page.
    if (!page || response.redirectTarget || !/^https?:/.test(page.url)) return { response, subrequests };
    const rendered =
      response.status < 400
        ? { url: new URL(page.url), references: findReferencesInText(page.html, "html", page.url) }
        : undefined;
    if (!page.screenshot) return { response, subrequests, rendered };
    // The screenshot becomes the page's last record, so that a resumed crawl keeps both or neither.
    const written = this.#setup.writer.write({
      type: "resource",
      url: `urn:screenshot:${response.archivedUrl}`,
      contentType: "image/png",
      body: page.screenshot,
    });
    return { response: { ...response, written }, subrequests, rendered };
  }
}

/** Makes the browser's requests obey robots.txt and the address guard, and passes what becomes of each to `tabs`. */
function proxyPolicyOf(
  { robots, requestPolicy, fetcher, inspector }: BrowserLoaderSetup,
  tabs: OpenTabs,
): ProxyPolicy {
  // A page's subrequests are not delayed, so neither is the robots.txt that they wait for.
  const noDelay = new HostThrottle(Infinity, 0);
  async function robotsExclusionOf(url: URL): Promise<CrawlReason | undefined> {
    const rules = await robots?.rulesFor(url, noDelay);
    return rules?.exclusionOf(url);
  }
  return {
    async decide(url) {
      const reason = await robotsExclusionOf(url).catch(reasonForError);
      if (!reason) return requestPolicy.settingsFor(url);
      tabs.addRequest({ url, reason });
      return { refusal: describeReason(reason) };
    },
    async onExchange(url, exchange, method) {
      fetcher.storeCookies(await httpResponseOf(exchange), url);
      const response = await inspector.inspect(exchange, url);
      tabs.addRequest({ url, method, response });
    },
    onError: (url, error) => tabs.addRequest({ url, reason: reasonForError(error) }),
  };
}
