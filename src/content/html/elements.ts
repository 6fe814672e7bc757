// Where HTML keeps its URLs.
import type { Tag } from "./tokenizer.js";

/** The attributes that hold an asset's URL, by element. */
export const ASSET_ATTRIBUTES: ReadonlyMap<string, readonly string[]> = new Map(
  Object.entries({
    img: ["src"],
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

/** The value of a `Refresh`: what comes before the URL, and the URL in one of three spellings. */
export const REFRESH = /^(\s*[\d.]+[\s;,]+(?:url\s*=\s*)?)(?:"([^"]*)|'([^']*)|(.*))/is;

/** What the text after a start tag is written in, if that can hold URLs. */
export function contentLanguage(tag: Tag): "css" | "script" | "importmap" | undefined {
  if (tag.selfClosing || (tag.name !== "style" && tag.name !== "script")) return undefined;
  if (tag.name === "style") return "css";
  const type = tag.get("type")?.trim().toLowerCase() ?? "";
  return type === "importmap" ? type : /^(?:module|.*javascript|)$/.test(type) ? "script" : undefined;
}
