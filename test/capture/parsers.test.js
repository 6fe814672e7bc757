import { describe, expect, test } from "vitest";
import { parseSitemap } from "../../src/crawl/sitemap.js";
import { parseUrlList } from "../../src/crawl/url-list.js";
import { scanCss } from "../../src/content/css.js";
import { scanHtml } from "../../src/content/html/references.js";
import { scanScript } from "../../src/content/script.js";

describe("lists of URLs", () => {
  const A = "http://a.test/x";
  const B = "https://b.test/%C3%A9?q=1,2";
  const clean = `${A}\nhttps://b.test/é?q=1,2\n`;
  const urlsIn = (content) => Array.from(parseUrlList(Buffer.from(content), "list.txt"), String);

  test.for([
    ["clean", clean],
    ["BOM and CRLF", `\ufeff${clean.replaceAll("\n", "\r\n")}`],
    ["CR alone", clean.replaceAll("\n", "\r")],
    ["UTF-16", Buffer.from(`\ufeff${clean}`, "utf16le")],
    ["UTF-16, big-endian", Buffer.from(`\ufeff${clean}`, "utf16le").swap16()],
    ["title, comments and blanks", `My seeds\n\n# first\n  ${A}  # why\n\n${B}`],
    ["CSV", `name,url\nOne,${A}\n,\n"Two, too","${B}"\n`],
    ["semicolons", `URL;Name\n${A};One\n${B};Two\n`],
    ["tabs", `${A}\tOne\n${B}\tTwo\n`],
    ["a tab inside a CSV cell", `name,url\nOne\tmore,${A}\nTwo,"${B}"\n`],
    ["a code fence", `\`\`\`\n${clean}\`\`\`\n`],
    ["bullets", `- ${A}\n2. <${B}>\n`],
    ["no scheme, and capitals", `A.TEST/x\nHTTPS://B.test/é?q=1,2#part`],
  ])("%s", ([, content]) => expect(urlsIn(content)).toEqual([A, B]));

  test.for([
    [`${A}\nhtp://b.test/`, /list\.txt: line 2: expected an http\(s\) URL/],
    [`${A},One\n${A},Two`, /may end a column or belong to the URL/],
    ["just words", /lists no URLs/],
  ])("%j is refused", ([content, message]) => expect(() => urlsIn(content)).toThrow(message));
});

describe("every truncation of a document yields the start of its references", () => {
  const found = (scan, text) => {
    const references = [];
    scan(text, (reference) => references.push(reference));
    return references;
  };

  test.for([
    [
      "HTML",
      scanHtml,
      `<a href=1><!-- <a href=x> --><IMG SRC='2' srcset="3 1x,4 2x"><textarea><a href=x></textarea><p style="b: url(&quot;&#53;&quot;)">`,
    ],
    [
      "CSS",
      scanCss,
      String.raw`@import "1"; /* url(x) */ a { b: URL(2); content: "url(x)"; c: url("\33"), image-set("4" 1x, url(5) 2x) }`,
    ],
    [
      "script",
      (text, on) => scanScript(text, (path) => on(path.slice(2))),
      `import "./1"; /* import "./x" */ import a from './2'; export * from "./3"; import("./4"); import "./5";`,
    ],
    [
      "sitemap",
      (text, on) => parseSitemap(Buffer.from(`<urlset>${text}`), "map").pages.forEach(on),
      [1, 2, 3, 4, 5].map((n) => `<url><loc>${n}</loc></url>`).join(""),
    ],
  ])("%s", ([, scan, text]) => {
    const whole = found(scan, text);
    expect(whole).toEqual(["1", "2", "3", "4", "5"]);
    for (let end = 0; end < text.length; end++) {
      // The last may itself be cut.
      const complete = found(scan, text.slice(0, end)).slice(0, -1);
      expect(complete).toEqual(whole.slice(0, complete.length));
    }
  });
});
