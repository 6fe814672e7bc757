// Enters what a loader brought into the frontier.
//
// A URL leaves the queue only after its records are in the archive, and in the same transaction that queues what it
// refers to. So every committed state of the frontier describes a prefix of the archive, which resuming relies on.
import { type ClientOptions, isRequestedTruncation } from "../capture/options.js";
import type { Written } from "../write/files.js";
import { type Discovery, redirectFaultOf } from "./discovery.js";
import { isRetryableStatus } from "./fetcher.js";
import type { Frontier, UrlResult } from "./frontier/frontier.js";
import { type CrawlTask, directProvenance, type UrlProvenance } from "./frontier/task.js";
import type { AnsweredSubrequest, LoadedResponse, PageResult, Subrequest } from "./loaders/loader.js";

export class ResultRecorder {
  /** Once this is set, results are dropped and their URLs stay queued. */
  isStopped = false;
  readonly #frontier: Frontier;
  readonly #discovery: Discovery;
  readonly #options: ClientOptions;
  readonly #signal: AbortSignal;

  constructor(frontier: Frontier, discovery: Discovery, options: ClientOptions, signal: AbortSignal) {
    this.#frontier = frontier;
    this.#discovery = discovery;
    this.#options = options;
    this.#signal = signal;
  }

  /** Waits until a page's records are written, and then completes its task and queues what it refers to. */
  async recordPage({ id }: CrawlTask, { response, subrequests, rendered }: PageResult): Promise<void> {
    // The subrequests come first, so that the page's references do not queue what the browser has already fetched.
    const [written] = await Promise.all([response.written, this.recordSubrequests(subrequests)]);
    if (this.isStopped) return;
    // The task is read again, because a shorter path to its URL may have been found meanwhile.
    const task = this.#frontier.queuedTask(id);
    // A response that was cut off by stopping the crawl stays queued.
    if (!task || (this.#signal.aborted && response.truncated)) return;
    if (rendered) this.#discovery.addReferences(rendered.references, rendered.url, task);
    this.#recordResponse(new URL(task.url), task, response, written);
  }

  /** Waits until the requests' records are written, and then notes them as captured assets or as skipped URLs. */
  async recordSubrequests(subrequests: readonly Subrequest[]): Promise<void> {
    const assets = subrequests.filter((request) => "response" in request).filter(isWholeAsset);
    // If a write fails, so does that of the next page, which ends the crawl.
    const positions = await Promise.all(
      assets.map(({ response }) => response.written.catch(() => undefined)),
    );
    for (const [index, asset] of assets.entries()) {
      const written = positions[index];
      if (written) this.#recordAsset(asset, written);
    }
    for (const request of subrequests) {
      if ("reason" in request) this.#frontier.exclude(request.url, request.reason);
    }
  }

  #recordAsset({ url, response }: AnsweredSubrequest, written: Written): void {
    if (this.isStopped) return;
    const known = this.#frontier.find(url.href);
    // A seed or a link is loaded as a page when its turn comes.
    if (known && known.kind !== "asset") return;
    const provenance = directProvenance("asset");
    this.#frontier.enqueue(url, provenance);
    this.#recordResponse(url, provenance, response, written);
  }

  #recordResponse(url: URL, provenance: UrlProvenance, response: LoadedResponse, written: Written): void {
    const { bytes, references, redirectTarget, setsCookie } = response;
    const redirects = [...provenance.redirects, { url: url.href, setCookie: setsCookie }];
    const redirectFault = redirectTarget && redirectFaultOf(redirects, redirectTarget);
    if (redirectFault) {
      this.#frontier.complete(url.href, { state: "failed", reason: { code: redirectFault }, written, bytes });
      return;
    }
    this.#frontier.complete(url.href, { ...this.#classify(response), written, bytes });
    if (references) this.#discovery.addReferences(references, url, provenance);
    if (redirectTarget) this.#discovery.addRedirectTarget(redirectTarget, provenance, redirects);
  }

  /** A status such as 404 is an answer, and counts as captured. One that was retried in vain counts as failed. */
  #classify({ status, truncated }: LoadedResponse): UrlResult {
    const isBrokenOff = truncated !== undefined && !isRequestedTruncation(truncated, this.#options);
    const state = isBrokenOff || isRetryableStatus(status) ? "failed" : "captured";
    if (truncated) return { state, reason: { code: "truncated", detail: truncated } };
    if (status >= 400) return { state, reason: { code: "http-error", detail: String(status) } };
    return { state };
  }
}

/** Whether a subrequest got all that a task for its URL would get, so that the URL need not be fetched again. */
function isWholeAsset({ method, response }: AnsweredSubrequest): boolean {
  const { status, truncated, redirectTarget, references } = response;
  const isPartial = status === 206 || truncated !== undefined;
  // The links of a document count only when it is loaded as a task, which knows its depth.
  const hasLinks = references !== undefined && references.link.size > 0;
  return method === "GET" && !isPartial && !redirectTarget && !isRetryableStatus(status) && !hasLinks;
}
