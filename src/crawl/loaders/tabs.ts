// Works out which of the browser's open tabs each request came from.
//
// All tabs share one proxy, as they share cookies and a cache, and nothing in a request names its tab. But the browser
// reports the URLs that each tab requests. A report can come later than the response, so the two are matched only when
// a tab closes.
import { withoutFragment } from "../../capture/request.js";
import type { LoadedResponse, Subrequest } from "./loader.js";

/** One page that is open in the browser. */
export class BrowserTab {
  readonly #pageUrl: string;
  readonly #requestedUrls = new Set<string>();

  constructor(pageUrl: string) {
    this.#pageUrl = pageUrl;
  }

  /** Notes a URL that the browser says this tab has requested. The proxy sees a WebSocket's URL as an http(s) one. */
  noteRequest(url: string): void {
    if (/^(?:http|ws)s?:/.test(url)) this.#requestedUrls.add(withoutFragment(url).replace(/^ws/, "http"));
  }

  /** Whether a request is the one for the page itself. */
  isPageRequest(request: Subrequest): boolean {
    return "response" in request && request.method === "GET" && request.url.href === this.#pageUrl;
  }

  hasRequested({ url }: Subrequest): boolean {
    return this.#requestedUrls.has(url.href);
  }
}

/** The traffic of a tab that has closed. */
export interface TabTraffic {
  /** The last response for the page's own URL. */
  readonly pageResponse: LoadedResponse | undefined;
  readonly subrequests: Subrequest[];
}

/** The open tabs, and the finished requests that no tab has taken yet. */
export class OpenTabs {
  readonly #maxTabs: number;
  readonly #tabs = new Set<BrowserTab>();
  /** Wakes each caller that is waiting to open a tab. */
  readonly #waiters: (() => void)[] = [];
  #requests: Subrequest[] = [];

  constructor(maxTabs: number) {
    this.#maxTabs = maxTabs;
  }

  /** Adds a tab, as soon as there is room for it. */
  async open(pageUrl: string): Promise<BrowserTab> {
    while (this.#tabs.size >= this.#maxTabs)
      await new Promise<void>((resolve) => this.#waiters.push(resolve));
    const tab = new BrowserTab(pageUrl);
    this.#tabs.add(tab);
    return tab;
  }

  /** Adds a request that the proxy has finished with. */
  addRequest(request: Subrequest): void {
    this.#requests.push(request);
  }

  /** Removes a tab, and returns the requests that came from it. */
  close(tab: BrowserTab): TabTraffic {
    this.#tabs.delete(tab);
    this.#waiters.shift()?.();
    const pageRequests = this.#take((request) => tab.isPageRequest(request));
    // The response for another open page is left for its tab, even if this tab has that URL in a frame.
    const otherTabs = [...this.#tabs];
    const subrequests = this.#take(
      (request) => tab.hasRequested(request) && !otherTabs.some((other) => other.isPageRequest(request)),
    );
    const pageResponse = pageRequests.findLast((request) => "response" in request)?.response;
    return { pageResponse, subrequests };
  }

  /** Returns the requests that came from no open tab: those of a service worker, or those that outlived their tab. */
  takeStrayRequests(): Subrequest[] {
    const tabs = [...this.#tabs];
    return this.#take(
      (request) => !tabs.some((tab) => tab.isPageRequest(request) || tab.hasRequested(request)),
    );
  }

  #take(isWanted: (request: Subrequest) => boolean): Subrequest[] {
    const taken = this.#requests.filter(isWanted);
    this.#requests = this.#requests.filter((request) => !isWanted(request));
    return taken;
  }
}
