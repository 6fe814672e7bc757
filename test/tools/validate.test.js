import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join as joinPath } from "node:path";
import { describe, expect, test } from "vitest";
import { validateWarc } from "warcsmith";
import {
  arcHeader,
  arcRecord,
  chunked,
  flipped,
  gzip,
  httpBlock,
  inPieces,
  join,
  noise,
  offsetsOf,
  page,
  record,
  response,
  revisit,
} from "../support/archives.js";
import { collect } from "../support/read.js";
import { corpus, file, jwarc, warcsmith } from "../support/system.js";
import { written } from "../support/write.js";

const digestOf = (bytes, algorithm = "sha1", encoding = "hex") =>
  `${algorithm}:${createHash(algorithm.replace("-", "")).update(bytes).digest(encoding)}`;
const findingsIn = (source, options) => collect(validateWarc(source, options));
const error = (code) => ({ severity: "error", code });
const warning = (code) => ({ severity: "warning", code });

/** A resource record whose block is "hello". */
const helloWith = (fields, options) => page("a", "hello", { fields, ...options });
const CHUNKED_HELLO = chunked("hello", 2);
/** A response whose payload is "hello", sent in chunks. */
const chunkedHelloWith = (payloadDigest) =>
  response(httpBlock(CHUNKED_HELLO, ["Transfer-Encoding: chunked"]), {
    fields: { "WARC-Payload-Digest": payloadDigest },
  });
const member = gzip(page("a"));
const wholeFileGzip = gzip(join(page("a"), page("b")));

test.each([
  { input: "a sound record", bytes: page("a") },
  ...["hex", "base64", "base64url"].map((encoding) => ({
    input: `a digest in ${encoding}`,
    bytes: helloWith({
      "WARC-Block-Digest": digestOf("hello", "SHA-256", encoding),
      "WARC-Payload-Digest": digestOf("hello", "md5", encoding),
    }),
  })),
  { input: "a digest of the de-chunked payload", bytes: chunkedHelloWith(digestOf("hello")) },
  {
    input: "a revisit's payload digest",
    bytes: revisit(httpBlock("", ["Content-Length: 5"]), {
      fields: { "WARC-Profile": "urn:x:p", "WARC-Payload-Digest": digestOf("hello") },
    }),
  },
  {
    input: "a short body that is marked as truncated",
    bytes: response(httpBlock("hello", ["Content-Length: 9"]), { fields: { "WARC-Truncated": "time" } }),
  },
  {
    input: "a fraction of a second in WARC 1.1",
    bytes: helloWith({ "WARC-Date": "2020-01-02T03:04:05.6Z" }),
  },
  { input: "a bracketed URI in WARC 1.0", bytes: record({ url: "<http://a/>", version: "WARC/1.0" }) },
  { input: "an ARC file", bytes: join(arcHeader(), arcRecord("http://a/", httpBlock())) },
])("$input has no finding", async ({ bytes }) => {
  expect(await findingsIn(bytes)).toEqual([]);
});

test.each([
  {
    input: "a digest of the chunked bytes",
    bytes: chunkedHelloWith(digestOf(CHUNKED_HELLO)),
    code: "chunked-payload-digest",
  },
  {
    input: "an unknown algorithm",
    bytes: helloWith({ "WARC-Block-Digest": "future:abc" }),
    code: "unchecked-digest",
  },
  {
    input: "a server's odd status line",
    bytes: response(httpBlock("", [], "HTTP/2 200")),
    code: "http-start-line",
  },
  {
    input: "a fraction of a second in WARC 1.0",
    bytes: helloWith({ "WARC-Date": "2020-01-02T03:04:05.6Z" }, { version: "WARC/1.0" }),
    code: "date-precision",
  },
  { input: "a bracketed URI in WARC 1.1", bytes: record({ url: "<http://a/>" }), code: "bracketed-uri" },
  { input: "a whole-file gzip", bytes: wholeFileGzip, code: "not-seekable" },
])("$input gives the warning $code", async ({ bytes, code }) => {
  expect(await findingsIn(bytes)).toMatchObject([warning(code)]);
});

test.each([
  {
    input: "a wrong block digest",
    bytes: helloWith({ "WARC-Block-Digest": digestOf("jello") }),
    code: "block-digest",
  },
  { input: "a wrong payload digest", bytes: chunkedHelloWith(digestOf("jello")), code: "payload-digest" },
  {
    input: "a malformed digest",
    bytes: helloWith({ "WARC-Block-Digest": "sha1:abc" }),
    code: "invalid-field",
  },
  {
    input: "a short HTTP body",
    bytes: response(httpBlock("hello", ["Content-Length: 9"])),
    code: "http-truncated",
  },
  {
    input: "a long HTTP body",
    bytes: response(httpBlock("hello", ["Content-Length: 1"])),
    code: "http-length",
  },
  {
    input: "a chunked body that is cut short",
    bytes: response(httpBlock(CHUNKED_HELLO.subarray(0, 9), ["Transfer-Encoding: chunked"])),
    code: "http-truncated",
  },
  { input: "a header with LF line ends", bytes: page("a", "", { eol: "\n" }), code: "line-ends" },
  { input: "a short trailer", bytes: page("a", "", { trailer: "\r\n" }), code: "bad-trailer" },
  { input: "a record without an id", bytes: helloWith({ "WARC-Record-ID": null }), code: "missing-field" },
  {
    input: "a resource without a target",
    bytes: helloWith({ "WARC-Target-URI": null }),
    code: "missing-field",
  },
  { input: "a revisit without a profile", bytes: revisit(httpBlock()), code: "missing-field" },
  { input: "a second date", bytes: helloWith({ "WARC-Date": ["2020", "2021"] }), code: "repeated-field" },
  {
    input: "a field of another record type",
    bytes: helloWith({ "WARC-Filename": "a" }),
    code: "forbidden-field",
  },
  { input: "a control character in a field", bytes: helloWith({ Note: "a\x01b" }), code: "invalid-field" },
  ...["WARC-Date", "WARC-Record-ID", "WARC-IP-Address", "Content-Type"].map((name) => ({
    input: `a malformed ${name}`,
    bytes: helloWith({ [name]: "what" }),
    code: "invalid-field",
  })),
  {
    input: "a first segment alone",
    bytes: helloWith({ "WARC-Segment-Number": 1 }),
    code: "incomplete-segments",
  },
  { input: "a wrong gzip checksum", bytes: flipped(member, member.length - 6), code: "bad-checksum" },
  { input: "an HTML file", bytes: join("<html>"), code: "not-an-archive" },
  { input: "an empty file", bytes: join(""), code: "empty-file" },
])("$input gives the error $code", async ({ bytes, code }) => {
  expect(await findingsIn(bytes)).toMatchObject([error(code)]);
});

describe("the flags that jwarc has too", () => {
  async function codesWith(flags, bytes) {
    const { lines } = await warcsmith(["validate", "--json", ...flags, file(bytes)]);
    return lines.map((line) => JSON.parse(line).code);
  }

  test("--forbid-extensions reports a type, a field and a value that are otherwise accepted", async () => {
    const extended = helloWith({ Note: "x", "WARC-Truncated": "bored" }, { type: "custom" });
    expect(await codesWith([], extended)).toEqual([]);
    expect(await codesWith(["--forbid-extensions", "-j", "2"], extended)).toEqual([
      "extension",
      "extension",
      "extension",
    ]);
  });

  test("--no-header-validation accepts a missing date", async () => {
    expect(await codesWith(["--no-header-validation"], helloWith({ "WARC-Date": null }))).toEqual([]);
  });

  test("--no-gzip-validation accepts a whole-file gzip", async () => {
    expect(await codesWith(["--no-gzip-validation"], wholeFileGzip)).toEqual([]);
  });

  test("--verbose lists each record", async () => {
    const { stdout } = await warcsmith(["validate", "-v", file(page("a"))]);
    expect(stdout).toContain("offset 0: resource http://example.com/a");
  });
});

describe("the command", () => {
  const withWarning = chunkedHelloWith(digestOf(CHUNKED_HELLO));
  const withError = helloWith({ "WARC-Block-Digest": digestOf("") });

  test("prints each finding with its offset and code, and exits with 1 after an error", async () => {
    const path = file(join(withWarning, withError));
    const { status, lines, stderr } = await warcsmith(["validate", path]);
    expect(status).toBe(1);
    expect(stderr).toBe("not valid: 2 records, 1 error, 1 warning\n");
    expect(lines[1]).toMatch(
      new RegExp(`^error: ${path}: offset ${withWarning.length}: .*\\[block-digest\\]$`),
    );
  });

  test("prints each finding as an object with --json", async () => {
    const path = file(join(withWarning, withError));
    const { lines } = await warcsmith(["validate", "--json", path]);
    expect(JSON.parse(lines[1])).toEqual({
      severity: "error",
      code: "block-digest",
      file: path,
      offset: withWarning.length,
      detail: expect.any(String),
    });
  });

  test("exits with 0 after a warning, unless --strict is given", async () => {
    expect(await warcsmith(["validate", file(withWarning)])).toMatchObject({ status: 0 });
    expect(await warcsmith(["validate", "--strict", file(withWarning)])).toMatchObject({ status: 1 });
  });

  test("shows ten warnings of one code, and counts the rest", async () => {
    const { lines } = await warcsmith(["validate", file(join(Array(12).fill(withWarning)))]);
    expect(lines).toHaveLength(11);
    expect(lines.at(-1)).toBe("warning: 2 more of [chunked-payload-digest]");
  });
});

describe("the segments of a record", () => {
  /** Returns the text of three segments, whose blocks are "aaaa", "bbbb" and "cc". */
  async function segments() {
    const resource = { type: "resource", url: "urn:x:1", body: "aaaabbbbcc" };
    const path = await written([resource], "a.warc", { segmentSize: 4 });
    return readFileSync(path, "latin1").split(/(?=WARC\/1\.1)/);
  }

  test("may be in several sources, in any order", async () => {
    const [first, second, third] = await segments();
    expect(await findingsIn([join(third), join(first, second)])).toEqual([]);
  });

  test("must all be there", async () => {
    const [first, , third] = await segments();
    expect(await findingsIn(join(first, third))).toMatchObject([
      { detail: expect.stringContaining("segment 2 is missing") },
    ]);
  });

  test("must together match the payload digest", async () => {
    const [first, second, third] = await segments();
    const altered = second.replace(/WARC-Block-Digest.*\r\n/, "").replace("bbbb", "BBBB");
    expect(await findingsIn(join(first, altered, third))).toMatchObject([error("payload-digest")]);
  });
});

test("a large record in a stream has both of its digests checked", async () => {
  const block = httpBlock(noise(17 * 2 ** 20));
  const fields = { "WARC-Block-Digest": digestOf(block), "WARC-Payload-Digest": digestOf("") };
  const stream = inPieces(response(block, { fields }), [65_536]);
  expect(await findingsIn(stream)).toMatchObject([error("payload-digest")]);
});

// Threads guess where their range's first record is, and an archive inside a payload makes them guess wrong.
test.each([
  { form: "plain", pack: (bytes) => bytes },
  { form: "gzip", pack: (bytes) => gzip(bytes, 0) },
])(
  "any number of threads finds the same in a $form file that is full of other archives",
  async ({ pack }) => {
    const wrongDigest = digestOf("wrong");
    const innerRecord = (index) =>
      page("inner", noise(9000, index), { fields: { "WARC-Block-Digest": wrongDigest } });
    const innerArchive = join(Array.from({ length: 100 }, (_, index) => pack(innerRecord(index))));
    const hasWrongDigest = (index) => index % 7 === 3;
    const hasBadTrailer = (index) => index % 10 === 1;
    function blockOf(index) {
      // This block is larger than a whole range.
      if (index === 200) return join(Array(11).fill(innerArchive));
      return index % 10 === 0 ? innerArchive : noise(1000, index);
    }
    const records = Array.from({ length: 400 }, (_, index) => {
      const block = blockOf(index);
      const fields = { "WARC-Block-Digest": hasWrongDigest(index) ? wrongDigest : digestOf(block) };
      return pack(page(index, block, { fields, trailer: hasBadTrailer(index) ? "\r\n" : "\r\n\r\n" }));
    });
    const offsets = offsetsOf(records);
    const pathWithOneDamagedRecord = file(flipped(join(records), offsets[305] + 1));

    async function validateOn(threads) {
      let recordCount;
      const onCount = (count) => {
        recordCount = count;
      };
      const findings = await findingsIn(pathWithOneDamagedRecord, { threads, onCount });
      return { findings, recordCount };
    }
    const onOneThread = await validateOn(1);
    const offsetsWith = (code) =>
      onOneThread.findings.filter((finding) => finding.code === code).map(({ offset }) => offset);
    expect(onOneThread.recordCount).toBe(399);
    expect(offsetsWith("block-digest")).toEqual(offsets.filter((_, index) => hasWrongDigest(index)));
    expect(offsetsWith("bad-trailer")).toHaveLength(40);
    expect(await validateOn(2)).toEqual(onOneThread);
    expect(await validateOn(4)).toEqual(onOneThread);
  },
);

test.for([
  { name: "netarchivesuite+jwat/IAH-20080430204825-00000-blackbook.warc.gz", status: 0 },
  { name: "commoncrawl+whirlwind-python/whirlwind.warc.gz", status: 0 },
  { name: "webrecorder+warcio/example.warc.gz", status: 0 },
  { name: "webrecorder+warcio/example-digest.warc", status: 1 },
  { name: "webrecorder+warcio/example-trunc.warc", status: 1 },
  { name: "netarchivesuite+jwat/invalid-warcfile-lonely-revisit.warc", status: 1 },
])("jwarc comes to the same verdict on $name", async ({ name, status }, context) => {
  const path = joinPath(corpus(context), name);
  expect(await warcsmith(["validate", path])).toMatchObject({ status });
  expect(await jwarc(context)(["validate", path])).toMatchObject({ status });
});
