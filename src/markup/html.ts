import { decodeHTMLAttribute } from "entities/decode";
import { Tokenizer, type TokenizerCallbacks } from "htmlparser2";
import parseSrcset from "parse-srcset";
import { scanCss } from "./css.js";
import type { OnReference } from "./references.js";
import { scanImportMap, scanScript } from "./script.js";

/** The attributes that hold an asset's URL, by element. */
const ASSETS = new Map(
  Object.entries({
    img: ["src", "data-src"],
    script: ["src", "href", "xlink:href"],
    feimage: ["href", "xlink:href"],
    source: ["src"],
    video: ["src", "poster"],
    audio: ["src"],
    track: ["src"],
    iframe: ["src"],
    frame: ["src"],
    embed: ["src"],
    input: ["src"],
    object: ["data"],
    image: ["href", "xlink:href", "src"],
    use: ["href", "xlink:href"],
    body: ["background"],
    table: ["background"],
    tr: ["background"],
    td: ["background"],
    th: ["background"],
  }),
);
const SPECIAL = new Set(["a", "area", "link", "base", "meta", "style"]);
const ASSET_RELS =
  /(?:^|\s)(?:stylesheet|[\w-]*icon[\w-]*|apple-touch-startup-image|manifest|preload|modulepreload)(?:\s|$)/i;
const HINT_RELS = /(?:^|\s)(?:preconnect|dns-prefetch|pingback|profile)(?:\s|$)/i;
const REFRESH = /^\s*[\d.]+[\s;,]+(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))/is;

const ignore = (): void => undefined;

/** Builds no tree, so its time is linear however deeply a page nests. */
class Scanner implements TokenizerCallbacks {
  base: string | undefined;
  readonly #html: string;
  readonly #found: OnReference;
  readonly #nested: boolean;
  #tag = "";
  /** The current element's attributes, if it is one that can refer to something. */
  #attributes: Map<string, string> | undefined;
  #nameStart = 0;
  #nameEnd = 0;
  #valueStart = 0;
  #valueEnd = 0;
  #scanText: ((text: string, found: OnReference) => void) | undefined;

  constructor(html: string, found: OnReference, nested: boolean) {
    this.#html = html;
    this.#found = found;
    this.#nested = nested;
  }

  onopentagname(start: number, end: number): void {
    this.#tag = this.#html.slice(start, end).toLowerCase();
    this.#attributes = SPECIAL.has(this.#tag) || ASSETS.has(this.#tag) ? new Map() : undefined;
    this.#scanText = undefined;
  }

  onattribname(start: number, end: number): void {
    this.#nameStart = start;
    this.#nameEnd = end;
    this.#valueStart = this.#valueEnd = 0;
  }

  onattribdata(start: number, end: number): void {
    this.#valueStart ||= start;
    this.#valueEnd = end;
  }

  onattribend(): void {
    // Most attributes are a `class` on an element of no interest.
    const mayBeStyle =
      this.#nameEnd - this.#nameStart === 5 && (this.#html.charCodeAt(this.#nameStart) | 0x20) === 0x73;
    if (!this.#attributes && !mayBeStyle) return;
    const name = this.#html.slice(this.#nameStart, this.#nameEnd).toLowerCase();
    const value = this.#html.slice(this.#valueStart, this.#valueEnd);
    if (name === "style") scanCss(decoded(value), this.#found);
    else if (this.#attributes?.has(name) === false) this.#attributes.set(name, value);
  }

  onopentagend(): void {
    if (this.#attributes) this.#element(this.#tag, this.#attributes);
  }

  onselfclosingtag(): void {
    this.onopentagend();
    this.#scanText = undefined;
  }

  ontext(start: number, end: number): void {
    this.#scanText?.(this.#html.slice(start, end), this.#found);
  }

  onclosetag(): void {
    this.#scanText = undefined;
  }

  readonly onattribentity = ignore;
  readonly oncdata = ignore;
  readonly oncomment = ignore;
  readonly ondeclaration = ignore;
  readonly onend = ignore;
  readonly onprocessinginstruction = ignore;
  readonly ontextentity = ignore;

  #element(tag: string, attributes: ReadonlyMap<string, string>): void {
    const get = (name: string): string => decoded(attributes.get(name) ?? "");
    const found = this.#found;
    if (tag === "a" || tag === "area") return found(get("href"), "link");
    for (const name of ASSETS.get(tag) ?? []) found(get(name), "asset");
    for (const name of ["srcset", "data-srcset", "imagesrcset"]) {
      if (attributes.has(name)) for (const { url } of parseSrcset(get(name))) found(url, "asset");
    }
    if (tag === "link" && !HINT_RELS.test(get("rel")))
      found(get("href"), ASSET_RELS.test(get("rel")) ? "asset" : "link");
    else if (tag === "base" && attributes.has("href")) this.base ??= get("href");
    else if (tag === "meta" && get("http-equiv").toLowerCase() === "refresh")
      found(REFRESH.exec(get("content"))?.slice(1).join("") ?? "", "asset");
    else if (tag === "iframe" && attributes.has("srcdoc") && !this.#nested) scan(get("srcdoc"), found, true);
    else if (tag === "style") this.#scanText = scanCss;
    else if (tag === "script") {
      const type = get("type").toLowerCase();
      this.#scanText =
        type === "importmap"
          ? scanImportMap
          : /^(?:module|.*javascript|)$/.test(type)
            ? scanScript
            : undefined;
    }
    return undefined;
  }
}

function decoded(value: string): string {
  return value.includes("&") ? decodeHTMLAttribute(value) : value;
}

function scan(html: string, onReference: OnReference, nested: boolean): string | undefined {
  const scanner = new Scanner(html, onReference, nested);
  // In SVG and XHTML, <title/> is closed. Taking it so in HTML too finds at worst too much.
  const tokenizer = new Tokenizer({ decodeEntities: false, recognizeSelfClosing: true }, scanner);
  tokenizer.write(html);
  tokenizer.end();
  return scanner.base;
}

/** Finds a page's links and assets, but none in comments or in scripts' strings. Returns its `<base href>`. */
export function scanHtml(html: string, onReference: OnReference): string | undefined {
  return scan(
    html,
    (reference, kind) =>
      reference === "" || reference[0] === "#" ? undefined : onReference(reference, kind),
    false,
  );
}
