import { readFileSync } from "node:fs";
import { join as joinPath } from "node:path";
import { expect, test } from "vitest";
import { cdxLines, indexWarc, readRecord } from "warcsmith";
import {
  chunked,
  gzip,
  httpBlock,
  join,
  offsetsOf,
  page,
  record,
  request,
  response,
  revisit,
} from "../support/archives.js";
import { collect } from "../support/read.js";
import { corpus, file, jwarc, warcsmith } from "../support/system.js";

const SHA1_OF_HELLO = "VL2MMHO4YXUKFWV63YHTWSBM3GXKSQ2N";
const digest = { "WARC-Payload-Digest": "sha1:aaf4c61ddcc5e8a2dabede0f3b482cd9aea9434d" };
const records = [
  record({ type: "warcinfo" }),
  response(
    httpBlock("hello", ["Content-Type: text/html; charset=x", "Location: /a b"], "HTTP/1.1 302 Found"),
    { url: "http://www.example.com/z", fields: digest },
  ),
  request("GET / HTTP/1.1\r\n\r\n"),
  revisit(httpBlock(), { url: "http://example.com/y", fields: digest }),
  page("x y", "hello", { fields: digest }),
  record({ type: "response", url: "dns:example.com", fields: { "Content-Type": "text/dns" } }),
  response(httpBlock("hello", []), { url: "http://example.com/untyped", fields: digest }),
  record({
    type: "response",
    url: "gemini://example.com/g",
    block: "20 text/gemini\r\nhello",
    fields: { "Content-Type": "application/gemini", ...digest },
  }),
];
const parts = records.map((part) => gzip(part));
/** The last three fields of a record's line: its length, offset and file name. */
const locationOf = (i) => `${parts[i].length} ${offsetsOf(parts)[i]} a%20b.warc.gz`;
const sample = () => file(join(parts), "a b.warc.gz");

test("the default index is CDX11, sorted", async () => {
  expect(await warcsmith(["cdx", "-q", sample()])).toMatchObject({
    status: 0,
    lines: [
      " CDX N b a m s k r M S V g",
      `com,example)/g 20240506070809 gemini://example.com/g text/gemini 200 ${SHA1_OF_HELLO} - - ${locationOf(7)}`,
      `com,example)/untyped 20240506070809 http://example.com/untyped application/octet-stream 200 ${SHA1_OF_HELLO} - - ${locationOf(6)}`,
      `com,example)/x%20y 20240506070809 http://example.com/x%20y text/plain 200 ${SHA1_OF_HELLO} - - ${locationOf(4)}`,
      `com,example)/y 20240506070809 http://example.com/y warc/revisit 200 ${SHA1_OF_HELLO} - - ${locationOf(3)}`,
      `com,example)/z 20240506070809 http://www.example.com/z text/html 302 ${SHA1_OF_HELLO} /a%20b - ${locationOf(1)}`,
    ],
  });
});

test.for([
  { command: "cdx", flags: [] },
  { command: "cdxj", flags: [] },
  { command: "cdx", flags: ["-f", "CDX9"] },
  { command: "cdx", flags: ["--format", "CDX10", "--no-header", "-r"] },
  { command: "cdx", flags: ["-f", "CDXJ", "-w"] },
  { command: "cdx", flags: ["-f", "a b e k V", "-d"] },
  { command: "cdx", flags: ["-t", "revisit,resource"] },
  { command: "cdx", flags: ["-s", "-p"] },
])("$command with $flags prints what jwarc does", async ({ command, flags }, context) => {
  const path = sample();
  const theirs = await jwarc(context)([command, ...flags, path]);
  expect(theirs.lines.length).toBeGreaterThan(2);
  expect((await warcsmith([command, "--no-sort", ...flags, path])).lines).toEqual(theirs.lines);
});

test("real archives are indexed and listed as by jwarc", async (context) => {
  const root = corpus(context);
  const peer = jwarc(context);
  const files = [
    "netarchivesuite+jwat/IAH-20080430204825-00000-blackbook.warc.gz",
    "netarchivesuite+jwat/IAH-20080430204825-00000-blackbook.arc.gz",
    "netarchivesuite+jwat/small_BNF.arc",
    "iipc+webarchive-commons/IAH-urls-wget.warc",
    "chatnoir-eu+chatnoir-resiliparse/warcfile.warc.gz",
    "webrecorder+py-wacz/example-iana.warc",
    "archivesunleashed+aut/example.pdf.warc.gz",
  ].map((name) => joinPath(root, name));
  expect((await warcsmith(["ls", ...files])).lines).toEqual((await peer(["ls", ...files])).lines);

  const fieldsOf = ({ lines }) => lines.map((line) => line.split(" "));
  const ours = fieldsOf(await warcsmith(["cdx", "--no-sort", ...files]));
  const theirs = fieldsOf(await peer(["cdx", ...files]));
  expect(ours.length).toBeGreaterThan(600);
  // The key is left out, because keys.test.js compares it with Python's. So is a digest that jwarc did not compute.
  const digestField = 5;
  const comparable = (fields, i) => {
    const digestOrNone = theirs[i]?.[digestField] === "-" ? "-" : fields[digestField];
    return fields.with(digestField, digestOrNone).slice(1).join(" ");
  };
  expect(ours.map(comparable)).toEqual(theirs.map(comparable));
});

test("revisits can be left out", async () => {
  expect((await warcsmith(["cdx", "--revisits-excluded", "--no-header", "-f", "m", sample()])).lines).toEqual(
    ["application/octet-stream", "text/gemini", "text/html", "text/plain"],
  );
});

test("a missing digest is computed over the de-chunked payload", async () => {
  const bytes = join(
    response(httpBlock(chunked("hello", 2), ["Transfer-Encoding: chunked"])),
    page("a", "hello"),
    revisit(httpBlock()),
  );
  expect((await collect(indexWarc(bytes))).map((entry) => entry.digest?.raw)).toEqual([
    `sha1:${SHA1_OF_HELLO}`,
    `sha1:${SHA1_OF_HELLO}`,
    undefined,
  ]);
});

test("every entry leads back to its record", async () => {
  const path = sample();
  const entries = await collect(indexWarc(path));
  expect(
    await Promise.all(
      entries.map(async ({ offset, length }) => (await readRecord(path, { offset, length })).url),
    ),
  ).toEqual(entries.map((entry) => entry.url));
  expect(entries).toHaveLength(5);
});

test("a file without offsets is refused with the remedy, and the other files are indexed", async () => {
  const whole = file(gzip(join(records)));
  const { status, lines, stderr } = await warcsmith(["cdxj", whole, sample()]);
  expect(status).toBe(1);
  expect(lines).toHaveLength(5);
  expect(stderr).toMatch(/error: .*test\.warc.*warcsmith convert.*\[not-seekable\]/);
  await expect(collect(cdxLines([whole]))).rejects.toMatchObject({ code: "not-seekable" });
});

test("a record that cannot be indexed is reported", async () => {
  const bytes = join(page("a", "", { fields: { "WARC-Date": "soon" } }), page("b"));
  const { status, lines, stderr } = await warcsmith(["cdxj", "-"], { input: bytes });
  expect(status).toBe(1);
  expect(lines).toHaveLength(1);
  expect(stderr).toContain("[unindexable]");
  await expect(collect(indexWarc(bytes))).rejects.toMatchObject({ code: "unindexable", offset: 0 });
});

test("archived text cannot add a field or a line, or drive a terminal", async () => {
  const bytes = response(httpBlock("", ["Location: \x1b[2J x\ty", 'Content-Type: a/"b\x07']), {
    url: 'http://example.com/\x1b\xc2\x9b "\nx',
  });
  const [, cdx] = await collect(cdxLines([bytes]));
  const [cdxj] = await collect(cdxLines([bytes], { format: "CDXJ" }));
  expect(cdx.split(" ")).toHaveLength(11);
  const printableAscii = /^[ -~]+$/;
  expect(cdx).toMatch(printableAscii);
  expect(cdxj).toMatch(printableAscii);
  expect(JSON.parse(cdxj.slice(cdxj.indexOf("{"))).url).toBe('http://example.com/\x1b\x9b "\nx');
});

test("the name of the output chooses the format", async () => {
  const path = sample();
  await warcsmith(["cdx", path, "-o", `${path}.cdxj`]);
  expect(readFileSync(`${path}.cdxj`, "utf8")).toBe((await warcsmith(["cdxj", path])).stdout);
});
