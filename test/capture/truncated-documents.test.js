// A crawl may get only the start of a document, and must not find references in it that the whole does not have.
import { expect, test } from "vitest";
import { scanCss } from "../../src/content/css.js";
import { scanHtml } from "../../src/content/html/extract.js";
import { scanScript } from "../../src/content/script.js";
import { parseSitemap } from "../../src/crawl/sitemap.js";

/** Every document below has these references, and uses `x` for what only looks like one. */
const REFERENCES = ["1", "2", "3", "4", "5"];

function referencesFoundBy(scan, text) {
  const references = [];
  scan(text, (reference) => references.push(reference));
  return references;
}

test.for([
  {
    language: "HTML",
    referencesIn: (text) => referencesFoundBy(scanHtml, text),
    text: `<a href=1><!-- <a href=x> --><IMG SRC='2' srcset="3 1x,4 2x"><textarea><a href=x></textarea><p style="b: url(&quot;&#53;&quot;)">`,
  },
  {
    language: "CSS",
    referencesIn: (text) => referencesFoundBy(scanCss, text),
    text: String.raw`@import "1"; /* url(x) */ a { b: URL(2); content: "url(x)"; c: url("\33"), image-set("4" 1x, url(5) 2x) }`,
  },
  {
    language: "a script",
    referencesIn: (text) => referencesFoundBy(scanScript, text).map((path) => path.slice("./".length)),
    text: `import "./1"; /* import "./x" */ import a from './2'; export * from "./3"; import("./4"); import "./5";`,
  },
  {
    language: "a sitemap",
    referencesIn: (text) => parseSitemap(Buffer.from(`<urlset>${text}`), "map").pages,
    text: REFERENCES.map((reference) => `<url><loc>${reference}</loc></url>`).join(""),
  },
])("every truncation of $language yields the first of its references", ({ referencesIn, text }) => {
  expect(referencesIn(text)).toEqual(REFERENCES);
  for (let length = 0; length < text.length; length++) {
    // The last reference may itself be cut.
    const complete = referencesIn(text.slice(0, length)).slice(0, -1);
    expect(complete).toEqual(REFERENCES.slice(0, complete.length));
  }
});
