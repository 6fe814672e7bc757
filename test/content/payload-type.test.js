import { expect, test } from "vitest";
import { detectType } from "../../src/content/detected-type.js";
import { isHtml, isHtmlType, sourceLanguageOf, payloadKind } from "../../src/content/payload-type.js";
import { encodingOf } from "../../src/message/charset.js";
import { MediaType } from "../../src/message/media-type.js";

const HTML = "<!DOCTYPE html><meta charset=koi8-r><p>Hello";
const GIF = Buffer.from("R0lGODlhAwACAIAAAAAAAP///yH5BAEAAAAALAAAAAADAAIAAAICjF8AOw==", "base64");

/**
 * Every question about what a payload is, in one table. A case has the path `/x` and a body of plain words unless it
 * says otherwise. It is not a page and has no language unless it says so, and its detected type is its stated one.
 */
// prettier-ignore
const CASES = [
  { type: "text/html", kind: "html", isPage: true, language: "html" },
  { type: "Text/HTML; charset=utf-8", kind: "html", isPage: true, language: "html", detected: "text/html" },
  { type: "application/html", kind: "html", isPage: true, language: "html" },
  { type: "text/html", path: "/x.css", kind: "html", isPage: true, language: "html" },
  { type: "text/html", body: GIF, kind: "html", isPage: true, language: "html", detected: "image/gif" },
  { type: "text/html", body: "%PDF-1.4\n", kind: "html", isPage: true, language: "html", detected: "application/pdf" },
  { type: "application/xhtml+xml", body: HTML, kind: "xhtml", isPage: true, language: "html" },
  { type: "image/svg+xml", body: "<svg></svg>", kind: "svg", language: "html" },
  { type: "text/css", kind: "css", language: "css" },
  { type: "text/javascript", kind: "script", language: "script" },
  { type: "application/x-javascript", kind: "script", language: "script" },
  { type: "application/ecmascript", kind: "script", language: "script" },
  { type: "application/json", path: "/x.js", kind: "json" },
  { type: "application/ld+json", kind: "json" },
  { type: "application/vnd.apple.mpegurl", kind: "hls" },
  { type: "audio/x-mpegurl", kind: "hls" },
  { type: "application/dash+xml", kind: "dash" },
  { type: "application/rss+xml", body: '<?xml version="1.0"?><rss/>', kind: "xml" },
  { type: "text/xml", body: '<?xml version="1.0"?><svg ></svg>', kind: "xml", detected: "image/svg+xml" },
  { type: "text/plain", kind: "plain-text" },
  { type: "text/plain", body: HTML, kind: "plain-text", detected: "text/html" },
  { type: "text/plain", path: "/x.CSS", kind: "plain-text", language: "css" },
  { type: "text/csv", kind: "other-text" },
  { type: "application/octet-stream", kind: "octet-stream", detected: "text/plain" },
  { type: "application/octet-stream", path: "/x.mjs", kind: "octet-stream", language: "script", detected: "text/plain" },
  { type: "application/x-shellscript", kind: "other" },
  { type: "image/png", body: GIF, kind: "other", detected: "image/gif" },
  { type: "image/png", body: "\0\x01\x02", kind: "other", detected: "application/octet-stream" },
  { type: undefined, kind: "unstated", language: "html", detected: "text/plain" },
  { type: undefined, path: "/x.js", kind: "unstated", language: "script", detected: "text/plain" },
  { type: undefined, body: HTML, kind: "unstated", isPage: true, language: "html", detected: "text/html" },
  { type: "; charset=utf-8", body: HTML, kind: "unstated", isPage: true, language: "html", detected: "text/html" },
];

test.for(CASES)("case %#: a payload stated as $type is of the kind $kind", async (row) => {
  const { type, path = "/x", body = "plain words", kind, isPage = false, language, detected = type } = row;
  const parsed = MediaType.parse(type);
  const bytes = Buffer.from(body);
  expect(payloadKind(parsed)).toBe(kind);
  expect(payloadKind(type)).toBe(kind);
  expect(isHtml(parsed, bytes)).toBe(isPage);
  expect(sourceLanguageOf(parsed, path)).toBe(language);
  expect(await detectType(bytes, parsed)).toBe(detected);
});

test.for(CASES.filter(({ type }) => type && !type.includes("charset")))(
  "case %#: a meta element sets the encoding of $type only if that is HTML",
  ({ type }) => {
    expect(encodingOf(Buffer.from(HTML), MediaType.parse(type))).toBe(isHtmlType(type) ? "KOI8-R" : "UTF-8");
  },
);
