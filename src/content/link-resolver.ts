// Resolves the many references of a page quickly. Parsing a URL costs more than finding it, and neighbouring pages
// repeat most of their links, so results are cached from one page to the next.
import { detachedString } from "../message/bytes.js";
import { MAX_URL_LENGTH, resolveReference } from "./references.js";

const MAX_SHARED_URLS = 50_000;
const MAX_SHARED_REFERENCE_LENGTH = 300;
/** A reference that may have no path of its own, so that its URL depends on more of the base than the folder. */
const DEPENDS_ON_WHOLE_BASE = /^(?:[\0- ?#]|$|https?:[^/])/i;

/** The URLs of references in the latest pages. It is valid for one encoding and one folder, which `key` names. */
let folderCache = { key: "", urls: new Map<string, string>() };

/** Resolves references against one page's base URL. */
export class LinkResolver {
  readonly #base: string;
  readonly #encoding: string;
  readonly #pageUrls = new Map<string, string>();
  readonly #folderUrls: Map<string, string>;

  constructor(base: string, encoding: string) {
    this.#base = base;
    this.#encoding = encoding;
    if (base.length > MAX_URL_LENGTH) {
      this.#folderUrls = this.#pageUrls;
      return;
    }
    const key = `${encoding} ${resolveReference(".", base)?.href ?? base}`;
    if (key !== folderCache.key || folderCache.urls.size > MAX_SHARED_URLS)
      folderCache = { key, urls: new Map() };
    this.#folderUrls = folderCache.urls;
  }

  /** The http(s) URL of a reference without its fragment, or the empty string if it has no such URL. */
  resolve(reference: string): string {
    // The "#" itself stays, because white space before it counts, and would be trimmed from the end of a reference.
    const hash = reference.indexOf("#");
    const key = hash < 0 ? reference : reference.slice(0, hash + 1);
    const isShared = key.length <= MAX_SHARED_REFERENCE_LENGTH && !DEPENDS_ON_WHOLE_BASE.test(key);
    const cache = isShared ? this.#folderUrls : this.#pageUrls;
    let url = cache.get(key);
    if (url === undefined) {
      url = resolveReference(key, this.#base, this.#encoding)?.href ?? "";
      cache.set(detachedString(key), url);
    }
    return url;
  }
}
