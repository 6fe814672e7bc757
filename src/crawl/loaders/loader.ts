// The interface through which a crawl loads a URL, whether over plain HTTP or in a browser.
import type { Truncation } from "../../capture/transfer.js";
import type { References } from "../../content/document.js";
import type { Written } from "../../write/files.js";
import type { CrawlReason } from "../reasons.js";
import type { ScheduledTask } from "../scheduler.js";

/** What a crawl needs to know of a response, once its body has been freed. */
export interface LoadedResponse {
  readonly status: number;
  /** The response's size in bytes, including its headers. */
  readonly bytes: number;
  readonly truncated: Truncation | undefined;
  readonly redirectTarget: URL | undefined;
  readonly setsCookie: boolean;
  /** What it refers to, if it is a page, a stylesheet or a script. */
  readonly references: References | undefined;
  /** The URL under which it is archived, with any secrets masked. */
  readonly archivedUrl: string;
  /** Resolves with the position of its last record, once that is in the file. */
  readonly written: Promise<Written>;
}

/** A request of the browser's that got a response. */
export interface AnsweredSubrequest {
  readonly url: URL;
  readonly method: string;
  readonly response: LoadedResponse;
}

/** A request of the browser's that was refused, or got no response. */
export interface UnansweredSubrequest {
  readonly url: URL;
  readonly reason: CrawlReason;
}

export type Subrequest = AnsweredSubrequest | UnansweredSubrequest;

/** Everything that loading one URL brought. */
export interface PageResult {
  /** The response for the task's own URL. A redirect is not followed: its target becomes a task of its own. */
  readonly response: LoadedResponse;
  /** The other requests that the page made while it loaded. */
  readonly subrequests: readonly Subrequest[];
  /** The page's URL and references after its scripts have run, if it was rendered. */
  readonly rendered?: { readonly url: URL; readonly references: References } | undefined;
}

/** Loads URLs and archives their traffic. A loader never reads or changes the frontier. */
export interface PageLoader {
  /** Loads a task's URL when its host's throttle allows. It rejects if that URL got no response. */
  load(task: ScheduledTask): Promise<PageResult>;
  close(): Promise<void>;
}
