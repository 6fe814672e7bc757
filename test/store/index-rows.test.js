// The compact forms in which the index stores URLs, record ids and digests.
import fc from "fast-check";
import { expect, test } from "vitest";
import { keyOf } from "../../src/store/capture.js";
import { expandUrl, shortenUrl } from "../../src/store/local/url-form.js";
import { hashOfTerm, locationsIn, lookupKey, LookupRowWriter } from "../../src/store/lookup-rows.js";

test("any URL can be restored from its short form", () => {
  const oddUrl = fc.stringMatching(
    /^(?:https?:\/\/|HTTP:\/\/|urn:|=)?(?:www\.|www2\.)?[aB.:8@]{0,6}[/aB?=&%)é]{0,8}$/u,
  );
  const property = fc.property(fc.oneof(fc.webUrl({ withQueryParameters: true }), oddUrl), (url) => {
    const key = keyOf(url);
    expect(expandUrl(shortenUrl(url, key), key)).toBe(url);
  });
  fc.assert(property, { numRuns: 2000 });
});

test("a URL that differs from its key only by https, www and a final slash takes one character", () => {
  const url = "https://www.example.com/a/";
  const allThreeFlags = "7";
  expect(shortenUrl(url, keyOf(url))).toBe(allThreeFlags);
});

test("terms are hashed with FNV-1a, on which stored rows depend", () => {
  expect(hashOfTerm("foobar")).toBe(0xbf9cf968);
});

test("look-up rows give back the location of every record under its hash", () => {
  // The hashes share two buckets, so that rows fill up.
  const hashes = [0x00000001, 0xffffff01, 0x12345601, 0x12345602];
  const entry = fc.record({ hash: fc.constantFrom(...hashes), offset: fc.maxSafeNat() });
  const property = fc.property(fc.array(entry, { maxLength: 400, size: "max" }), (entries) => {
    const records = entries.map(({ hash, offset }, i) => ({
      hash,
      offset,
      file: i < 300 ? "a.warc" : "b.warc",
    }));
    const rows = [];
    const writer = new LookupRowWriter((row) => rows.push(row));
    for (const { hash, file, offset } of records) writer.add({ key: "test,a)/", file, offset }, hash);
    writer.flush();
    for (const hash of hashes) {
      const bucket = rows.filter(({ key }) => key === lookupKey(hash));
      const expected = records.filter((record) => record.hash === hash);
      expect(locationsIn(bucket, hash)).toEqual(expected.map(({ file, offset }) => ({ file, offset })));
    }
  });
  fc.assert(property);
});
