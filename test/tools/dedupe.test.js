import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { dedupeWarc, validateWarc } from "warcsmith";
import { chunked, gzip, httpBlock, join, noise, response, revisit } from "../support/archives.js";
import { collect, read } from "../support/read.js";
import { file, folder, jwarc, serve, warcsmith } from "../support/system.js";

const [ONE, TWO] = [1, 2].map((seed) => noise(400, seed));
const date = (day) => `2024-01-${String(day).padStart(2, "0")}T00:00:00Z`;
const capture = (day, body, { name = day, fields, headers } = {}) =>
  response(httpBlock(body, headers), {
    url: `http://example.com/${name}`,
    fields: { "WARC-Record-ID": `<urn:x:${day}>`, "WARC-Date": date(day), ...fields },
  });

/** For each record, the day that it now refers to, or "kept". */
async function outcome(records, options) {
  const output = `${folder()}/out.warc`;
  await dedupeWarc(join(records), { output, ...options });
  return (await read(output)).records.map(({ record }) =>
    record.type === "revisit" ? (record.refersToDate?.getUTCDate() ?? "revisit") : "kept",
  );
}
const indexOf = async (records, command = "cdx") => (await warcsmith([command, file(join(records))])).stdout;

test("repeats become revisits that keep their id and HTTP header, across files", async (context) => {
  const repeat = capture(3, chunked(ONE), {
    headers: ["Transfer-Encoding: chunked", "X: own"],
    fields: { "WARC-Concurrent-To": "<urn:x:9>" },
  });
  const cwd = folder({ "a.warc.gz": join(gzip(capture(1, ONE)), gzip(capture(2, TWO))), "b.warc": repeat });
  expect(await warcsmith(["dedupe", "a.warc.gz", "b.warc"], { cwd })).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("b-dedup.warc: deduped 1 of 1"),
  });
  expect(readFileSync(`${cwd}/a-dedup.warc.gz`)).toEqual(readFileSync(`${cwd}/a.warc.gz`));
  const [{ record, block }] = (await read(`${cwd}/b-dedup.warc`)).records;
  expect(record).toMatchObject({
    type: "revisit",
    id: "urn:x:3",
    concurrentTo: ["urn:x:9"],
    refersTo: "urn:x:1",
    refersToUrl: "http://example.com/1",
    profileName: "identical-payload-digest",
  });
  expect(block.endsWith("X: own\r\n\r\n")).toBe(true);
  expect(await indexOf([capture(1, ONE)])).toContain(record.payloadDigest.base32);
  expect(await collect(validateWarc(`${cwd}/b-dedup.warc`))).toEqual([]);
  expect((await jwarc(context)(["validate", `${cwd}/b-dedup.warc`])).status).toBe(0);
});

test("jwarc's flags", async () => {
  const records = [capture(1, ONE), capture(2, TWO), capture(3, ONE), capture(4, "tiny"), capture(5, "tiny")];
  expect(await outcome(records)).toEqual(["kept", "kept", 1, "kept", "kept"]);
  expect(await outcome(records, { minimumSize: 1, cacheSize: 1 })).toEqual([
    "kept",
    "kept",
    "kept",
    "kept",
    4,
  ]);
  const cwd = folder({ "a.warc": join(records) });
  expect((await warcsmith(["dedupe", "-n", "-v", "-j", "1", "a.warc"], { cwd })).stderr).toMatch(
    /\/3 repeats .*\nwould dedupe 1 of 5/,
  );
  expect((await warcsmith(["dedupe", "-nq", "a.warc"], { cwd })).stderr).toBe("");
  expect(readdirSync(cwd)).toEqual(["a.warc"]);
});

test("different payloads with one claimed digest are never merged, nor made ambiguous", async () => {
  const fields = { "WARC-Payload-Digest": `sha1:${"A".repeat(32)}` };
  expect(await outcome([ONE, TWO, ONE, TWO].map((body, i) => capture(i + 1, body, { fields })))).toEqual([
    "kept",
    "kept",
    1,
    "kept",
  ]);
});

test("truncated records, and a record that is there twice, are kept", async () => {
  const cut = capture(1, ONE, { fields: { "WARC-Truncated": "time" } });
  expect(await outcome([cut, capture(2, ONE), capture(2, ONE)])).toEqual(["kept", "kept", "kept"]);
});

test.each([
  { "WARC-Refers-To": "<urn:x:2>" },
  { "WARC-Refers-To-Target-URI": "http://example.com/2", "WARC-Refers-To-Date": date(2) },
])("a response that a revisit needs by %j stays whole", async (fields) => {
  expect(
    (
      await outcome([capture(1, ONE), capture(2, ONE), revisit(httpBlock(), { fields }), capture(4, ONE)])
    ).with(2, ""),
  ).toEqual(["kept", "kept", "", 1]);
});

test("a damaged record is no original", async () => {
  const first = gzip(capture(1, ONE));
  expect(
    await outcome([first.fill(0, first.length - 8, first.length - 4), gzip(capture(2, ONE))], {
      onDamage: () => {},
    }),
  ).toEqual(["kept"]);
});

describe("against an index", () => {
  const earlier = [capture(1, ONE), capture(2, ONE)];
  const inputs = [capture(5, ONE), capture(6, TWO)];

  test.each([
    ["CDX", (text) => text],
    ["CDX without a header", (text) => text.replace(/.*\n/, "")],
    ["CDX with CRLF, a BOM and blank lines", (text) => `\ufeff${text.replaceAll("\n", "\r\n\r\n")}`],
    ["CDX in UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
    ["gzipped CDX", (text) => gzip(text)],
    ["CDXJ", (_, cdxj) => cdxj],
    [
      "CDXJ with numbers, 17 digits and bare digests",
      (_, cdxj) =>
        cdxj
          .replace(/"(\d+)"/g, "$1")
          .replaceAll("sha1:", "")
          .replaceAll("0 {", "0123 {"),
    ],
  ])("in %s, the earliest capture is the original", async (_, save) => {
    expect(
      await outcome(inputs, { cdx: file(save(await indexOf(earlier), await indexOf(earlier, "cdxj"))) }),
    ).toEqual([1, "kept"]);
  });

  test("of the inputs themselves, each payload stays somewhere", async () => {
    const records = [
      capture(3, ONE),
      capture(1, ONE),
      capture(2, ONE),
      capture(1, ONE, { name: "twin", fields: { "WARC-Record-ID": "<urn:x:twin>" } }),
    ];
    for (const cacheSize of [0, 9])
      expect(await outcome(records, { cdx: file(await indexOf(records)), cacheSize })).toEqual([
        1,
        "kept",
        1,
        1,
      ]);
  });

  test("neither a revisit in it nor a record's own claim counts", async () => {
    const index = await indexOf(earlier);
    expect(await outcome(inputs, { cdx: file(index.replaceAll("text/html", "warc/revisit")) })).toEqual([
      "kept",
      "kept",
    ]);
    const liar = capture(7, TWO, {
      fields: { "WARC-Payload-Digest": `sha1:${/[A-Z2-7]{32}/.exec(index)[0]}` },
    });
    expect(await outcome([liar, inputs[0]], { cdx: file(index) })).toEqual(["kept", "kept"]);
  });

  test("a bad line is named", async () => {
    await expect(outcome(inputs, { cdx: file(" CDX N b a\n\nwhat\n") })).rejects.toThrow(
      /line 3: expected .* 3 fields, but found 1/,
    );
  });

  test("a server is asked for each URL, and its failure stops the work", async () => {
    const index = await indexOf([capture(1, ONE, { name: 5 })], "cdxj");
    const cdxServer = await serve((request, reply) =>
      new URL(request.url, "http://x").searchParams.get("url").endsWith("/5")
        ? reply.end(index)
        : reply.writeHead(404).end(),
    );
    expect(await outcome(inputs, { cdxServer })).toEqual([1, "kept"]);
    const cwd = folder({ "a.warc": join(inputs) });
    const { status, stderr } = await warcsmith(
      ["dedupe", "a.warc", "--cdx-server", await serve((_, reply) => reply.writeHead(403).end())],
      { cwd },
    );
    expect(status).toBe(1);
    expect(stderr).toContain("the CDX server failed");
    expect(readdirSync(cwd)).toEqual(["a.warc"]);
  });
});

test("an index of the inputs never costs the only copy of a payload", async () => {
  const odd = capture(1, ONE, { name: "\t\xc2\x80\xc2\xa0" });
  expect(await outcome([odd], { cdx: file(await indexOf([odd])) })).toEqual(["kept"]);
  const claim = { "WARC-Payload-Digest": `sha1:${/[A-Z2-7]{32}/.exec(await indexOf([odd]))[0]}` };
  for (const first of [
    capture(1, ONE.subarray(0, 300), { fields: { ...claim, "WARC-Truncated": "length" } }),
    capture(1, "tiny", { fields: claim }),
  ]) {
    const records = [first, capture(2, ONE)];
    expect(await outcome(records, { cdx: file(await indexOf(records)) })).toEqual(["kept", "kept"]);
  }
});

test("an older capture, and one with an invalid field, stay as they are", async () => {
  expect(
    await outcome([
      capture(2, ONE),
      capture(1, ONE),
      capture(3, ONE, { fields: { "WARC-IP-Address": "unknown" } }),
      capture(4, ONE),
    ]),
  ).toEqual(["kept", "kept", "kept", 2]);
});

test("two inputs may not share an output's name", async () => {
  const cwd = folder({ "a.warc": capture(1, ONE), "a.warc.open": capture(2, ONE) });
  expect((await warcsmith(["dedupe", "--force", "a.warc", "a.warc.open"], { cwd })).status).toBe(2);
  expect(readdirSync(cwd)).toHaveLength(2);
});
