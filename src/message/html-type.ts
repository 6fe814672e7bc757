import type { MediaType } from "./media-type.js";

/**
 * Which syntax of HTML a media type names, if any. Use `payloadKind` in content/payload-type.ts, which builds on this.
 * It stands in this lower layer only because decoding a body has to know whether a `<meta>` can declare the encoding.
 */
export function htmlSyntaxOf({ subtype }: MediaType): "html" | "xhtml" | undefined {
  if (subtype === "html") return "html";
  return subtype === "xhtml+xml" ? "xhtml" : undefined;
}
