// Generates an archived set of sites whose links are known without reading any HTML.
import { brotliCompressSync } from "node:zlib";
import { chunked, gzip, noise } from "./archives.js";
import { capture } from "./replay.js";

const HOSTS = ["www.alpha.org", "blog.alpha.org", "beta.co.uk", "xn--bcher-kva.example", "gamma.github.io"];
const MAX_LINKS_PER_PAGE = 8;
/** A link leaves the generated sites if its random byte is below this. */
const EXTERNAL_LINK_THRESHOLD = 30;

/** The ways to write a link. Each takes the link and the URL of its page. */
const LINK_WRITERS = [
  ({ to, text }) => `<a href="${to}">${text}</a>`,
  ({ to, text }) => `<A class=x HREF='${to}#part'> <b>${text}</b>\n</A>`,
  ({ to, text }) => `<a href=" ${to.replace("https:", "")}\n">${text}</a>`,
  ({ to, text }) =>
    `<map><area alt="${text}" href="${to.replaceAll("&", "&amp;").replace("/p", "/&#x70;")}"></map>`,
  ({ to, text }, pageUrl) => {
    const isSameHost = new URL(to).host === new URL(pageUrl).host;
    const href = isSameHost ? to.replace(/^.*?\/d/, "../d") : to.replace("xn--bcher-kva", "B&uuml;cher");
    return `<a href="${href}">${text}</a>`;
  },
];

/** Markup that looks like links to pages, but has none. */
const NON_LINKS = `<!-- <a href="/comment">no</a> --><script>document.write('<a href="/script">no</a>')</script>
<textarea><a href="/textarea"></textarea><link rel=next href="/link"><a name=top></a><a href="mailto:a@alpha.org"></a>`;

/** The ways to send a page. Each returns the body, with the options for `capture` that describe it. */
const PAGE_ENCODERS = [
  (html) => ({ body: Buffer.from(html), type: "text/html; charset=utf-8" }),
  (html) => ({ body: Buffer.from(`<meta charset=windows-1252>${html}`, "latin1") }),
  (html) => ({ body: Buffer.from(`\ufeff${html}`, "utf16le") }),
  (html) => ({
    body: chunked(gzip(Buffer.from(html)), 50),
    type: "TEXT/HTML;charset=UTF-8",
    headers: ["Transfer-Encoding: chunked", "Content-Encoding: gzip"],
  }),
  (html) => ({ body: brotliCompressSync(`\ufeff${html}`), headers: ["Content-Encoding: br"] }),
];

/** The item at an index that wraps around. */
const cycle = (items, index) => items[index % items.length];

function urlOf(pageIndex) {
  const query = pageIndex % 4 === 0 ? "?a=1&b=2" : "";
  return `https://${cycle(HOSTS, pageIndex)}/d${pageIndex % 3}/p${pageIndex}${query}`;
}

function generatePage(pageIndex, pageCount) {
  const [countByte, ...targetBytes] = noise(16, pageIndex);
  const linkCount = countByte % (MAX_LINKS_PER_PAGE + 1);
  const links = targetBytes.slice(0, linkCount).map((byte, linkIndex) => {
    const externalUrl = `https://outside${byte % 3}.net/d0/p${byte}`;
    const internalUrl = urlOf((byte * (linkIndex + 1) + pageIndex) % pageCount);
    return {
      to: byte < EXTERNAL_LINK_THRESHOLD ? externalUrl : internalUrl,
      text: `café ${pageIndex}.${linkIndex}`,
    };
  });
  return { url: urlOf(pageIndex), title: `Page ${pageIndex}`, year: 2020 + (pageIndex % 3), links };
}

function recordOf({ url, title, year, links }, pageIndex, paddingBytes) {
  const anchors = links.map((link, linkIndex) => cycle(LINK_WRITERS, pageIndex + linkIndex)(link, url));
  const padding = paddingBytes > 0 ? `<!--${noise(paddingBytes, pageIndex).toString("base64")}-->` : "";
  const html = `<title>${title}</title>${NON_LINKS}${anchors.join(" ")}${padding}`;
  // The encoder changes at every second page, so that it does not go together with the host.
  const encode = paddingBytes > 0 ? PAGE_ENCODERS[0] : cycle(PAGE_ENCODERS, Math.floor(pageIndex / 2));
  const { body, ...options } = encode(html);
  return capture(url, body, { date: String(year), ...options });
}

/** Returns the pages and their records. `paddingBytes` adds that much incompressible data to each page. */
export function generatedSite(pageCount, paddingBytes = 0) {
  const pages = Array.from({ length: pageCount }, (_, pageIndex) => generatePage(pageIndex, pageCount));
  return { pages, records: pages.map((page, pageIndex) => recordOf(page, pageIndex, paddingBytes)) };
}
