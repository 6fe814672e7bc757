import { decodeText, encodingOf } from "../message/charset.js";
import { MediaType } from "../message/media-type.js";
import { scanCss } from "./css.js";
import { scanHtml } from "./html.js";
import { resolveReference } from "./references.js";
import { scanScript } from "./script.js";

/** A document's references, as they are written. */
export interface Found {
  readonly base: string;
  readonly encoding: string;
  readonly link: Set<string>;
  readonly asset: Set<string>;
}

export type Language = "html" | "css" | "script";

/** A document in a form that can pass between threads. */
export interface Document {
  readonly bytes: Uint8Array;
  readonly language: Language;
  readonly contentType: string | undefined;
  readonly url: string;
}

const SCANNERS = { html: scanHtml, css: scanCss, script: scanScript };

/** `undefined` if a response of this type cannot refer to anything. Where the type is vague, the path decides. */
export function languageOf(type: MediaType | undefined, path: string): Language | undefined {
  const vague = !type || type.essence === "text/plain" || type.essence === "application/octet-stream";
  const kind = vague ? (/\.(css|m?js)$/i.exec(path)?.[1] ?? (type ? "" : "html")) : type.subtype;
  if (/^(?:html|xhtml\+xml|svg\+xml)$/.test(kind)) return "html";
  if (/^css$/i.test(kind)) return "css";
  return /(?:java|ecma)script|^m?js$/i.test(kind) ? "script" : undefined;
}

export function findInText(text: string, language: Language, url: string, encoding = "UTF-8"): Found {
  const found = { link: new Set<string>(), asset: new Set<string>() };
  const base = SCANNERS[language](text, (reference, kind) => {
    const hash = reference.indexOf("#");
    if (hash !== 0 && reference !== "") found[kind].add(hash < 0 ? reference : reference.slice(0, hash));
  });
  return { ...found, encoding, base: (base && resolveReference(base, url, encoding)?.href) || url };
}

export function findInDocument({ bytes, language, contentType, url }: Document): Found {
  const type = MediaType.parse(contentType);
  const encoding = encodingOf(bytes, type);
  // Only a page's charset decides how the queries of its URLs are encoded.
  return findInText(
    decodeText(bytes, type, encoding),
    language,
    url,
    language === "html" ? encoding : "UTF-8",
  );
}

/** The URLs of what a document needs. */
export function assetsOf(document: Document): string[] {
  const { asset, base, encoding } = findInDocument(document);
  return [
    ...new Set([...asset].flatMap((reference) => resolveReference(reference, base, encoding)?.href ?? [])),
  ];
}
