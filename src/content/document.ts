// Finds the links and assets of a page, a stylesheet or a script, for the crawler and the audit.
import { decodeText, encodingOf } from "../message/charset.js";
import { MediaType } from "../message/media-type.js";
import { scanCss } from "./css.js";
import { scanHtml } from "./html/extract.js";
import type { SourceLanguage } from "./payload-type.js";
import { resolveReference } from "./references.js";
import { scanScript } from "./script.js";

/** A document's distinct references, as they are written but without fragments. */
export interface References {
  /** The URL against which they are resolved. */
  readonly base: string;
  /** The encoding for their queries. */
  readonly encoding: string;
  readonly link: Set<string>;
  readonly asset: Set<string>;
}

/** A document as plain data, so that it can be sent to another thread. */
export interface ScannableDocument {
  readonly bytes: Uint8Array;
  readonly language: SourceLanguage;
  readonly contentType: string | undefined;
  readonly url: string;
}

const SCANNERS = { html: scanHtml, css: scanCss, script: scanScript };

/** Finds the references in a document that is already decoded. */
export function findReferencesInText(
  text: string,
  language: SourceLanguage,
  url: string,
  encoding = "UTF-8",
): References {
  const references = { link: new Set<string>(), asset: new Set<string>() };
  const statedBase = SCANNERS[language](text, (reference, kind) => {
    const hash = reference.indexOf("#");
    const withoutFragment = hash < 0 ? reference : reference.slice(0, hash);
    if (withoutFragment !== "") references[kind].add(withoutFragment);
  });
  const base = statedBase ? resolveReference(statedBase, url, encoding)?.href : undefined;
  return { ...references, encoding, base: base ?? url };
}

/** Decodes a document, and finds its references. */
export function findReferencesInDocument({
  bytes,
  language,
  contentType,
  url,
}: ScannableDocument): References {
  const type = MediaType.parse(contentType);
  const encoding = encodingOf(bytes, type);
  // The URLs in stylesheets and scripts always have their queries in UTF-8.
  const queryEncoding = language === "html" ? encoding : "UTF-8";
  return findReferencesInText(decodeText(bytes, type, encoding), language, url, queryEncoding);
}

/** The distinct http(s) URLs of a document's assets. */
export function assetsOf(document: ScannableDocument): string[] {
  const { asset, base, encoding } = findReferencesInDocument(document);
  const urls = [...asset].flatMap((reference) => resolveReference(reference, base, encoding)?.href ?? []);
  return [...new Set(urls)];
}
