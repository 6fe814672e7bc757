import fc from "fast-check";
import { expect, test } from "vitest";
import { MediaType } from "../../src/message/media-type.js";
import { addressesOf } from "../../src/replay/rewrite/addresses.js";
import { rewriteBody } from "../../src/replay/rewrite/body.js";

const SITES = addressesOf({ root: "v.localhost:80" });
const PATHS = addressesOf({ prefix: "http://lan:81/c/1mp_/" });
const BASE = "https://example.com/dir/page";
const X = "http://x.org.s.v.localhost:80";

const rewritten = (text, treatment = "html", { addresses = SITES, shim } = {}) =>
  Buffer.from(
    rewriteBody(Buffer.from(text, "latin1"), MediaType.parse("text/html"), {
      treatment,
      url: BASE,
      addresses,
      shim,
    }),
  ).toString("latin1");

test.for(Object.entries({ SITES, PATHS }))(
  "%s: a reference leads to the same URL in replay",
  ([, addresses]) => {
    const pieces = fc.constantFrom(
      "https:",
      "HTTP:",
      "//",
      "/",
      "\\",
      "../",
      "%2e%2e/",
      "./",
      "x.org",
      "[::1]",
      ":8080",
      "a",
      "?q=/../",
      "#f",
      " ",
      "\n",
      "é",
    );
    fc.assert(
      fc.property(fc.array(pieces, { maxLength: 6 }), (parts) => {
        const reference = parts.join("");
        fc.pre(
          URL.canParse(reference, BASE) &&
            /^https?:\/\/(?:x\.org|example\.com|\[::1\]|a)[:/]/.test(new URL(reference, BASE).href),
        );
        const address = new URL(addresses.rewrite(reference, BASE), addresses.toReplay(BASE)).href;
        expect(new URL(addresses.toArchived(address)).href).toBe(new URL(reference, BASE).href);
      }),
      { numRuns: 3000 },
    );
  },
);

test.for([
  ["<a HREF=https://x.org/?a&amp;b=\xe9&eacute;>", `<a href="${X}/?a&#38;b=\xe9&#233;">`],
  ["<img src='https:&#x2F;&#x2F;x.org/\"'>", `<img src="${X}/&#34;">`],
  ['<img srcset="//x.org/a,b 1x,//x.org/c, /d 3x">', `<img srcset="${X}/a,b 1x,${X}/c, /d 3x">`],
  [
    "<meta http-equiv=Refresh content=\"0; URL='//x.org/'\">",
    `<meta http-equiv=Refresh content="0; URL=${X}/">`,
  ],
  ["<script integrity=abc src=/a.js></script>", '<script integrity="" src=/a.js></script>'],
  [
    "<style>@import '//x.org/a'; a { b: url( //x.org/b ) }</style>",
    `<style>@import "${X}/a"; a { b: url("${X}/b") }</style>`,
  ],
  ['<iframe srcdoc="<img src=//x.org/>">', `<iframe srcdoc="&#60;img src=&#34;${X}/&#34;>">`],
  ["<svg><title/><use href=//x.org/a#b /></svg>", `<svg><title/><use href="${X}/a#b" /></svg>`],
  [
    '<script>import("https://x.org/a"); import(b, c)</script>',
    `<script>import("${X}/a"); import((globalThis.__warcsmithImport||String)(b), c)</script>`,
  ],
])("%s", ([html, expected]) => expect(rewritten(html)).toBe(expected));

test("what needs no rewriting keeps every byte", () => {
  const html = `\xef\xbb\xbf<!-- <img src=//x.org/> --><A href='/a' data-url="https://x.org/">\xff https://x.org/<textarea><img src=//x.org/></textarea>
    <script>const a = "<img src='https://x.org/'>", b = "import x from 'https://x.org/'"</script><script type=application/json>["https://x.org/"]</script>`;
  for (let end = 0; end <= html.length; end++) expect(rewritten(html.slice(0, end))).toBe(html.slice(0, end));
  fc.assert(
    fc.property(
      fc.string({ unit: fc.constantFrom(..."<>a=\"' &;\xe9", "<img src", "<script>", "<style>", "url(") }),
      (text) => rewritten(text) === text,
    ),
  );
});

test("the shim comes first, and after the doctype", () => {
  const shim = { url: "/s.js", source: () => "SHIM;" };
  expect(rewritten("<!doctype html><html><head x><title>", "html", { shim })).toBe(
    '<!doctype html><html><head x><script src="/s.js"></script><title>',
  );
  expect(rewritten("'use strict'; a()", "worker", { shim })).toBe("\"use strict\";SHIM;\n'use strict'; a()");
  expect(rewritten("export {}", "worker", { shim })).toBe('import "/s.js";export {}');
});

test("under paths, references follow <base>; playlists and UTF-16 are rewritten too", () => {
  expect(rewritten("<base href=//x.org/><a href=/a>", "html", { addresses: PATHS })).toContain(
    '"http://lan:81/c/1mp_/https://x.org/a"',
  );
  expect(rewritten('#EXT-X-KEY:URI="https://x.org/k"\nhttps://x.org/1.ts\n2.ts', "hls")).toBe(
    `#EXT-X-KEY:URI="${X}/k"\n${X}/1.ts\n2.ts`,
  );
  expect(rewritten(Buffer.from("\ufeff<a href=//x.org>é", "utf16le").toString("latin1"))).toBe(
    `\xef\xbb\xbf<a href="${X}">\xc3\xa9`,
  );
});

test("a cookie's domain is its replay origin's", () => {
  expect(SITES.cookie("a=b; domain=.example.com; Secure", BASE)).toBe(
    "a=b; Domain=example.com.s.v.localhost; Secure",
  );
  expect(PATHS.cookie("a=b; Domain=example.com; Path=/; Secure", BASE)).toBe(
    "a=b; Path=/c/1mp_/https://example.com/",
  );
});
