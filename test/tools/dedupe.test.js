import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { validateWarc } from "warcsmith";
import { chunked, gzip, httpBlock, join, revisit } from "../support/archives.js";
import { collect, read } from "../support/read.js";
import { folder, jwarc, warcsmith } from "../support/system.js";
import { capture, dateOfDay, indexOf, outcomes, PAYLOAD_A, PAYLOAD_B } from "./dedupe-support.js";

test("a payload that repeats in another file becomes a valid revisit with its own id and HTTP header", async (context) => {
  const repeat = capture(3, chunked(PAYLOAD_A), {
    headers: ["Transfer-Encoding: chunked", "X: own"],
    fields: { "WARC-Concurrent-To": "<urn:x:9>" },
  });
  const originals = join(gzip(capture(1, PAYLOAD_A)), gzip(capture(2, PAYLOAD_B)));
  const cwd = folder({ "a.warc.gz": originals, "b.warc": repeat });
  expect(await warcsmith(["dedupe", "a.warc.gz", "b.warc"], { cwd })).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("b-dedup.warc: deduped 1 of 1"),
  });
  expect(readFileSync(`${cwd}/a-dedup.warc.gz`)).toEqual(originals);

  const output = `${cwd}/b-dedup.warc`;
  const [{ record, block }] = (await read(output)).records;
  expect(record).toMatchObject({
    type: "revisit",
    id: "urn:x:3",
    concurrentTo: ["urn:x:9"],
    refersTo: "urn:x:1",
    refersToUrl: "http://example.com/1",
    profileName: "identical-payload-digest",
  });
  expect(block).toMatch(/X: own\r\n\r\n$/);
  expect(await indexOf([capture(1, PAYLOAD_A)])).toContain(record.payloadDigest.base32);
  expect(await collect(validateWarc(output))).toEqual([]);
  expect(await jwarc(context)(["validate", output])).toMatchObject({ status: 0 });
});

describe("the options that jwarc has too", () => {
  const records = [
    capture(1, PAYLOAD_A),
    capture(2, PAYLOAD_B),
    capture(3, PAYLOAD_A),
    capture(4, "tiny"),
    capture(5, "tiny"),
  ];

  test("by default, small bodies are left alone", async () => {
    expect(await outcomes(records)).toEqual(["kept", "kept", "revisit of day 1", "kept", "kept"]);
  });

  test("minimumSize admits small bodies, and a cacheSize of 1 remembers only the last payload", async () => {
    const options = { minimumSize: 1, cacheSize: 1 };
    expect(await outcomes(records, options)).toEqual(["kept", "kept", "kept", "kept", "revisit of day 4"]);
  });

  test("--dry-run with --verbose lists each replacement, and writes nothing", async () => {
    const cwd = folder({ "a.warc": join(records) });
    const { stderr } = await warcsmith(["dedupe", "-n", "-v", "-j", "1", "a.warc"], { cwd });
    expect(stderr).toMatch(/\/3 repeats .*\nwould dedupe 1 of 5/);
    expect(readdirSync(cwd)).toEqual(["a.warc"]);
  });

  test("--dry-run with --quiet prints nothing, and writes nothing", async () => {
    const cwd = folder({ "a.warc": join(records) });
    expect(await warcsmith(["dedupe", "-nq", "a.warc"], { cwd })).toMatchObject({ stderr: "" });
    expect(readdirSync(cwd)).toEqual(["a.warc"]);
  });
});

test("of two payloads that claim the same digest, only the first gets revisits", async () => {
  const fields = { "WARC-Payload-Digest": `sha1:${"A".repeat(32)}` };
  const bodies = [PAYLOAD_A, PAYLOAD_B, PAYLOAD_A, PAYLOAD_B];
  const records = bodies.map((body, index) => capture(index + 1, body, { fields }));
  expect(await outcomes(records)).toEqual(["kept", "kept", "revisit of day 1", "kept"]);
});

test("a truncated record is no original, and a record that is there twice does not refer to itself", async () => {
  const truncated = capture(1, PAYLOAD_A, { fields: { "WARC-Truncated": "time" } });
  const records = [truncated, capture(2, PAYLOAD_A), capture(2, PAYLOAD_A)];
  expect(await outcomes(records)).toEqual(["kept", "kept", "kept"]);
});

test.each([
  { by: "its id", fields: { "WARC-Refers-To": "<urn:x:2>" }, existingRevisit: "revisit without a date" },
  {
    by: "its URL and date",
    fields: { "WARC-Refers-To-Target-URI": "http://example.com/2", "WARC-Refers-To-Date": dateOfDay(2) },
    existingRevisit: "revisit of day 2",
  },
])("a response stays whole if a revisit names it by $by", async ({ fields, existingRevisit }) => {
  const records = [
    capture(1, PAYLOAD_A),
    capture(2, PAYLOAD_A),
    revisit(httpBlock(), { fields }),
    capture(4, PAYLOAD_A),
  ];
  expect(await outcomes(records)).toEqual(["kept", "kept", existingRevisit, "revisit of day 1"]);
});

test("a damaged record is no original", async () => {
  const damaged = gzip(capture(1, PAYLOAD_A));
  // A gzip member ends with four bytes of checksum and four of length.
  damaged.fill(0, damaged.length - 8, damaged.length - 4);
  expect(await outcomes([damaged, gzip(capture(2, PAYLOAD_A))], { onDamage() {} })).toEqual(["kept"]);
});

test("a capture that is older than the original, and one with an invalid field, stay as they are", async () => {
  const records = [
    capture(2, PAYLOAD_A),
    capture(1, PAYLOAD_A),
    capture(3, PAYLOAD_A, { fields: { "WARC-IP-Address": "unknown" } }),
    capture(4, PAYLOAD_A),
  ];
  expect(await outcomes(records)).toEqual(["kept", "kept", "kept", "revisit of day 2"]);
});

test("two inputs whose outputs would have the same name are refused", async () => {
  const cwd = folder({ "a.warc": capture(1, PAYLOAD_A), "a.warc.open": capture(2, PAYLOAD_A) });
  expect(await warcsmith(["dedupe", "--force", "a.warc", "a.warc.open"], { cwd })).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(
      /two inputs would both become .*a-dedup\.warc; name one output for all with -o/,
    ),
  });
  expect(readdirSync(cwd)).toEqual(["a.warc", "a.warc.open"]);
});
