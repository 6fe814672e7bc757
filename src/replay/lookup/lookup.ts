// Chooses the capture that answers a request. Every front uses this, and docs/replay.md states its rules.
import { isWhollyKeyed, requestQuery, type KeyedRequest, withQuery } from "../../cdx/request-key.js";
import { Masker } from "../../http/masking.js";
import { FIELD_LABEL, MASKED_FIELD } from "../../http/masking/mask.js";
import { fromByteString, toByteString } from "../../message/bytes.js";
import { requestHash } from "../../cdx/request-key.js";
import { type Capture, keyOf, REVISIT } from "../../store/capture.js";
import type { CollectionView } from "../../store/view.js";
import { isSameUrl } from "../urls.js";
import { looseMatches, withoutQuery } from "./cache-busters.js";
import { maskedSpellings } from "./masked-requests.js";
import { isRedirectStatus, type Memento, openMemento } from "./memento.js";
import { byCloseness, nearestCaptures } from "./nearest.js";

export interface LookupQuery {
  readonly url: string;
  /** 14 digits. */
  readonly timestamp: string;
  /** The method and body of a request other than GET. */
  readonly submission?: KeyedRequest | undefined;
  /** What the response is for. A page, which is the default, is never matched loosely. */
  readonly kind?: "page" | "subresource" | "media" | undefined;
}

export interface LookupMatch extends Memento {
  /** `exact` for the URL itself, `key` for another spelling of it, and `loose` if cache-busters differ. */
  readonly matchedBy: "exact" | "key" | "loose";
}

/**
 * What would happen to a browser that followed a captured redirect.
 *
 * - `leaves`: it goes to a URL with another key, and stays away.
 * - `returns`: it goes to a URL with another key, and later redirects bring it back.
 * - `reaches-content`: it goes to another spelling of the URL, and from there to content or to another key.
 * - `loops`: it goes round between spellings of the URL.
 * - `dead-end`: it goes to a spelling of the URL that was not captured.
 */
type RedirectOutcome = "leaves" | "returns" | "reaches-content" | "loops" | "dead-end";

/** How many captures of other spellings are passed in the search for the exact URL. */
const MAX_OTHER_SPELLINGS = 5000;
/** How many records one search opens. */
const MAX_OPENED = 200;
/** How many redirects are followed to see whether they lead back. */
const MAX_REDIRECTS = 6;

/** Finds the capture to replay. It tries the key, then the key with secrets masked, and then a loose match. */
export async function lookUp(view: CollectionView, query: LookupQuery): Promise<LookupMatch | undefined> {
  const match = await new CaptureSearch(view, query).byKey();
  if (match) return match;

  // Secrets were masked when the page was captured, but the replayed page sends them unmasked.
  const masker = new Masker({ url: URL.canParse(query.url) ? new URL(query.url) : undefined });
  const maskedQuery = maskQuery(query, masker);
  const maskedSearch = new CaptureSearch(view, maskedQuery);
  const maskedMatch = masker.masked.size > 0 ? await maskedSearch.byKey() : undefined;
  if (maskedMatch) return { ...maskedMatch, matchedBy: "key" };

  return (await maskedSearch.loosely()) ?? lookUpByCapturedMasks(view, maskedQuery);
}

/** Finds a capture that has masks in places where no name shows that the request has a secret. */
async function lookUpByCapturedMasks(
  view: CollectionView,
  query: LookupQuery,
): Promise<LookupMatch | undefined> {
  for await (const { url, bodyQuery } of maskedSpellings(view, query.url, query.submission)) {
    const search = new CaptureSearch(view, { ...query, url }, bodyQuery);
    const match = (await search.byKey()) ?? (await search.loosely());
    if (!match) continue;
    // The word may be the site's own, as in `?style=masked`, and then it stands for nothing else.
    const { headers } = await view.record(match.capture);
    if (headers.contains(MASKED_FIELD, FIELD_LABEL))
      return match.matchedBy === "exact" ? { ...match, matchedBy: "key" } : match;
  }
  return undefined;
}

function maskQuery(query: LookupQuery, masker: Masker): LookupQuery {
  const url = masker.url(query.url);
  const { submission } = query;
  if (!submission) return { ...query, url };
  const body = fromByteString(masker.body(toByteString(submission.body), submission.type));
  return { ...query, url, submission: { ...submission, body } };
}

function pathAndQueryOf(url: string): string {
  return url.replace(/^[^/]*\/\/[^/?]*/, "");
}

/** A search among the captures for one request. */
class CaptureSearch {
  readonly #view: CollectionView;
  readonly #query: LookupQuery;
  readonly #key: string;
  /** The hash of the request's body. It is `undefined` for GET, as in a capture. */
  readonly #requestHash: string | undefined;
  /** Whether the key leaves out part of the request's body, so that only a capture with the same hash can answer. */
  readonly #needsSameBody: boolean;

  /** `maskedBodyQuery`, if it is given, goes into the key in place of the request's own body. */
  constructor(view: CollectionView, query: LookupQuery, maskedBodyQuery?: string) {
    const { url, submission } = query;
    this.#view = view;
    this.#query = query;
    const bodyQuery = submission && requestQuery(submission.method, submission.type, submission.body);
    this.#key = keyOf(withQuery(url, maskedBodyQuery ?? bodyQuery));
    this.#requestHash = submission && requestHash(submission.body);
    this.#needsSameBody = submission && bodyQuery ? !isWhollyKeyed(submission, bodyQuery) : false;
  }

  /** The best capture with the request's key. A redirect that leads back or nowhere is used only as a last resort. */
  async byKey(): Promise<LookupMatch | undefined> {
    const { url } = this.#query;
    let lastResort: LookupMatch | undefined;
    for await (const memento of this.#openUsable(this.#rankedFor(url))) {
      const isExact = this.#isExact(memento.capture, url);
      const match: LookupMatch = { ...memento, matchedBy: isExact ? "exact" : "key" };
      if (memento.location === undefined) return match;
      const outcome = await this.#redirectOutcome(memento.capture, memento.location);
      if (outcome === "leaves" || (isExact && outcome === "reaches-content")) return match;
      if (outcome === "returns" || (isExact && outcome === "dead-end")) lastResort ??= match;
    }
    return lastResort;
  }

  /** The closest capture whose key differs only in cache-busters. A page has none. */
  async loosely(): Promise<LookupMatch | undefined> {
    const { kind = "page", timestamp } = this.#query;
    if (kind === "page") return undefined;
    const candidates = await looseMatches(this.#view, this.#key, kind === "media", timestamp);
    for await (const memento of this.#openUsable(candidates.sort(byCloseness(timestamp)))) {
      // A redirect that only adds a cache-buster would lead back here.
      const leadsBack = memento.location && withoutQuery(keyOf(memento.location)) === withoutQuery(this.#key);
      if (!leadsBack) return { ...memento, matchedBy: "loose" };
    }
    return undefined;
  }

  #isExact(capture: Capture, url: string): boolean {
    return capture.requestHash === this.#requestHash && isSameUrl(capture.url, url);
  }

  /**
   * The key's captures, the best first. Those of the exact URL and request body come first, then those with the same
   * body, and within each group those with the same path. Closeness in time breaks ties.
   */
  async *#rankedFor(url: string): AsyncGenerator<Capture, void> {
    const others: Capture[] = [];
    for await (const capture of nearestCaptures(this.#view, this.#key, this.#query.timestamp)) {
      if (this.#isExact(capture, url)) yield capture;
      else others.push(capture);
      if (others.length >= MAX_OTHER_SPELLINGS) break;
    }
    const path = pathAndQueryOf(url);
    const bodyRank = (capture: Capture): number => (capture.requestHash === this.#requestHash ? 0 : 1);
    const pathRank = (capture: Capture): number => (pathAndQueryOf(capture.url) === path ? 0 : 1);
    yield* others.sort((a, b) => bodyRank(a) - bodyRank(b) || pathRank(a) - pathRank(b));
  }

  /** Opens the captures that have a body to send, in order. A 206 response comes after every whole one. */
  async *#openUsable(captures: AsyncIterable<Capture> | Iterable<Capture>): AsyncGenerator<Memento, void> {
    let firstPartial: Capture | undefined;
    let opened = 0;
    for await (const capture of captures) {
      const { status = 200 } = capture;
      if (this.#needsSameBody && capture.requestHash !== this.#requestHash) continue;
      if (status === 304 && capture.mime !== REVISIT) continue;
      if (status === 206) {
        firstPartial ??= capture;
        continue;
      }
      // A range of the file is better than an error response that ranks below it.
      if (firstPartial && status >= 400) continue;
      const memento = await openMemento(this.#view, capture);
      if (memento) yield memento;
      opened++;
      if (opened >= MAX_OPENED) break;
    }
    const partial = firstPartial && (await openMemento(this.#view, firstPartial));
    if (partial) yield partial;
  }

  /**
   * Spellings of a URL share a key, so a redirect from one to another could be served again and again. This follows
   * each step's own best capture, as a browser would, to see whether it ends.
   */
  async #redirectOutcome(redirect: Capture, firstTarget: string): Promise<RedirectOutcome> {
    if (keyOf(firstTarget) !== this.#key)
      return (await this.#leadsBackTo(redirect.url, firstTarget)) ? "returns" : "leaves";
    const visited = [redirect.url];
    let target = firstTarget;
    for (;;) {
      if (visited.some((url) => isSameUrl(url, target))) return "loops";
      visited.push(target);
      const { value: best } = await this.#openUsable(this.#rankedFor(target)).next();
      if (!best || !isSameUrl(best.capture.url, target)) return "dead-end";
      if (best.location === undefined || keyOf(best.location) !== this.#key) return "reaches-content";
      target = best.location;
    }
  }

  /**
   * Whether redirects lead from `firstTarget` back to `url`. A site does that to set a cookie, and then another capture
   * of the URL has the page. After a POST the browser comes back with a GET, which is a different request.
   */
  async #leadsBackTo(url: string, firstTarget: string): Promise<boolean> {
    if (this.#query.submission) return false;
    let target: string | undefined = firstTarget;
    for (let redirects = 0; target !== undefined && redirects < MAX_REDIRECTS; redirects++) {
      if (isSameUrl(target, url)) return true;
      target = await this.#redirectTargetOf(target);
    }
    return false;
  }

  /** Where the best capture of a URL redirects to, if it is a redirect. */
  async #redirectTargetOf(url: string): Promise<string | undefined> {
    const search = new CaptureSearch(this.#view, { url, timestamp: this.#query.timestamp });
    const { value: best } = await search.#rankedFor(url).next();
    if (!best || (best.status !== undefined && !isRedirectStatus(best.status))) return undefined;
    const memento = await openMemento(this.#view, best).catch(() => undefined);
    return memento?.location;
  }
}
