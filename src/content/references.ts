import { percentEncodeAfterEncoding } from "@exodus/bytes/whatwg.js";
import { isAscii } from "../message/bytes.js";

/** A `link` leads to another page. An `asset` is something that the page needs. */
export type ReferenceKind = "link" | "asset";

/** Told of each URL in a document, as it is written there. */
export type OnReference = (reference: string, kind: ReferenceKind) => void;

/** The http(s) URL that a reference stands for, without its fragment. A query is in the document's own encoding. */
export function resolveReference(reference: string, base: string, encoding = "UTF-8"): URL | undefined {
  let text = reference;
  if (!isAscii(text) && !/^(?:utf-|replacement)/i.test(encoding)) {
    text = text.replace(/(?<=^[^?#]*\?)[^#]*/, (query) =>
      percentEncodeAfterEncoding(encoding, query, " \"#'<>"),
    );
  }
  try {
    const url = new URL(text, base);
    if (url.protocol !== "http:" && url.protocol !== "https:") return undefined;
    if (url.href.includes("#")) url.hash = "";
    return url;
  } catch {
    return undefined;
  }
}

/** The host of an http(s) URL in its standard form, without a port or a final dot. */
export function hostIn(href: string): string {
  return /^https?:\/\/(?:[^/@]*@)?(\[[^\]]*\]|[^/:]*?)\.?[/:]/.exec(href)![1]!;
}
