// A URL in a crawl's queue.

export type UrlState = "queued" | "captured" | "failed" | "skipped";

/** A seed was named by the user, a link leads to another page, and an asset is needed to show a page. */
export type UrlKind = "seed" | "link" | "asset";

/**
 * How a URL came to be queued.
 *
 * - `direct`: the user named it, or a document refers to it.
 * - `redirect`: another URL redirected to it.
 * - `requeue`: it was known as a link, and was then found as an asset or by a shorter path.
 * - `sitemap`: it is itself a sitemap.
 */
export type UrlSource = "direct" | "redirect" | "requeue" | "sitemap";

/** A response that redirected. */
export interface RedirectHop {
  readonly url: string;
  readonly setCookie: boolean;
}

/** How the crawl reached a URL. */
export interface UrlProvenance {
  readonly kind: UrlKind;
  readonly source: UrlSource;
  /** How many links lie between a seed and it. */
  readonly depth: number;
  /** How many assets lie between a page and it, counting itself. A font in a frame's stylesheet has 3. */
  readonly nesting: number;
  /** The redirects that led to it, in order. */
  readonly redirects: readonly RedirectHop[];
}

/** A URL to fetch. */
export interface CrawlTask extends UrlProvenance {
  /** Its position in the queue. A URL that is queued again gets a new id. */
  readonly id: number;
  readonly url: string;
}

/** The provenance of a URL that the user named, or that a document refers to. */
export function directProvenance(kind: UrlKind, depth = 0, nesting = 0): UrlProvenance {
  return { kind, source: "direct", depth, nesting, redirects: [] };
}

/** Whether a URL counts against the page limit. Redirects and second visits do not, so no page counts twice. */
export function countsAsPage({ kind, source }: UrlProvenance): boolean {
  return kind !== "asset" && source === "direct";
}
