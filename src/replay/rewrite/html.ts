// Rewrites HTML, XHTML and SVG. The server uses this for whole pages, and the shim for markup that scripts insert.
import { decodeHTMLAttribute } from "entities/decode";
import { Edits } from "../../content/edits.js";
import { ASSET_ATTRIBUTES, embeddedLanguageOf, REFRESH } from "../../content/html/elements.js";
import { type Tag, walkHtml } from "../../content/html/tokenizer.js";
import { parseUrl } from "./addresses.js";
import { rewriteCss, type UrlRewriter } from "./css.js";
import { rewriteImportMap } from "./import-map.js";
import { rewriteSrcset } from "../../content/html/srcset.js";

/** The options of `rewriteHtml` and `rewriteAttribute`. */
export interface HtmlRewriteOptions {
  /** The archived URL that references are relative to. */
  readonly base: string;
  rewrite(reference: string, base: string): string;
  /** The address of the shim, which a whole page loads before anything else. */
  readonly shimUrl?: string | undefined;
  /** Whether the markup is only part of a page. Then only its `srcdoc` frames get the shim. */
  readonly isFragment?: boolean | undefined;
  readonly isXml?: boolean | undefined;
  /** Rewrites inline scripts. The shim leaves this out, so that it need not include a JavaScript lexer. */
  readonly rewriteScript?: ((source: string, rewrite: UrlRewriter) => string) | undefined;
}

const LINK_ATTRIBUTES = {
  a: ["href", "xlink:href", "ping"],
  area: ["href"],
  link: ["href"],
  base: ["href"],
  form: ["action"],
  button: ["formaction"],
  input: ["formaction"],
};
/** Attributes whose value is not a single URL. */
const SPECIAL_ATTRIBUTES = {
  img: ["srcset"],
  source: ["srcset"],
  link: ["imagesrcset", "integrity"],
  script: ["integrity"],
  iframe: ["srcdoc"],
};

function mergeByElement(entries: (readonly [string, readonly string[]])[]): Map<string, string[]> {
  const merged = new Map<string, string[]>();
  for (const [element, names] of entries) merged.set(element, [...(merged.get(element) ?? []), ...names]);
  return merged;
}

/** The attributes that replay changes, by element. It also changes `style`, which any element may have. */
export const REWRITTEN_ATTRIBUTES: ReadonlyMap<string, readonly string[]> = mergeByElement([
  ...ASSET_ATTRIBUTES,
  ...Object.entries(LINK_ATTRIBUTES),
  ...Object.entries(SPECIAL_ATTRIBUTES),
]);

/** How many levels of nested `srcdoc` frames are rewritten. There is a limit because each level is parsed again. */
const MAX_SRCDOC_DEPTH = 3;

/** The `http-equiv` values and script types that would break replay or make requests, and so get a prefix. */
const DISABLED_HEADERS = /^(?:content-security-policy|x-frame-options|origin-trial)/i;
const DISABLED_SCRIPT_TYPES = /speculationrules/i;

/** Rewrites the URL in a `Refresh` header, or in the `content` of its `<meta>` form. */
export function rewriteRefresh(value: string, rewrite: UrlRewriter): string {
  // The URL is in one of three groups, depending on how it is quoted.
  const [, beforeUrl, ...urlGroups] = REFRESH.exec(value) ?? [];
  if (beforeUrl === undefined) return value;
  const url = urlGroups.join("");
  const rewritten = rewrite(url);
  return rewritten === url ? value : beforeUrl + rewritten;
}

/** Rewrites the value of `style` or of one of the `REWRITTEN_ATTRIBUTES`. */
export function rewriteAttribute(
  name: string,
  value: string,
  options: HtmlRewriteOptions,
  depth = 0,
): string {
  const rewrite: UrlRewriter = (reference) => options.rewrite(reference, options.base);
  switch (name) {
    case "style":
      return rewriteCss(value, rewrite);
    case "srcset":
    case "imagesrcset":
      return rewriteSrcset(value, rewrite);
    case "srcdoc":
      if (depth >= MAX_SRCDOC_DEPTH) return value;
      return rewriteHtml(value, { ...options, isFragment: false, isXml: false }, depth + 1);
    // A rewritten file no longer matches its hash, and a ping serves only to track the user.
    case "integrity":
    case "ping":
      return "";
    default:
      return rewrite(value);
  }
}

/**
 * The page may be a byte string, in which the byte E9 and the result of `&eacute;` would be the same character. To
 * keep them apart, bytes from 80 up are moved by this offset into the private use area while a value is decoded.
 */
const HIGH_BYTE_OFFSET = 0xf700;

function decodeAttribute(raw: string): string {
  if (!raw.includes("&")) return raw;
  const moveByte = (byte: string): string => String.fromCharCode(HIGH_BYTE_OFFSET + byte.charCodeAt(0));
  return decodeHTMLAttribute(raw.replace(/[\x80-\xff]/g, moveByte));
}

/** Escapes a value for use between double quotes, and restores the bytes that `decodeAttribute` moved. */
function encodeAttribute(value: string, wasDecoded: boolean): string {
  return value.replace(wasDecoded ? /[&"<\x80-\u{10ffff}]/gu : /[&"<]/g, (char) => {
    const codePoint = char.codePointAt(0)!;
    const byte = codePoint - HIGH_BYTE_OFFSET;
    return byte >= 0x80 && byte <= 0xff ? String.fromCharCode(byte) : `&#${codePoint};`;
  });
}

/** Collects the edits to one document while the tokenizer walks through it. */
class HtmlRewriter {
  readonly #html: string;
  readonly #edits: Edits;
  readonly #depth: number;
  #options: HtmlRewriteOptions;
  #hasBaseElement = false;
  /** The shim's script element until it has been inserted, and then the empty string. */
  #pendingShim = "";
  /** The language of the text that follows, inside a `<style>` or `<script>` element. */
  #textLanguage: ReturnType<typeof embeddedLanguageOf>;

  constructor(html: string, options: HtmlRewriteOptions, depth: number) {
    this.#html = html;
    this.#edits = new Edits(html);
    this.#depth = depth;
    this.#options = options;
    if (options.shimUrl && !options.isFragment)
      this.#pendingShim = `<script src="${encodeAttribute(options.shimUrl, false)}"></script>`;
  }

  readonly #rewriteUrl: UrlRewriter = (reference) => this.#options.rewrite(reference, this.#options.base);

  open(tag: Tag): void {
    const { name } = tag;
    this.#textLanguage = embeddedLanguageOf(tag);
    if (this.#pendingShim && name !== "html" && name !== "head") {
      this.#edits.replace(tag.start, tag.start, this.#pendingShim);
      this.#pendingShim = "";
    }
    this.#editAttribute(tag, "style");
    for (const attribute of REWRITTEN_ATTRIBUTES.get(name) ?? []) this.#editAttribute(tag, attribute);
    if (name === "base") this.#applyBase(tag);
    else if (name === "meta") this.#editMeta(tag);
    else if (name === "script")
      this.#editAttribute(tag, "type", (type) => type.replace(DISABLED_SCRIPT_TYPES, "archived-$&"));
  }

  text(start: number, end: number): void {
    const rewriteText = this.#textRewriter();
    if (rewriteText)
      this.#edits.replace(start, end, rewriteText(this.#html.slice(start, end), this.#rewriteUrl));
  }

  close(): void {
    this.#textLanguage = undefined;
  }

  /** The rewritten document. An HTML page with no element to put the shim before gets it at the end. */
  result(): string {
    return this.#edits.toString() + (this.#options.isXml ? "" : this.#pendingShim);
  }

  #textRewriter(): HtmlRewriteOptions["rewriteScript"] {
    switch (this.#textLanguage) {
      case "css":
        return rewriteCss;
      case "importmap":
        return rewriteImportMap;
      case "script":
        return this.#options.rewriteScript;
      default:
        return undefined;
    }
  }

  /** As in a browser, only the first `<base href>` counts. */
  #applyBase(tag: Tag): void {
    const href = tag.get("href");
    if (href === undefined || this.#hasBaseElement) return;
    this.#hasBaseElement = true;
    const { base } = this.#options;
    this.#options = { ...this.#options, base: parseUrl(href, base)?.href ?? base };
  }

  #editMeta(tag: Tag): void {
    if (/^refresh$/i.test(tag.get("http-equiv") ?? ""))
      this.#editAttribute(tag, "content", (value) => rewriteRefresh(value, this.#rewriteUrl));
    this.#editAttribute(tag, "http-equiv", (header) => header.replace(DISABLED_HEADERS, "archived-$&"));
  }

  /** Replaces an attribute if the tag has it and its value changes. `transform` is `rewriteAttribute` by default. */
  #editAttribute(tag: Tag, name: string, transform?: (value: string) => string): void {
    const index = tag.indexOf(name);
    if (index < 0) return;
    const raw = tag.rawAt(index);
    const value = decodeAttribute(raw);
    const rewritten = transform
      ? transform(value)
      : rewriteAttribute(name, value, this.#options, this.#depth);
    if (rewritten === value) return;
    this.#edits.replace(...tag.spanAt(index), `${name}="${encodeAttribute(rewritten, raw.includes("&"))}"`);
  }
}

/**
 * Rewrites a page's URLs, adds the shim, and disables what would interfere with replay. Every other character stays
 * as it is. `depth` is the number of `srcdoc` frames around the page.
 */
export function rewriteHtml(html: string, options: HtmlRewriteOptions, depth = 0): string {
  const rewriter = new HtmlRewriter(html, options, depth);
  walkHtml(html, rewriter, options.isXml);
  return rewriter.result();
}
