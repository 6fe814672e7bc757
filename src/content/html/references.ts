import parseSrcset from "parse-srcset";
import { scanCss } from "../css.js";
import { ASSET_ATTRIBUTES, contentLanguage, REFRESH } from "./elements.js";
import type { OnReference } from "../references.js";
import { scanImportMap, scanScript } from "../script.js";
import { type Tag, walkHtml } from "./tokenizer.js";

const ASSET_RELS =
  /(?:^|\s)(?:stylesheet|[\w-]*icon[\w-]*|apple-touch-startup-image|manifest|preload|modulepreload)(?:\s|$)/i;
const HINT_RELS = /(?:^|\s)(?:preconnect|dns-prefetch|pingback|profile)(?:\s|$)/i;
const SCANNERS = { css: scanCss, script: scanScript, importmap: scanImportMap };

function scanTag(tag: Tag, found: OnReference, nested: boolean): void {
  const { name } = tag;
  const get = (attribute: string): string => tag.get(attribute) ?? "";
  if (tag.indexOf("style") >= 0) scanCss(get("style"), found);
  if (name === "a" || name === "area") found(get("href"), "link");
  for (const attribute of ASSET_ATTRIBUTES.get(name) ?? []) found(get(attribute), "asset");
  if (name === "img") found(get("data-src"), "asset");
  if (name === "img" || name === "source" || name === "link") {
    for (const attribute of ["srcset", "data-srcset", "imagesrcset"]) {
      if (tag.indexOf(attribute) >= 0) for (const { url } of parseSrcset(get(attribute))) found(url, "asset");
    }
  }
  if (name === "link" && !HINT_RELS.test(get("rel")))
    found(get("href"), ASSET_RELS.test(get("rel")) ? "asset" : "link");
  else if (name === "meta" && get("http-equiv").toLowerCase() === "refresh")
    found(REFRESH.exec(get("content"))?.slice(2).join("") ?? "", "asset");
  else if (name === "iframe" && !nested) scanHtml(get("srcdoc"), found, true);
}

/** Finds a page's links and assets, but none in comments or in scripts' strings. Returns its `<base href>`. */
export function scanHtml(html: string, onReference: OnReference, nested = false): string | undefined {
  const found: OnReference = (reference, kind) =>
    reference === "" || reference[0] === "#" ? undefined : onReference(reference, kind);
  let base: string | undefined;
  let language: ReturnType<typeof contentLanguage>;
  const visitor = {
    open(tag: Tag): void {
      language = contentLanguage(tag);
      if (tag.name === "base") base ??= tag.get("href");
      scanTag(tag, found, nested);
    },
    text: (start: number, end: number): void => language && SCANNERS[language](html.slice(start, end), found),
    close: (): void => (language = undefined),
  };
  // In SVG and XHTML, <title/> is closed. Taking it so in HTML too finds at worst too much.
  walkHtml(html, visitor, true);
  return base;
}
