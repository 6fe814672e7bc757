// Parses sitemaps and sitemap indexes.
import { gunzipSync } from "node:zlib";
import { Parser } from "htmlparser2";
import { MIB } from "../message/bytes.js";
import { decodeText } from "../message/charset.js";
import { WarcsmithError } from "../message/error.js";
import { MediaType } from "../message/media-type.js";
import { parseUrlList } from "./url-list.js";

/** How far a gzipped sitemap may expand. The sitemap protocol itself allows 50 MB. */
const MAX_SITEMAP_BYTES = 128 * MIB;

export interface SitemapEntries {
  /** The pages that a sitemap lists. */
  readonly pages: string[];
  /** The sitemaps that an index lists. */
  readonly sitemaps: string[];
}

/** Parses XML or a plain list of URLs, either of which may be gzipped. `name` is used in messages. */
export function parseSitemap(storedBytes: Uint8Array, name: string): SitemapEntries {
  const isGzipped = storedBytes[0] === 0x1f && storedBytes[1] === 0x8b;
  const bytes = isGzipped ? gunzipSync(storedBytes, { maxOutputLength: MAX_SITEMAP_BYTES }) : storedBytes;
  const text = decodeText(bytes, MediaType.parse("text/xml"));
  const isXml = text.trimStart().startsWith("<");
  if (!isXml) return { pages: Array.from(parseUrlList(bytes, name), (url) => url.href), sitemaps: [] };
  if (!/<(?:\w+:)?(?:urlset|sitemapindex)\b/.test(text))
    throw new WarcsmithError("bad-sitemap", "it is not a sitemap");
  return parseXmlSitemap(text);
}

function parseXmlSitemap(xml: string): SitemapEntries {
  const entries: SitemapEntries = { pages: [], sitemaps: [] };
  /** The names of the open elements, without their namespace prefixes. */
  const openElements: string[] = [];
  let elementText = "";
  const parser = new Parser(
    {
      onopentag(name) {
        openElements.push(name.replace(/^.*:/, ""));
        elementText = "";
      },
      ontext(text) {
        elementText += text;
      },
      onclosetag() {
        const closed = openElements.pop();
        if (closed !== "loc") return;
        // The parent matters, because an `image` element has a `loc` too, and that is not a page.
        const parent = openElements.at(-1);
        if (parent === "url") entries.pages.push(elementText.trim());
        else if (parent === "sitemap") entries.sitemaps.push(elementText.trim());
      },
    },
    { xmlMode: true },
  );
  parser.end(xml);
  return entries;
}
