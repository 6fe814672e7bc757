// Checks the rewriting of URLs, markup and cookies, without a browser.
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { MediaType } from "../../src/message/media-type.js";
import { addressesOf } from "../../src/replay/rewrite/addresses.js";
import { rewriteBody, treatmentOf } from "../../src/replay/rewrite/body.js";

const SITES = addressesOf({ root: "v.localhost:80" });
const PATHS = addressesOf({ prefix: "http://lan:81/c/1mp_/" });
const BASE = "https://example.com/dir/page";
/** The replay origin of https://x.org in the layout with an origin for each site. */
const X_ORG = "http://x.org.s.v.localhost:80";

/** Rewrites a body. The argument and the result have one character for each byte. */
function rewritten(text, treatment = "html", { addresses = SITES, shim } = {}) {
  const options = { treatment, url: BASE, addresses, shim };
  const bytes = rewriteBody(Buffer.from(text, "latin1"), MediaType.parse("text/html"), options);
  return Buffer.from(bytes).toString("latin1");
}

test.for([
  { layout: "sites", addresses: SITES },
  { layout: "paths", addresses: PATHS },
])("a reference leads to the same URL in replay, in the layout $layout", ({ addresses }) => {
  const schemesAndHosts = ["https:", "HTTP:", "x.org", "[::1]", ":8080"];
  const pathParts = ["//", "/", "\\", "../", "%2e%2e/", "./", "a"];
  const otherParts = ["?q=/../", "#f", " ", "\n", "é"];
  const parts = fc.array(fc.constantFrom(...schemesAndHosts, ...pathParts, ...otherParts), { maxLength: 6 });
  const knownHost = /^https?:\/\/(?:x\.org|example\.com|\[::1\]|a)[:/]/;
  fc.assert(
    fc.property(parts, (chosenParts) => {
      const reference = chosenParts.join("");
      fc.pre(URL.canParse(reference, BASE));
      const expected = new URL(reference, BASE).href;
      fc.pre(knownHost.test(expected));
      const address = new URL(addresses.rewrite(reference, BASE), addresses.toReplay(BASE)).href;
      expect(new URL(addresses.toArchived(address)).href).toBe(expected);
    }),
    { numRuns: 3000 },
  );
});

test.for([
  {
    subject: "a URL with high bytes and character references",
    html: "<a HREF=https://x.org/?a&amp;b=\xe9&eacute;>",
    expected: `<a href="${X_ORG}/?a&#38;b=\xe9&#233;">`,
  },
  {
    subject: "a URL with escaped slashes and a quote",
    html: "<img src='https:&#x2F;&#x2F;x.org/\"'>",
    expected: `<img src="${X_ORG}/&#34;">`,
  },
  {
    subject: "a refresh",
    html: "<meta http-equiv=Refresh content=\"0; URL='//x.org/'\">",
    expected: `<meta http-equiv=Refresh content="0; URL=${X_ORG}/">`,
  },
  {
    subject: "an integrity hash",
    html: "<script integrity=abc src=/a.js></script>",
    expected: '<script integrity="" src=/a.js></script>',
  },
  {
    subject: "an inline stylesheet",
    html: "<style>@import '//x.org/a'; a { b: url( //x.org/b ) }</style>",
    expected: `<style>@import "${X_ORG}/a"; a { b: url("${X_ORG}/b") }</style>`,
  },
  {
    subject: "a srcdoc frame",
    html: '<iframe srcdoc="<img src=//x.org/>">',
    expected: `<iframe srcdoc="&#60;img src=&#34;${X_ORG}/&#34;>">`,
  },
  {
    subject: "inline SVG",
    html: "<svg><title/><use href=//x.org/a#b /></svg>",
    expected: `<svg><title/><use href="${X_ORG}/a#b" /></svg>`,
  },
  {
    subject: "a dynamic import",
    html: '<script>import("https://x.org/a"); import(b, c)</script>',
    expected: `<script>import("${X_ORG}/a"); import((globalThis.__warcsmithImport||String)(b), c)</script>`,
  },
])("$subject is rewritten", ({ html, expected }) => {
  expect(rewritten(html)).toBe(expected);
});

describe("srcset", () => {
  test.for([
    {
      subject: "commas in and between URLs",
      srcset: "//x.org/a,b 1x,//x.org/c, /d 3x",
      expected: `${X_ORG}/a,b 1x,${X_ORG}/c, /d 3x`,
    },
    {
      subject: "unusual spacing and descriptors",
      srcset: ",,//x.org/a\n\t1.50x ,  //x.org/b,,  ",
      expected: `,,${X_ORG}/a\n\t1.50x ,  ${X_ORG}/b,,  `,
    },
    {
      subject: "the same URL twice",
      srcset: "//x.org/a 1x, //x.org/a 2x",
      expected: `${X_ORG}/a 1x, ${X_ORG}/a 2x`,
    },
    {
      subject: "a URL inside another",
      srcset: "/fit/9,//x.org/a 1x, //x.org/a 2x",
      expected: `/fit/9,//x.org/a 1x, ${X_ORG}/a 2x`,
    },
    {
      subject: "an invalid candidate",
      srcset: "//x.org/ab big, //x.org/a 2x",
      expected: `//x.org/ab big, ${X_ORG}/a 2x`,
    },
    {
      subject: "the byte A0 in UTF-8",
      srcset: "//x.org/\xc3\xa0,//x.org/b 1x",
      expected: `${X_ORG}/\xc3\xa0,//x.org/b 1x`,
    },
  ])("only the URLs change in a value with $subject", ({ srcset, expected }) => {
    expect(rewritten(`<img srcset="${srcset}">`)).toBe(`<img srcset="${expected}">`);
  });

  test("an invalid candidate prints nothing, and the console works afterwards", () => {
    const log = vi.spyOn(console, "log");
    onTestFinished(() => log.mockRestore());
    rewritten('<img srcset="//x.org/a big">');
    expect(log).not.toHaveBeenCalled();
    expect(console.log).toBe(log);
  });

  test("a value with a million commas in a row is left as it is", () => {
    const html = `<img srcset="//x.org/${",".repeat(1_000_000)}a,">`;
    expect(rewritten(html)).toBe(html);
  });
});

test.for([
  { type: "text/html", destination: "iframe", treatment: "html" },
  { type: "text/html", destination: "empty", treatment: undefined },
  { type: "text/html", destination: "unknown", treatment: undefined },
  { type: "text/html", destination: "script", treatment: "script" },
  { type: "application/xhtml+xml", destination: "iframe", treatment: "xhtml" },
  { type: "image/svg+xml", destination: "image", treatment: "svg" },
  { type: "text/css", destination: "unknown", treatment: "css" },
  { type: "text/plain", destination: "style", treatment: "css" },
  { type: "application/x-javascript", destination: "unknown", treatment: "script" },
  { type: "text/javascript", destination: "sharedworker", treatment: "worker" },
  { type: "text/javascript", destination: "empty", treatment: undefined },
  { type: "application/json", destination: "script", treatment: undefined },
  { type: "application/vnd.apple.mpegurl", destination: "empty", treatment: "hls" },
  { type: "application/dash+xml", destination: "empty", treatment: "dash" },
  { type: "image/png", destination: "image", treatment: undefined },
])(
  "$type for the destination $destination gets the treatment $treatment",
  ({ type, destination, treatment }) => {
    expect(treatmentOf(MediaType.parse(type), destination)).toBe(treatment);
  },
);

describe("what needs no rewriting keeps every byte", () => {
  test("in every truncation of a page with URLs in comments, text and scripts", () => {
    const html = `\xef\xbb\xbf<!-- <img src=//x.org/> --><A href='/a' data-url="https://x.org/">\xff https://x.org/<textarea><img src=//x.org/></textarea>
    <script>const a = "<img src='https://x.org/'>", b = "import x from 'https://x.org/'"</script><script type=application/json>["https://x.org/"]</script>`;
    for (let end = 0; end <= html.length; end++)
      expect(rewritten(html.slice(0, end))).toBe(html.slice(0, end));
  });

  test("in random markup", () => {
    const unit = fc.constantFrom(..."<>a=\"' &;\xe9", "<img src", "<script>", "<style>", "url(");
    fc.assert(
      fc.property(fc.string({ unit }), (text) => {
        expect(rewritten(text)).toBe(text);
      }),
    );
  });
});

test.for([
  {
    subject: "a page, after the doctype",
    treatment: "html",
    text: "<!doctype html><html><head x><title>",
    expected: '<!doctype html><html><head x><script src="/s.js"></script><title>',
  },
  {
    subject: "a worker, which stays strict",
    treatment: "worker",
    text: "'use strict'; a()",
    expected: "\"use strict\";SHIM;\n'use strict'; a()",
  },
  {
    subject: "a module worker",
    treatment: "worker",
    text: "export {}",
    expected: 'import "/s.js";export {}',
  },
])("the shim comes first in $subject", ({ treatment, text, expected }) => {
  const shim = { url: "/s.js", source: () => "SHIM;" };
  expect(rewritten(text, treatment, { shim })).toBe(expected);
});

test("under paths, references follow <base>", () => {
  const html = rewritten("<base href=//x.org/><a href=/a>", "html", { addresses: PATHS });
  expect(html).toContain('"http://lan:81/c/1mp_/https://x.org/a"');
});

test("an HLS playlist is rewritten", () => {
  const playlist = '#EXT-X-KEY:URI="https://x.org/k"\nhttps://x.org/1.ts\n2.ts';
  expect(rewritten(playlist, "hls")).toBe(`#EXT-X-KEY:URI="${X_ORG}/k"\n${X_ORG}/1.ts\n2.ts`);
});

test("a page in UTF-16 is rewritten as UTF-8 with a byte order mark", () => {
  const utf16 = Buffer.from("\ufeff<a href=//x.org>é", "utf16le").toString("latin1");
  expect(rewritten(utf16)).toBe(`\xef\xbb\xbf<a href="${X_ORG}">\xc3\xa9`);
});

test("a cookie's domain is that of its site's replay origin", () => {
  expect(SITES.cookie("a=b; domain=.example.com; Secure", BASE)).toBe(
    "a=b; Domain=example.com.s.v.localhost; Secure",
  );
});

test("under paths, a cookie is limited to its site by its path", () => {
  expect(PATHS.cookie("a=b; Domain=example.com; Path=/; Secure", BASE)).toBe(
    "a=b; Path=/c/1mp_/https://example.com/",
  );
});
