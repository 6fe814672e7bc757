// Turns the references in a document into URLs.
import { percentEncodeAfterEncoding } from "@exodus/bytes/whatwg.js";
import { isAscii, KIB } from "../message/bytes.js";

/** The longest URL that tables, graphs and URL maps accept. */
export const MAX_URL_LENGTH: number = 64 * KIB;

/** A `link` leads to another page. An `asset` is something that the page needs. */
export type ReferenceKind = "link" | "asset";

/** Called with each URL in a document, as it is written there. */
export type OnReference = (reference: string, kind: ReferenceKind) => void;

const QUERY = /(?<=^[^?#]*\?)[^#]*/;
/** The printable characters in the URL Standard's special-query percent-encode set. */
const ESCAPED_IN_QUERY = " \"#'<>";

/**
 * Resolves a reference to an http(s) URL without a fragment, or to `undefined` if it is anything else. As in a browser,
 * the query is encoded in the document's own encoding.
 */
export function resolveReference(reference: string, base: string, encoding = "UTF-8"): URL | undefined {
  let text = reference;
  if (!isAscii(text) && !/^(?:utf-|replacement)/i.test(encoding))
    text = text.replace(QUERY, (query) => percentEncodeAfterEncoding(encoding, query, ESCAPED_IN_QUERY));
  try {
    const url = new URL(text, base);
    if (url.protocol !== "http:" && url.protocol !== "https:") return undefined;
    if (url.href.includes("#")) url.hash = "";
    return url;
  } catch {
    return undefined;
  }
}

/** An absolute http(s) URL as a browser would spell it, without a fragment. Anything else gives `undefined`. */
export function normalizedUrl(url: string): string | undefined {
  return resolveReference(url, "about:blank")?.href;
}

/** The host of a normalized http(s) URL, without a port or a final dot. This is faster than parsing the URL. */
export function hostIn(href: string): string {
  return /^https?:\/\/(?:[^/@]*@)?(\[[^\]]*\]|[^/:]*?)\.?[/:]/.exec(href)![1]!;
}
