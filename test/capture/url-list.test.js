// Lists of URLs, as people really save them.
import { expect, test } from "vitest";
import { parseUrlList } from "../../src/crawl/url-list.js";

const FIRST = "http://a.test/x";
const SECOND = "https://b.test/%C3%A9?q=1,2";
const CLEAN = `${FIRST}\nhttps://b.test/é?q=1,2\n`;

const urlsIn = (content) => Array.from(parseUrlList(Buffer.from(content), "list.txt"), String);

test.for([
  { form: "one URL on each line", content: CLEAN },
  { form: "a BOM and CRLF", content: `\ufeff${CLEAN.replaceAll("\n", "\r\n")}` },
  { form: "CR alone", content: CLEAN.replaceAll("\n", "\r") },
  { form: "little-endian UTF-16", content: Buffer.from(`\ufeff${CLEAN}`, "utf16le") },
  { form: "big-endian UTF-16", content: Buffer.from(`\ufeff${CLEAN}`, "utf16le").swap16() },
  { form: "a title, comments and blanks", content: `My seeds\n\n# first\n  ${FIRST}  # why\n\n${SECOND}` },
  { form: "commas", content: `name,url\nOne,${FIRST}\n,\n"Two, too","${SECOND}"\n` },
  { form: "semicolons", content: `URL;Name\n${FIRST};One\n${SECOND};Two\n` },
  { form: "bars", content: `URL|Name\n${FIRST}|One\n${SECOND}|Two\n` },
  { form: "tabs", content: `${FIRST}\tOne\n${SECOND}\tTwo\n` },
  { form: "a tab inside a CSV cell", content: `name,url\nOne\tmore,${FIRST}\nTwo,"${SECOND}"\n` },
  { form: "a code fence", content: `\`\`\`\n${CLEAN}\`\`\`\n` },
  { form: "bullets", content: `- ${FIRST}\n2. <${SECOND}>\n` },
  { form: "capitals and a missing scheme", content: `A.TEST/x\nHTTPS://B.test/é?q=1,2#part` },
])("a list with $form gives its URLs", ({ content }) => {
  expect(urlsIn(content)).toEqual([FIRST, SECOND]);
});

test.for([
  {
    fault: "a mistyped URL",
    content: `${FIRST}\nhtp://b.test/`,
    message: /list\.txt: line 2: expected an http\(s\) URL/,
  },
  {
    fault: "an ambiguous comma",
    content: `${FIRST},One\n${FIRST},Two`,
    message: /may end a column or belong to the URL/,
  },
  { fault: "no URLs", content: "just words", message: /lists no URLs/ },
])("a list with $fault is refused", ({ content, message }) => {
  expect(() => urlsIn(content)).toThrow(message);
});
