import { decodeHTMLAttribute } from "entities/decode";
import { Edits } from "../../content/edits.js";
import { ASSET_ATTRIBUTES, contentLanguage, REFRESH } from "../../content/html/elements.js";
import { type Tag, walkHtml } from "../../content/html/tokenizer.js";
import { parseUrl } from "./addresses.js";
import { type Rewrite, rewriteCss } from "./css.js";
import { rewriteImportMap } from "./import-map.js";

export interface HtmlRewriting {
  /** The archived URL that references are relative to. */
  readonly base: string;
  rewrite(reference: string, base: string): string;
  /** The shim's address, to load before anything else in a whole page. */
  readonly shim?: string | undefined;
  /** Whether this is part of a page, so that only its `srcdoc` frames get the shim. */
  readonly isFragment?: boolean | undefined;
  readonly isXml?: boolean | undefined;
  readonly rewriteScript?: ((source: string, rewrite: Rewrite) => string) | undefined;
}

const NAVIGATING = {
  a: ["href", "xlink:href", "ping"],
  area: ["href"],
  link: ["href"],
  base: ["href"],
  form: ["action"],
  button: ["formaction"],
  input: ["formaction"],
};
const OTHERS = {
  img: ["srcset"],
  source: ["srcset"],
  link: ["imagesrcset", "integrity"],
  script: ["integrity"],
  iframe: ["srcdoc"],
};

/** The attributes that replay changes, by element. Any element may also have a `style`. */
export const REWRITTEN: ReadonlyMap<string, readonly string[]> = [
  ...ASSET_ATTRIBUTES,
  ...Object.entries(NAVIGATING),
  ...Object.entries(OTHERS),
].reduce(
  (all, [element, names]) => all.set(element, [...(all.get(element) ?? []), ...names]),
  new Map<string, string[]>(),
);

/** A frame in a frame in a frame is as deep as `srcdoc` is followed. Each level reads the one inside it again. */
const MAX_NESTING = 3;

export function rewriteRefresh(value: string, rewrite: Rewrite): string {
  const [, before, ...spellings] = REFRESH.exec(value) ?? [];
  const url = spellings.join("");
  return before === undefined || rewrite(url) === url ? value : before + rewrite(url);
}

/** What one of the attributes in `REWRITTEN`, or `style`, has to be. */
export function rewriteAttribute(name: string, value: string, options: HtmlRewriting, depth = 0): string {
  const rewrite: Rewrite = (reference) => options.rewrite(reference, options.base);
  switch (name) {
    case "style":
      return rewriteCss(value, rewrite);
    case "srcset":
    case "imagesrcset":
      return value.replace(/([^\s,]\S*)([^,]*)/g, (candidate, url: string) =>
        // A URL that ends in a comma has no descriptor, so what follows it is the next candidate.
        url.endsWith(",")
          ? candidate.replace(/[^\s,]\S*/g, rewrite)
          : rewrite(url) + candidate.slice(url.length),
      );
    case "srcdoc":
      return depth < MAX_NESTING
        ? rewriteHtml(value, { ...options, isFragment: false, isXml: false }, depth + 1)
        : value;
    // A rewritten file has another hash, and a ping only tracks.
    case "integrity":
    case "ping":
      return "";
    default:
      return rewrite(value);
  }
}

/** The page may be a byte string. Its high bytes wait in the private use area, apart from what references decode to. */
function decoded(raw: string): string {
  if (!raw.includes("&")) return raw;
  const parked = raw.replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(0xf700 + byte.charCodeAt(0)));
  return decodeHTMLAttribute(parked);
}

function encoded(value: string, wasDecoded: boolean): string {
  return value.replace(wasDecoded ? /[&"<\x80-\u{10ffff}]/gu : /[&"<]/g, (char) => {
    const code = char.codePointAt(0)!;
    return code >= 0xf780 && code <= 0xf7ff ? String.fromCharCode(code - 0xf700) : `&#${code};`;
  });
}

/** Rewrites a page's URLs, and disarms what would get in replay's way. Every other character stays as it is. */
export function rewriteHtml(html: string, given: HtmlRewriting, depth = 0): string {
  const edits = new Edits(html);
  let options = given;
  let shim = given.isFragment || !given.shim ? "" : `<script src="${encoded(given.shim, false)}"></script>`;
  let language: ReturnType<typeof contentLanguage>;
  const rewrite: Rewrite = (reference) => options.rewrite(reference, options.base);

  const change = (tag: Tag, name: string, how?: (value: string) => string): void => {
    const index = tag.indexOf(name);
    if (index < 0) return;
    const raw = tag.rawAt(index);
    const value = decoded(raw);
    const changed = how ? how(value) : rewriteAttribute(name, value, options, depth);
    if (changed !== value)
      edits.replace(...tag.spanAt(index), `${name}="${encoded(changed, raw.includes("&"))}"`);
  };

  const open = (tag: Tag): void => {
    const { name } = tag;
    language = contentLanguage(tag);
    if (shim && name !== "html" && name !== "head") {
      edits.replace(tag.start, tag.start, shim);
      shim = "";
    }
    change(tag, "style");
    for (const attribute of REWRITTEN.get(name) ?? []) change(tag, attribute);
    if (name === "base" && options === given && tag.indexOf("href") >= 0)
      options = { ...given, base: parseUrl(tag.get("href")!, given.base)?.href ?? given.base };
    else if (name === "script")
      change(tag, "type", (type) => type.replace(/speculationrules/i, "archived-$&"));
    else if (name === "meta") {
      if (/^refresh$/i.test(tag.get("http-equiv") ?? ""))
        change(tag, "content", (value) => rewriteRefresh(value, rewrite));
      change(tag, "http-equiv", (header) =>
        header.replace(/^(?:content-security-policy|x-frame-options|origin-trial)/i, "archived-$&"),
      );
    }
  };

  const text = (start: number, end: number): void => {
    const how =
      language === "css"
        ? rewriteCss
        : language === "importmap"
          ? rewriteImportMap
          : language && options.rewriteScript;
    if (how) edits.replace(start, end, how(html.slice(start, end), rewrite));
  };

  walkHtml(html, { open, text, close: () => (language = undefined) }, given.isXml);
  return edits.toString() + (given.isXml ? "" : shim);
}
