// Deduplication against earlier archives, which are known through an index file or a CDX server.
import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { gzip, join } from "../support/archives.js";
import { file, folder, serve, warcsmith } from "../support/system.js";
import { capture, indexOf, outcomes, PAYLOAD_A, PAYLOAD_B } from "./dedupe-support.js";

const EARLIER = [capture(1, PAYLOAD_A), capture(2, PAYLOAD_A)];
const INPUTS = [capture(5, PAYLOAD_A), capture(6, PAYLOAD_B)];

/** The field with which a record claims the digest of `PAYLOAD_A`. */
async function claimOfPayloadA() {
  const [sha1] = /[A-Z2-7]{32}/.exec(await indexOf(EARLIER));
  return { "WARC-Payload-Digest": `sha1:${sha1}` };
}

test.each([
  { form: "CDX", command: "cdx", save: (text) => text },
  { form: "CDX without a header", command: "cdx", save: (text) => text.replace(/.*\n/, "") },
  {
    form: "CDX with CRLF, a BOM and blank lines",
    command: "cdx",
    save: (text) => `\ufeff${text.replaceAll("\n", "\r\n\r\n")}`,
  },
  { form: "CDX in UTF-16", command: "cdx", save: (text) => Buffer.from(`\ufeff${text}`, "utf16le") },
  { form: "gzipped CDX", command: "cdx", save: (text) => gzip(text) },
  { form: "CDXJ", command: "cdxj", save: (text) => text },
  {
    form: "CDXJ with numbers, 17 digits and bare digests",
    command: "cdxj",
    save: (text) =>
      text
        .replace(/"(\d+)"/g, "$1")
        .replaceAll("sha1:", "")
        .replaceAll("0 {", "0123 {"),
  },
])("the earliest capture in $form is the original", async ({ command, save }) => {
  const cdx = file(save(await indexOf(EARLIER, command)));
  expect(await outcomes(INPUTS, { cdx })).toEqual(["revisit of day 1", "kept"]);
});

test("a revisit in the index is no original", async () => {
  const cdx = file((await indexOf(EARLIER)).replaceAll("text/html", "warc/revisit"));
  expect(await outcomes(INPUTS, { cdx })).toEqual(["kept", "kept"]);
});

test("a digest that a record claims wrongly is not looked up, for that record or for any other", async () => {
  const mislabelled = capture(7, PAYLOAD_B, { fields: await claimOfPayloadA() });
  const cdx = file(await indexOf(EARLIER));
  expect(await outcomes([mislabelled, capture(5, PAYLOAD_A)], { cdx })).toEqual(["kept", "kept"]);
});

test("a malformed line is reported with its number", async () => {
  const cdx = file(" CDX N b a\n\nwhat\n");
  await expect(outcomes(INPUTS, { cdx })).rejects.toThrow(/line 3: expected .* 3 fields, but found 1/);
});

describe("an index of the inputs themselves", () => {
  const againstOwnIndex = async (records, options) =>
    outcomes(records, { cdx: file(await indexOf(records)), ...options });

  test.each([0, 9])(
    "leaves the earliest copy of a payload whole, with a cacheSize of %i",
    async (cacheSize) => {
      const records = [
        capture(3, PAYLOAD_A),
        capture(1, PAYLOAD_A),
        capture(2, PAYLOAD_A),
        capture(1, PAYLOAD_A, { name: "twin", fields: { "WARC-Record-ID": "<urn:x:twin>" } }),
      ];
      expect(await againstOwnIndex(records, { cacheSize })).toEqual([
        "revisit of day 1",
        "kept",
        "revisit of day 1",
        "revisit of day 1",
      ]);
    },
  );

  test("does not make a record refer to itself when the index escapes its URL", async () => {
    expect(await againstOwnIndex([capture(1, PAYLOAD_A, { name: "\t\xc2\x80\xc2\xa0" })])).toEqual(["kept"]);
  });

  test.each([
    { kind: "a truncated record", body: PAYLOAD_A.subarray(0, 300), fields: { "WARC-Truncated": "length" } },
    { kind: "a small record", body: "tiny", fields: {} },
  ])("does not make an original of $kind that only claims the digest", async ({ body, fields }) => {
    const claimant = capture(1, body, { fields: { ...(await claimOfPayloadA()), ...fields } });
    expect(await againstOwnIndex([claimant, capture(2, PAYLOAD_A)])).toEqual(["kept", "kept"]);
  });
});

describe("a CDX server", () => {
  test("is asked for each URL, and may answer 404 for one that it lacks", async () => {
    const index = await indexOf([capture(1, PAYLOAD_A, { name: 5 })], "cdxj");
    const cdxServer = await serve((request, reply) => {
      const url = new URL(request.url, "http://x").searchParams.get("url");
      if (url === "http://example.com/5") reply.end(index);
      else reply.writeHead(404).end();
    });
    expect(await outcomes(INPUTS, { cdxServer })).toEqual(["revisit of day 1", "kept"]);
  });

  test("that fails stops the work, and no output is left", async () => {
    const cwd = folder({ "a.warc": join(INPUTS) });
    const cdxServer = await serve((_, reply) => reply.writeHead(403).end());
    expect(await warcsmith(["dedupe", "a.warc", "--cdx-server", cdxServer], { cwd })).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("the CDX server failed"),
    });
    expect(readdirSync(cwd)).toEqual(["a.warc"]);
  });
});
