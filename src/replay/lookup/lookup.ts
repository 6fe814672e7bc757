import { type Capture, keyOf } from "../../store/capture.js";
import { requestHash } from "../../store/capture-job.js";
import type { Collection } from "../../store/collection.js";
import { isWhollyKeyed, requestQuery, type Sent, withQuery } from "../../cdx/request-key.js";
import { Masker } from "../../http/masking.js";
import { fromByteString, toByteString } from "../../message/bytes.js";
import { parseUrl } from "../rewrite/addresses.js";
import { lookAlikes } from "./cache-busters.js";
import { type Memento, openMemento } from "./memento.js";
import { byCloseness, nearest } from "./nearest.js";

export interface Wanted {
  readonly url: string;
  /** 14 digits. */
  readonly timestamp: string;
  /** Absent for GET. */
  readonly sent?: Sent | undefined;
  /** Only a page's parts are matched loosely. */
  readonly kind?: "page" | "part" | "media" | undefined;
}

export interface Match extends Memento {
  /** `exact` for the URL itself, `key` for another spelling of it, and `loose` if cache-busters differ. */
  readonly how: "exact" | "key" | "loose";
}

/** How many of a key's captures are looked through for the exact URL, and how many records are opened. */
const MAX_CONSIDERED = 5000;
const MAX_OPENED = 200;
const MAX_HOPS = 6;

export function sameUrl(a: string, b: string): boolean {
  const plain = (url: string): string | undefined => parseUrl(url)?.href.split("#", 1)[0];
  return a === b || (plain(a) ?? a) === (plain(b) ?? b);
}

/** The one look-up behind every way to replay. docs/replay.md states its rules. */
export async function lookUp(collection: Collection, wanted: Wanted): Promise<Match | undefined> {
  const found = await new Search(collection, wanted).byKey();
  if (found) return found;
  // Capturing masks secrets, but the page that is replayed sends them as they are.
  const masker = new Masker();
  const { url, sent, kind = "page" } = wanted;
  const masked = {
    ...wanted,
    url: masker.url(url),
    sent: sent && { ...sent, body: fromByteString(masker.body(toByteString(sent.body), sent.type)) },
  };
  const search = new Search(collection, masked);
  return (
    (masker.masked.size > 0 ? await search.byKey() : undefined) ??
    (kind === "page" ? undefined : search.loosely())
  );
}

class Search {
  readonly #collection: Collection;
  readonly #wanted: Wanted;
  readonly #key: string;
  readonly #hash: string | undefined;
  /** Whether a capture with the same key but another body answers the request too. */
  readonly #keyIsEnough: boolean;

  constructor(collection: Collection, wanted: Wanted) {
    const { url, sent } = wanted;
    this.#collection = collection;
    this.#wanted = wanted;
    const query = sent && requestQuery(sent.method, sent.type, sent.body);
    this.#key = keyOf(withQuery(url, query));
    this.#keyIsEnough = !sent || !query || isWhollyKeyed(sent, query);
    this.#hash = sent && requestHash(sent.body);
  }

  async byKey(): Promise<Match | undefined> {
    const { url } = this.#wanted;
    let deadEnd: Match | undefined;
    for await (const memento of this.#opened(this.#ranked(url))) {
      const how =
        memento.capture.requestHash === this.#hash && sameUrl(memento.capture.url, url) ? "exact" : "key";
      const outcome = memento.location === undefined ? "stays" : await this.#follow(memento);
      if (outcome === "stays" || (outcome === "arrives" && how === "exact")) return { ...memento, how };
      if (outcome === "returns" || (outcome === "dead-end" && how === "exact"))
        deadEnd ??= { ...memento, how };
    }
    return deadEnd;
  }

  async loosely(): Promise<Match | undefined> {
    const alike = await lookAlikes(this.#collection, this.#key, this.#wanted.kind === "media");
    for await (const memento of this.#opened(alike.sort(byCloseness(this.#wanted.timestamp)))) {
      // A redirect that only adds a cache-buster would come back here.
      const path = (key: string): string => key.split("?", 1)[0]!;
      if (!memento.location || path(keyOf(memento.location)) !== path(this.#key))
        return { ...memento, how: "loose" };
    }
    return undefined;
  }

  /** The key's captures by closeness: those of the exact URL and request body, and then the others. */
  async *#ranked(url: string): AsyncGenerator<Capture, void> {
    const others: Capture[] = [];
    for await (const capture of nearest(this.#collection, this.#key, this.#wanted.timestamp)) {
      if (capture.requestHash === this.#hash && sameUrl(capture.url, url)) yield capture;
      else if (others.push(capture) >= MAX_CONSIDERED) break;
    }
    const pathOf = (text: string): string => text.replace(/^[^/]*\/\/[^/?]*/, "");
    const rank = (capture: Capture): number =>
      (capture.requestHash === this.#hash ? 0 : 2) + (pathOf(capture.url) === pathOf(url) ? 0 : 1);
    yield* others.sort((a, b) => rank(a) - rank(b));
  }

  /** Those that have a body to give. One that is only a range of its file comes after any whole one. */
  async *#opened(captures: AsyncIterable<Capture> | Iterable<Capture>): AsyncGenerator<Memento, void> {
    let [partial, opened]: [Capture | undefined, number] = [undefined, 0];
    for await (const capture of captures) {
      if (!this.#keyIsEnough && capture.requestHash !== this.#hash) continue;
      if (capture.status === 206) partial ??= capture;
      if (capture.status === 206 || (capture.status === 304 && capture.mime !== "warc/revisit")) continue;
      // Beside a range, a failed attempt is not the better capture.
      if (partial && (capture.status ?? 200) >= 400) continue;
      const memento = await openMemento(this.#collection, capture);
      if (memento) yield memento;
      if (++opened >= MAX_OPENED) break;
    }
    const memento = partial && (await openMemento(this.#collection, partial));
    if (memento) yield memento;
  }

  /**
   * What becomes of a browser that is given this capture. Spellings of a URL share a key, so a redirect between them is
   * served only if each step's own best capture leads on to content, with no URL met twice.
   */
  async #follow(start: Memento): Promise<"stays" | "returns" | "arrives" | "loops" | "dead-end"> {
    if (keyOf(start.location!) !== this.#key) return (await this.#comesBack(start)) ? "returns" : "stays";
    const visited = [start.capture.url];
    for (let { location } = start; ;) {
      if (location === undefined || keyOf(location) !== this.#key) return "arrives";
      const target = location;
      if (visited.some((url) => sameUrl(url, target))) return "loops";
      visited.push(target);
      const next = (await this.#opened(this.#ranked(target)).next()).value;
      if (!next || !sameUrl(next.capture.url, target)) return "dead-end";
      ({ location } = next);
    }
  }

  /** Whether a redirect leads by other pages to where it began, as one does that sets a cookie. Another capture has the page. */
  async #comesBack({ capture, location: first }: Memento): Promise<boolean> {
    let location = this.#wanted.sent ? undefined : first;
    for (let hops = 0; location !== undefined && hops < MAX_HOPS; hops++) {
      if (sameUrl(location, capture.url)) return true;
      const next = new Search(this.#collection, { url: location, timestamp: this.#wanted.timestamp });
      const best = (await next.#ranked(location).next()).value;
      const mayRedirect = best && (best.status ?? 300) >= 300 && (best.status ?? 300) < 400;
      location = mayRedirect
        ? (await openMemento(this.#collection, best).catch(() => undefined))?.location
        : undefined;
    }
    return false;
  }
}
