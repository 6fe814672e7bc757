// The one table of which attribute of which HTML element refers to what.
import type { ReferenceKind } from "../references.js";
import type { Tag } from "./tokenizer.js";

/** What an attribute's value is. */
export type AttributeRole =
  /** The URL of a link that a reader can follow. */
  | "hyperlink"
  /** The URL of an image in the page. It is an asset too. */
  | "image"
  /** The URL of something that the browser loads for the page. */
  | "asset"
  /** The URL of an asset that a lazy-loading script will move to `src`. */
  | "lazy-asset"
  /** A list of image candidates. */
  | "srcset"
  /** The URL of a `<link>`, whose `rel` says whether it is an asset or another page. */
  | "related"
  /** A delay and a URL, if the element is `<meta http-equiv="refresh">`. */
  | "refresh"
  /** A whole HTML document. */
  | "document"
  /** The URL against which the page's relative references are resolved. */
  | "base";

export interface UrlAttribute {
  readonly name: string;
  readonly role: AttributeRole;
}

const SRCSETS = { srcset: "srcset", "data-srcset": "srcset", imagesrcset: "srcset" } as const;
const SVG_HREFS = { href: "asset", "xlink:href": "asset" } as const;

const ROLES: Record<string, Record<string, AttributeRole>> = {
  a: { href: "hyperlink" },
  area: { href: "hyperlink" },
  base: { href: "base" },
  link: { ...SRCSETS, href: "related" },
  meta: { content: "refresh" },
  img: { src: "image", "data-src": "lazy-asset", ...SRCSETS },
  script: { src: "asset", ...SVG_HREFS },
  feimage: SVG_HREFS,
  source: { src: "asset", ...SRCSETS },
  video: { src: "asset", poster: "asset" },
  audio: { src: "asset" },
  track: { src: "asset" },
  iframe: { src: "asset", srcdoc: "document" },
  frame: { src: "asset" },
  embed: { src: "asset" },
  input: { src: "asset" },
  object: { data: "asset" },
  image: { ...SVG_HREFS, src: "asset" },
  use: SVG_HREFS,
  body: { background: "asset" },
  table: { background: "asset" },
  tr: { background: "asset" },
  td: { background: "asset" },
  th: { background: "asset" },
};

/** The attributes that hold URLs, by element. In addition, any element may have URLs in its `style`. */
export const URL_ATTRIBUTES: ReadonlyMap<string, readonly UrlAttribute[]> = new Map(
  Object.entries(ROLES).map(([element, roles]) => [
    element,
    Object.entries(roles).map(([name, role]) => ({ name, role })),
  ]),
);

function assetAttributes(): Map<string, string[]> {
  const byElement = new Map<string, string[]>();
  for (const [element, attributes] of URL_ATTRIBUTES) {
    const names = attributes
      .filter(({ role }) => role === "asset" || role === "image")
      .map(({ name }) => name);
    if (names.length > 0) byElement.set(element, names);
  }
  return byElement;
}

/** The attributes whose whole value is the URL of something that the browser loads, by element. */
export const ASSET_ATTRIBUTES: ReadonlyMap<string, readonly string[]> = assetAttributes();

const ASSET_RELS =
  /(?:^|\s)(?:stylesheet|[\w-]*icon[\w-]*|apple-touch-startup-image|manifest|preload|modulepreload)(?:\s|$)/i;
const HINT_RELS = /(?:^|\s)(?:preconnect|dns-prefetch|pingback|profile)(?:\s|$)/i;

/** What a `<link>` with this `rel` refers to. Hints such as `preconnect` refer to nothing that can be fetched. */
export function kindOfRelation(rel: string): ReferenceKind | undefined {
  if (HINT_RELS.test(rel)) return undefined;
  return ASSET_RELS.test(rel) ? "asset" : "link";
}

/**
 * Matches the value of a `Refresh`. The first group is everything before the URL. The URL is in one of the other three:
 * in double quotes, in single quotes, or bare.
 */
export const REFRESH = /^(\s*[\d.]+[\s;,]+(?:url\s*=\s*)?)(?:"([^"]*)|'([^']*)|(.*))/is;

/** The languages inside `<style>` and `<script>` that can hold URLs. */
export type EmbeddedLanguage = "css" | "script" | "importmap";

/** The language of the text that follows a start tag, if that text can hold URLs. */
export function embeddedLanguageOf(tag: Tag): EmbeddedLanguage | undefined {
  if (tag.selfClosing) return undefined;
  if (tag.name === "style") return "css";
  if (tag.name !== "script") return undefined;
  const type = tag.get("type")?.trim().toLowerCase() ?? "";
  if (type === "importmap") return "importmap";
  return type === "" || type === "module" || type.endsWith("javascript") ? "script" : undefined;
}
