// The one place that decides what a payload is.
import { KIB, toByteString } from "../message/bytes.js";
import type { MediaType } from "../message/media-type.js";

export type Language = "html" | "css" | "script";

export function isHtmlType(type: string | undefined): boolean {
  return /^(?:text\/html|application\/xhtml\+xml)$/i.test(type ?? "");
}

export function looksLikeHtml(bytes: Uint8Array): boolean {
  return /^(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|head|body|title|script|h1|div|table|a|p|!--)[\s>]/i.test(
    toByteString(bytes, KIB),
  );
}

/** As in a browser, the content decides only where no type is stated. */
export function isHtml(type: MediaType | undefined, bytes: Uint8Array): boolean {
  return type?.essence ? isHtmlType(type.essence) : looksLikeHtml(bytes);
}

/** `undefined` if a response of this type cannot refer to anything. Where the type is vague, the path decides. */
export function languageOf(type: MediaType | undefined, path: string): Language | undefined {
  const vague = !type || type.essence === "text/plain" || type.essence === "application/octet-stream";
  const kind = vague ? (/\.(css|m?js)$/i.exec(path)?.[1] ?? (type ? "" : "html")) : type.subtype;
  if (/^(?:html|xhtml\+xml|svg\+xml)$/.test(kind)) return "html";
  if (/^css$/i.test(kind)) return "css";
  return /(?:java|ecma)script|^m?js$/i.test(kind) ? "script" : undefined;
}
