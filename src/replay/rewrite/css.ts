import { cssUrls } from "../../content/css.js";
import { Edits } from "../../content/edits.js";

/** Rewrites one reference so that it leads into replay. It returns the same string if no change is needed. */
export type UrlRewriter = (reference: string) => string;

/** Characters that would end a CSS string or its `<style>` element, or that do not fit in a byte string. */
const NEEDS_ESCAPE = /["\\<\n\r\f\u0100-\u{10ffff}]/gu;

/** Rewrites the URLs in a stylesheet or a `style` attribute. Every other character stays as it is. */
export function rewriteCss(css: string, rewrite: UrlRewriter): string {
  // Most `style` attributes have no slash, and so no URL that needs a change.
  if (!css.includes("/")) return css;
  const edits = new Edits(css);
  for (const { url, start, end, isString } of cssUrls(css)) {
    const rewritten = rewrite(url);
    if (rewritten === url) continue;
    const escaped = rewritten.replace(NEEDS_ESCAPE, (char) => `\\${char.codePointAt(0)!.toString(16)} `);
    edits.replace(start, end, isString ? `"${escaped}"` : `url("${escaped}")`);
  }
  return edits.toString();
}
