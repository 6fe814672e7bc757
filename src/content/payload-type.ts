// The one place that decides what a payload is.
import { KIB, toByteString } from "../message/bytes.js";
import { htmlSyntaxOf } from "../message/html-type.js";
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
  const htmlSyntax = htmlSyntaxOf(parsed);
  if (htmlSyntax) return htmlSyntax;
  const { essence, subtype } = parsed;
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

/** Whether a media type is HTML or XHTML. */
export function isHtmlType(type: MediaType | string | undefined): boolean {
  const kind = payloadKind(type);
  return kind === "html" || kind === "xhtml";
}

/** Whether a media type is any kind of XML, XHTML and SVG included. */
export function isXmlType(type: MediaType | undefined): boolean {
  const kind = payloadKind(type);
  return kind === "xml" || kind === "xhtml" || kind === "svg" || kind === "dash";
}

/** Whether a media type is a text format. */
export function isTextType(type: MediaType | undefined): boolean {
  const kind = payloadKind(type);
  // Scripts in languages that browsers do not run, such as application/x-shellscript, are text too.
  if (kind === "other") return type!.subtype.endsWith("script");
  return kind !== "unstated" && kind !== "octet-stream";
}

const HTML_START =
  /^(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|head|body|meta|title|script|h1|div|table|a|p|!--)[\s>]/i;
const SVG_START = /^\s*(?:<[?!][^>]*>\s*)*<svg[\s>]/;

/** Whether content starts with a common HTML tag, after any byte order mark and XML declaration. */
export function looksLikeHtml(bytes: Uint8Array): boolean {
  return HTML_START.test(toByteString(bytes, KIB));
}

/** Whether content starts with `<svg>`, after any declarations and comments. */
export function looksLikeSvg(bytes: Uint8Array): boolean {
  return SVG_START.test(toByteString(bytes, KIB));
}

/** Whether a payload is an HTML page. As in a browser, the content decides only if no type is stated. */
export function isHtml(type: MediaType | undefined, bytes: Uint8Array): boolean {
  return payloadKind(type) === "unstated" ? looksLikeHtml(bytes) : isHtmlType(type);
}

/** The languages in which a document can refer to other URLs. `html` covers XHTML and SVG too. */
export type SourceLanguage = "html" | "css" | "script";

function languageByExtension(path: string): SourceLanguage | undefined {
  if (/\.css$/i.test(path)) return "css";
  return /\.m?js$/i.test(path) ? "script" : undefined;
}

/**
 * The language in which to search a response for references, or `undefined` if it can have none. If the type is missing
 * or says little, the extension of the URL's path decides.
 */
export function sourceLanguageOf(type: MediaType | undefined, path: string): SourceLanguage | undefined {
  const kind = payloadKind(type);
  switch (kind) {
    case "html":
    case "xhtml":
    case "svg":
      return "html";
    case "css":
    case "script":
      return kind;
    case "plain-text":
    case "octet-stream":
      return languageByExtension(path);
    case "unstated":
      return languageByExtension(path) ?? "html";
    default:
      return undefined;
  }
}
