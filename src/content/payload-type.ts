// The one place that decides what a payload is.
import { KIB, toByteString } from "../message/bytes.js";
import { MediaType } from "../message/media-type.js";

/** What a payload is, according to its stated media type. */
export type PayloadKind =
  | "html"
  | "xhtml"
  | "svg"
  | "css"
  | "script"
  | "json"
  /** An HTTP Live Streaming playlist. */
  | "hls"
  /** An MPEG-DASH manifest. */
  | "dash"
  /** Any XML other than XHTML, SVG and DASH. */
  | "xml"
  /** `text/plain`. */
  | "plain-text"
  /** Any other `text/` type, such as CSV. */
  | "other-text"
  /** `application/octet-stream`, which servers send when they do not know the type. */
  | "octet-stream"
  /** Any other type, such as an image or a PDF. */
  | "other"
  /** No type is stated. */
  | "unstated";

/**
 * Classifies a media type, which is either parsed or the text of a `Content-Type`. The subtype decides where it can,
 * because servers put the same subtype under several types, as in `text/javascript` and `application/javascript`.
 */
export function payloadKind(type: MediaType | string | undefined): PayloadKind {
  const parsed = typeof type === "string" ? MediaType.parse(type) : type;
  if (!parsed?.essence) return "unstated";
  const { essence, subtype } = parsed;
  if (subtype === "html") return "html";
  if (subtype === "xhtml+xml") return "xhtml";
  if (subtype === "svg+xml") return "svg";
  if (subtype === "dash+xml") return "dash";
  if (subtype === "css") return "css";
  if (subtype.endsWith("mpegurl")) return "hls";
  if (subtype.includes("json")) return "json";
  if (/(?:java|ecma)script|^m?js$|^jscript$/.test(subtype)) return "script";
  if (subtype.endsWith("xml")) return "xml";
  if (essence === "text/plain") return "plain-text";
  if (essence === "application/octet-stream") return "octet-stream";
  return parsed.type === "text" ? "other-text" : "other";
}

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
