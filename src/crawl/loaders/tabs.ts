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
    const requests = this.#takeRequestsOf(tab);
    this.#tabs.delete(tab);
    this.#waiters.shift()?.();
    const pageRequest = requests.findLast((request) => tab.isPageRequest(request));
    return {
      pageResponse: pageRequest && "response" in pageRequest ? pageRequest.response : undefined,
      subrequests: requests.filter((request) => !tab.isPageRequest(request)),
    };
  }

  /** Returns the requests that came from no open tab: those of a service worker, or those that outlived their tab. */
  takeStrayRequests(): Subrequest[] {
    return this.#takeRequestsOf(undefined);
  }

  #takeRequestsOf(tab: BrowserTab | undefined): Subrequest[] {
    const taken: Subrequest[] = [];
    const left: Subrequest[] = [];
    for (const request of this.#requests) {
      if (this.#tabOf(request) === tab) taken.push(request);
      else left.push(request);
    }
    this.#requests = left;
    return taken;
  }

  /** A page's own response goes to its tab, even if another tab has that URL in a frame. */
  #tabOf(request: Subrequest): BrowserTab | undefined {
    const tabs = [...this.#tabs];
    return tabs.find((tab) => tab.isPageRequest(request)) ?? tabs.find((tab) => tab.hasRequested(request));
  }
}
