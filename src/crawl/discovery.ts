// Queues or excludes the URLs that a crawl comes across.
import { MAX_REDIRECTS } from "../capture/redirects.js";
import { takeCredentials } from "../capture/request.js";
import type { References } from "../content/document.js";
import { type ReferenceKind, resolveReference } from "../content/references.js";
import { detachedString } from "../message/bytes.js";
import type { Frontier } from "./frontier/frontier.js";
import { directProvenance, type RedirectHop, type UrlProvenance } from "./frontier/task.js";
import type { CrawlReasonCode } from "./reasons.js";
import type { CrawlScope } from "./scope.js";
import { MAX_ASSET_NESTING, trapIn } from "./traps.js";

const MAX_CACHED_REFERENCES = 100_000;
const MAX_CACHED_REFERENCE_LENGTH = 500;
/** Matches a reference with no path, such as `?page=2`. It resolves differently on each page of a folder. */
const PATHLESS_REFERENCE = /^(?:\w+:)?\s*(?:\?|$)/;
const FILE_NAME_AND_QUERY = /[^/]*(?:\?.*)?$/;

/** Why a chain of redirects must not be followed to `target`. One return to a URL is allowed if a cookie was set. */
export function redirectFaultOf(redirects: readonly RedirectHop[], target: URL): CrawlReasonCode | undefined {
  const earlierVisits = redirects.filter(({ url }) => url === target.href).length;
  const allowedVisits = redirects.some(({ setCookie }) => setCookie) ? 1 : 0;
  if (earlierVisits > allowedVisits) return "redirect-loop";
  if (redirects.length > MAX_REDIRECTS) return "too-many-redirects";
  return undefined;
}

export class Discovery {
  readonly #frontier: Frontier;
  readonly #scope: CrawlScope;
  /**
   * For each folder, the references that were seen in it, with the smallest depth of each. Pages in one folder share
   * most of their references, so each is resolved once, and again only if it turns up at a smaller depth.
   */
  readonly #seenByFolder = new Map<string, Map<string, number>>();
  #seenCount = 0;

  constructor(frontier: Frontier, scope: CrawlScope) {
    this.#frontier = frontier;
    this.#scope = scope;
  }

  /** Adds what a document refers to. Its links count only if it is a seed or in scope, unlike a third party's frame. */
  addReferences(references: References, documentUrl: URL, { kind, depth, nesting }: UrlProvenance): void {
    this.#addAll(references, "asset", depth, nesting + 1);
    if (this.#scope.followsLinks && (kind === "seed" || this.#scope.includesHostOf(documentUrl)))
      this.#addAll(references, "link", depth + 1, 0);
  }

  /** Adds the target of a redirect. It takes the kind and depth of the URL that redirected. */
  addRedirectTarget(
    target: URL,
    { kind, depth, nesting }: UrlProvenance,
    redirects: readonly RedirectHop[],
  ): void {
    const isReturnVisit = redirects.some(({ url }) => url === target.href);
    this.#add(target, { kind, source: "redirect", depth, nesting, redirects }, isReturnVisit);
  }

  #addAll(references: References, kind: ReferenceKind, depth: number, nesting: number): void {
    const provenance = directProvenance(kind, depth, nesting);
    const seenDepths = this.#seenInFolderOf(references, kind);
    for (const reference of references[kind]) {
      const seenDepth = seenDepths.get(reference);
      if (seenDepth !== undefined && seenDepth <= depth) continue;
      if (isCacheable(reference) && nesting <= MAX_ASSET_NESTING) {
        // The key is a copy, since a slice of the document's text would keep all of that in memory.
        seenDepths.set(detachedString(reference), depth);
        this.#seenCount++;
      }
      const url = resolveReference(reference, references.base, references.encoding);
      if (!url) continue;
      takeCredentials(url); // A page's credentials are not the user's, so they are dropped.
      this.#add(url, provenance, false);
    }
  }

  #seenInFolderOf({ base, encoding }: References, kind: ReferenceKind): Map<string, number> {
    if (this.#seenCount > MAX_CACHED_REFERENCES) {
      this.#seenByFolder.clear();
      this.#seenCount = 0;
    }
    const key = `${kind} ${encoding} ${base.replace(FILE_NAME_AND_QUERY, "")}`;
    const seenDepths = this.#seenByFolder.get(key) ?? new Map<string, number>();
    this.#seenByFolder.set(key, seenDepths);
    return seenDepths;
  }

  #add(url: URL, provenance: UrlProvenance, evenIfKnown: boolean): void {
    const exclusion = this.#exclusionOf(url, provenance);
    if (exclusion) {
      this.#frontier.exclude(url, { code: exclusion });
    } else if (this.#scope.hasDepthOrPageLimit && this.#escapesLimit(url, provenance)) {
      const source = provenance.source === "direct" ? "requeue" : provenance.source;
      this.#frontier.requeue(url, { ...provenance, source });
    } else if (evenIfKnown) {
      this.#frontier.requeue(url, provenance);
    } else {
      this.#frontier.enqueue(url, provenance);
    }
  }

  #exclusionOf(url: URL, { kind, depth, nesting }: UrlProvenance): CrawlReasonCode | undefined {
    const outOfScope = kind === "link" ? this.#scope.exclusionOf(url, depth) : undefined;
    if (outOfScope) return outOfScope;
    if (nesting > MAX_ASSET_NESTING) return "nesting-too-deep";
    return kind === "seed" ? undefined : trapIn(url);
  }

  /**
   * Whether a URL that is known as a link has to be queued again to get past a limit. As an asset, it is exempt from
   * the page limit. Found by a shorter path, it brings its own links within the depth limit.
   */
  #escapesLimit(url: URL, { kind, depth }: UrlProvenance): boolean {
    const known = this.#frontier.find(url.href);
    if (known?.kind !== "link") return false;
    if (known.state === "captured") return kind === "link" && depth < known.depth;
    return kind === "asset" && known.state !== "failed";
  }
}

function isCacheable(reference: string): boolean {
  return reference.length < MAX_CACHED_REFERENCE_LENGTH && !PATHLESS_REFERENCE.test(reference);
}
