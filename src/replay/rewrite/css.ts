import { cssUrls } from "../../content/css.js";
import { Edits } from "../../content/edits.js";

/** Gives what a reference has to be in replay. */
export type Rewrite = (reference: string) => string;

export function rewriteCss(css: string, rewrite: Rewrite): string {
  if (!css.includes("/")) return css;
  const edits = new Edits(css);
  for (const { url, start, end, isString } of cssUrls(css)) {
    const rewritten = rewrite(url);
    if (rewritten === url) continue;
    const escaped = rewritten.replace(
      /["\\<\n\r\f\u0100-\u{10ffff}]/gu,
      (char) => `\\${char.codePointAt(0)!.toString(16)} `,
    );
    edits.replace(start, end, isString ? `"${escaped}"` : `url("${escaped}")`);
  }
  return edits.toString();
}
