// How `text()` chooses the charset of a body.
import { describe, expect, test } from "vitest";
import { httpBlock, record, response } from "../support/archives.js";
import { read } from "../support/read.js";

async function textOf(archive) {
  const { records } = await read(archive, {}, async ({ content }) => ({ text: await content.text() }));
  return records[0].text;
}

const KOI8_META = "<meta charset=koi8-r>";
const LATIN1_XML = '<?xml version="1.0" encoding="latin1"?>';

describe.each([
  { type: "text/plain; charset=windows-1252", bytes: "\x80 \x93", expected: "€ “" },
  { type: 'text/plain; charset="Shift_JIS"', bytes: "\x93\xfa\x96\x7b", expected: "日本" },
  { type: "text/html", bytes: `${KOI8_META}\xc4\xc1`, expected: `${KOI8_META}да` },
  { type: "text/html; charset=utf-8", bytes: `${KOI8_META}\xc3\xa9`, expected: `${KOI8_META}é` },
  { type: "text/plain; charset=latin1", bytes: "\xff\xfeh\0i\0", expected: "hi" },
  { type: "text/plain; charset=nonsense", bytes: "\xc3\xa9", expected: "é" },
  { type: "text/xml", bytes: `${LATIN1_XML}\xe9`, expected: `${LATIN1_XML}é` },
  { type: "text/plain; charset=latin1, text/plain", bytes: "\xe9", expected: "é" },
  { type: "application/json", bytes: "\xef\xbb\xbf\xc3\xa9", expected: "é" },
])("a body of the type $type", ({ type, bytes, expected }) => {
  test("is decoded in an HTTP response", async () => {
    expect(await textOf(response(httpBlock(bytes, [`Content-Type: ${type}`])))).toBe(expected);
  });

  test("is decoded in a resource record", async () => {
    expect(await textOf(record({ block: bytes, fields: { "Content-Type": type } }))).toBe(expected);
  });
});
