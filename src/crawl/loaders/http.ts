// Loads a URL with one plain GET request.
import type { Fetcher } from "../fetcher.js";
import type { ScheduledTask } from "../scheduler.js";
import type { ResponseInspector } from "./inspector.js";
import type { PageLoader, PageResult } from "./loader.js";

/** It makes no subrequests: the assets that a response refers to become tasks of their own. */
export class HttpLoader implements PageLoader {
  readonly #fetcher: Fetcher;
  readonly #inspector: ResponseInspector;

  constructor(fetcher: Fetcher, inspector: ResponseInspector) {
    this.#fetcher = fetcher;
    this.#inspector = inspector;
  }

  async load(task: ScheduledTask): Promise<PageResult> {
    const url = new URL(task.url);
    const exchange = await this.#fetcher.get(url, task.throttle);
    try {
      return { response: await this.#inspector.inspect(exchange, url), subrequests: [] };
    } finally {
      exchange.release();
    }
  }

  /** There is nothing to close, since the connections belong to the crawl's client. */
  async close(): Promise<void> {}
}
