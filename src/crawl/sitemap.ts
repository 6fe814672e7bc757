import { gunzipSync } from "node:zlib";
import { Parser } from "htmlparser2";
import { MIB } from "../message/bytes.js";
import { decodeText } from "../message/charset.js";
import { MediaType } from "../message/media-type.js";
import { parseUrlList } from "./url-list.js";

/** The protocol allows 50 MB. */
export const MAX_SITEMAP: number = 128 * MIB;

/** The pages in a sitemap, and the sitemaps in an index. It may be XML or a plain list, gzipped or not. */
export function parseSitemap(stored: Uint8Array, name: string): { pages: string[]; sitemaps: string[] } {
  const bytes =
    stored[0] === 0x1f && stored[1] === 0x8b ? gunzipSync(stored, { maxOutputLength: MAX_SITEMAP }) : stored;
  const text = decodeText(bytes, MediaType.parse("text/xml"));
  if (!text.trimStart().startsWith("<"))
    return { pages: Array.from(parseUrlList(bytes, name), (url) => url.href), sitemaps: [] };
  if (!/<(?:\w+:)?(?:urlset|sitemapindex)\b/.test(text)) throw new Error("it is not a sitemap");

  const found = { pages: [] as string[], sitemaps: [] as string[] };
  const open: string[] = [];
  let location = "";
  const parser = new Parser(
    {
      onopentag(tag) {
        open.push(tag.replace(/^.*:/, ""));
        location = "";
      },
      ontext: (piece) => void (location += piece),
      onclosetag() {
        // An image's `loc` is under `image`, and is no page.
        if (open.pop() !== "loc") return;
        if (open.at(-1) === "url") found.pages.push(location.trim());
        else if (open.at(-1) === "sitemap") found.sitemaps.push(location.trim());
      },
    },
    { xmlMode: true },
  );
  parser.end(text);
  return found;
}
