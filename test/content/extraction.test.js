import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { findReferencesInText } from "../../src/content/document.js";
import { extractFromHtml } from "../../src/content/html/extract.js";
import { HtmlPage } from "../../src/content/page.js";

describe("an element's references", () => {
  // `listed` is where tables put the URL `u`, and `kind` is what the crawler takes it for.
  test.for([
    { html: "<a href=u>", listed: "links", kind: "link" },
    { html: "<AREA HREF='u'>", listed: "links", kind: "link" },
    { html: "<img src=u>", listed: "images", kind: "asset" },
    { html: "<img data-src=u>", kind: "asset" },
    { html: "<source srcset='u 2x'>", kind: "asset" },
    { html: "<link rel=preload imagesrcset='u 100w'>", kind: "asset" },
    { html: "<link rel='alternate stylesheet' href=u>", kind: "asset" },
    { html: "<link rel=next href=u>", kind: "link" },
    { html: "<link rel=preconnect href=u>" },
    { html: "<meta http-equiv=Refresh content=\"0; url='u'\">", kind: "asset" },
    { html: "<meta name=x content='0; url=u'>" },
    { html: "<video poster=u>", kind: "asset" },
    { html: "<svg><use xlink:href=u /></svg>", kind: "asset" },
    { html: "<p style='background: url(u)'>", kind: "asset" },
    { html: "<style>@import 'u';</style>", kind: "asset" },
    { html: '<script type=importmap>{"imports":{"a":"u"}}</script>', kind: "asset" },
    { html: "<iframe srcdoc='<a href=u>'></iframe>", kind: "link" },
    { html: "<template><img src=u></template>", kind: "asset" },
    { html: "<!-- <a href=u> -->" },
    { html: "<script>'<a href=u>'</script>" },
  ])("are found in $html", ({ html, listed, kind }) => {
    const references = [];
    const { links, images } = extractFromHtml(html, {
      links: true,
      onReference: (reference, foundKind) => references.push({ reference, kind: foundKind }),
    });
    expect(links).toMatchObject(listed === "links" ? [{ reference: "u" }] : []);
    expect(images).toMatchObject(listed === "images" ? [{ reference: "u" }] : []);
    expect(references).toEqual(kind ? [{ reference: "u", kind }] : []);
  });
});

test.for([
  { html: "<title> A\n &amp; B </title><title>second</title>", title: "A & B" },
  { html: "<!-- <title>no</title> --><script>'<title>no</title>'</script><title>yes</title>", title: "yes" },
  { html: "<svg><title>tooltip</title></svg><title>page</title>", title: "page" },
  { html: "<template><title>no</title></template>", title: undefined },
  { html: "<title>never closed", title: "never closed" },
])("the title of $html is $title, whatever else is extracted", ({ html, title }) => {
  expect(extractFromHtml(html, {}).title).toBe(title);
  expect(extractFromHtml(html, { text: true, links: true }).title).toBe(title);
});

test("text has a line for each block, and leaves out what a reader does not see", () => {
  const html = "<title>t</title><p>a<b>b</b>\n c<style>p{}</style><table><td>1<td>2</table><pre>x\ny</pre>";
  expect(extractFromHtml(html, { text: true }).text).toBe("ab c\n1 2\nx\ny");
});

test("the crawler and the tables use the same base, which is the first one outside a template", () => {
  const html = "<template><base href=/no/></template><base href=/yes/><base href=/later/><a href=x>";
  const urls = [];
  const page = new HtmlPage("http://a.test/", undefined, Buffer.from(`<html>${html}`), {}, () => {});
  page.forEachUrl("links", (url) => urls.push(url));
  expect(urls).toEqual(["http://a.test/yes/x"]);
  expect(findReferencesInText(html, "html", "http://a.test/").base).toBe("http://a.test/yes/");
});

test("asking for one part of a page gives the same as asking for all of them", () => {
  const fragment = fc.constantFrom(
    ..."a p td table pre title svg template script style b"
      .split(" ")
      .flatMap((name) => [`<${name}>`, `</${name}>`, `<${name}/>`]),
    "<a href=1>",
    "<img src=2 alt=x>",
    "<area href=3 alt=y>",
    "<base href=4>",
    "word",
    "\n",
    "url(5)",
  );
  const property = fc.property(fc.array(fragment, { maxLength: 40, size: "max" }), (fragments) => {
    const html = fragments.join("");
    const together = [];
    const alone = [];
    const all = extractFromHtml(html, {
      text: true,
      links: true,
      labels: true,
      onReference: (url) => together.push(url),
    });
    extractFromHtml(html, { onReference: (url) => alone.push(url) });
    expect(alone).toEqual(together);
    expect(extractFromHtml(html, {}).title).toBe(all.title);
    expect(extractFromHtml(html, { text: true }).text).toBe(all.text);
    expect(extractFromHtml(html, { links: true, labels: true })).toEqual({ ...all, text: "" });
  });
  fc.assert(property, { numRuns: 500 });
});
