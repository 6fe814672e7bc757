// A generated web whose graph is known without reading any HTML.
import { brotliCompressSync } from "node:zlib";
import { chunked, gzip, noise } from "./archives.js";
import { capture } from "./replay.js";

const HOSTS = ["www.alpha.org", "blog.alpha.org", "beta.co.uk", "xn--bcher-kva.example", "gamma.github.io"];

/** The ways to write a link, each as a function of the target, the page and the anchor text. */
const SPELLINGS = [
  (to, _, text) => `<a href="${to}">${text}</a>`,
  (to, _, text) => `<A class=x HREF='${to}#part'> <b>${text}</b>\n</A>`,
  (to, _, text) => `<a href=" ${to.replace("https:", "")}\n">${text}</a>`,
  (to, _, text) =>
    `<map><area alt="${text}" href="${to.replaceAll("&", "&amp;").replace("/p", "/&#x70;")}"></map>`,
  (to, from, text) =>
    `<a href="${new URL(to).host === new URL(from).host ? to.replace(/^.*?\/d/, "../d") : to.replace("xn--bcher-kva", "B&uuml;cher")}">${text}</a>`,
];
const DECOYS = `<!-- <a href="/comment">no</a> --><script>document.write('<a href="/script">no</a>')</script>
<textarea><a href="/textarea"></textarea><link rel=next href="/link"><a name=top></a><a href="mailto:a@alpha.org"></a>`;
/** The ways to send a page, each giving its body and headers. */
const CODINGS = [
  (html) => [Buffer.from(html), { type: "text/html; charset=utf-8" }],
  (html) => [Buffer.from(`<meta charset=windows-1252>${html}`, "latin1"), {}],
  (html) => [Buffer.from(`\ufeff${html}`, "utf16le"), {}],
  (html) => [
    chunked(gzip(Buffer.from(html)), 50),
    { type: "TEXT/HTML;charset=UTF-8", headers: ["Transfer-Encoding: chunked", "Content-Encoding: gzip"] },
  ],
  (html) => [brotliCompressSync(`\ufeff${html}`), { headers: ["Content-Encoding: br"] }],
];

/** `filler` is how many incompressible bytes each page has besides. */
export function generatedSite(count, filler = 0) {
  const urlOf = (i) => `https://${HOSTS[i % HOSTS.length]}/d${i % 3}/p${i}${i % 4 ? "" : "?a=1&b=2"}`;
  const pages = Array.from({ length: count }, (_, i) => {
    const dice = noise(16, i);
    const links = [...dice.subarray(1, 1 + (dice[0] % 9))].map((die, n) => ({
      to: die < 30 ? `https://outside${die % 3}.net/d0/p${die}` : urlOf((die * (n + 1) + i) % count),
      text: `café ${i}.${n}`,
    }));
    return { url: urlOf(i), title: `Page ${i}`, year: 2020 + (i % 3), links };
  });
  const records = pages.map(({ url, title, year, links }, i) => {
    const anchors = links.map(({ to, text }, n) => SPELLINGS[(i + n) % SPELLINGS.length](to, url, text));
    const padding = filler ? `<!--${noise(filler, i).toString("base64")}-->` : "";
    const html = `<title>${title}</title>${DECOYS}${anchors.join(" ")}${padding}`;
    const [body, options] = CODINGS[filler ? 0 : (i >> 1) % CODINGS.length](html);
    return capture(url, body, { date: String(year), ...options });
  });
  return { pages, records };
}
