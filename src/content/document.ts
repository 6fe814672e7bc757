import { decodeText, encodingOf } from "../message/charset.js";
import { MediaType } from "../message/media-type.js";
import { scanCss } from "./css.js";
import { scanHtml } from "./html/references.js";
import type { Language } from "./payload-type.js";
import { resolveReference } from "./references.js";
import { scanScript } from "./script.js";

/** A document's references, as they are written. */
export interface References {
  readonly base: string;
  readonly encoding: string;
  readonly link: Set<string>;
  readonly asset: Set<string>;
}

/** A document in a form that can pass between threads. */
export interface ScannableDocument {
  readonly bytes: Uint8Array;
  readonly language: Language;
  readonly contentType: string | undefined;
  readonly url: string;
}

const SCANNERS = { html: scanHtml, css: scanCss, script: scanScript };

export function findInText(text: string, language: Language, url: string, encoding = "UTF-8"): References {
  const found = { link: new Set<string>(), asset: new Set<string>() };
  const base = SCANNERS[language](text, (reference, kind) => {
    const hash = reference.indexOf("#");
    if (hash !== 0 && reference !== "") found[kind].add(hash < 0 ? reference : reference.slice(0, hash));
  });
  return { ...found, encoding, base: (base && resolveReference(base, url, encoding)?.href) || url };
}

export function findInDocument({ bytes, language, contentType, url }: ScannableDocument): References {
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
export function assetsOf(document: ScannableDocument): string[] {
  const { asset, base, encoding } = findInDocument(document);
  return [
    ...new Set([...asset].flatMap((reference) => resolveReference(reference, base, encoding)?.href ?? [])),
  ];
}
