// Reading ARC files.
import { describe, expect, test } from "vitest";
import { readRecord } from "warcsmith";
import {
  arcHeader,
  arcRecord,
  extentsOf,
  httpBlock,
  join,
  offsetsOf,
  page,
  PLAIN_AND_GZIP,
} from "../support/archives.js";
import { read } from "../support/read.js";

const URL = "http://example.com/";
const next = arcRecord(`${URL}next`, httpBlock("next"));
const withHttp = async (record) => ({ http: await record.http() });

describe.each(PLAIN_AND_GZIP)("in a $format file", ({ format, pack }) => {
  const readArc = (...parts) => read(join(pack(parts)), {}, withHttp);

  test("ARC records are read as WARC records, from the start or from an offset", async () => {
    const parts = pack([arcHeader(), arcRecord(URL, httpBlock("hi")), next]);
    const { records, warnings } = await read(join(parts), {}, withHttp);
    expect(warnings).toEqual([]);
    expect(records).toMatchObject(extentsOf(parts));
    expect(records[0].record).toMatchObject({ type: "warcinfo", version: "ARC/1.0", filename: "test.arc" });
    expect(records[1].record).toMatchObject({
      type: "response",
      url: URL,
      ipAddress: "192.0.2.1",
      date: new Date("2001-02-03T04:05:06Z"),
    });
    expect(records[1].http.status).toBe(200);
    expect(new Set(records.map(({ record }) => record.id)).size).toBe(3);
    const single = await readRecord(join(parts), { offset: records[1].offset });
    expect(single.id).toEqual(records[1].record.id);
    expect(await single.payload.text()).toBe("hi");
  });

  test("the version block's length may count its blank lines or not", async () => {
    const legend = "1 0 Test\nURL IP-address Archive-date Content-type Archive-length";
    for (let newlines = 0; newlines <= 3; newlines++) {
      // Some writers count one more line feed than they write.
      const maxCounted = newlines > 0 ? newlines + 1 : 0;
      for (let counted = 0; counted <= maxCounted; counted++) {
        const result = await readArc(
          arcHeader(legend, { length: legend.length + counted, after: "\n".repeat(newlines) }),
          next,
        );
        expect(result, `${counted} of ${newlines}`).toMatchObject({
          names: [undefined, "next"],
          warnings: [],
          damage: [],
        });
      }
    }
  });

  test("version 1.1 has XML in its version block", async () => {
    const v11 = await readArc(
      arcHeader("1 1 Test\nURL IP-address Archive-date Content-type Archive-length\n<arcmetadata/>\n"),
      next,
    );
    expect(v11.records[0].record.version).toBe("ARC/1.1");
    expect(v11.records[0].block).toContain("<arcmetadata/>");
  });

  test("version 2 has ten fields in a header line", async () => {
    const v2 = await readArc(
      arcRecord(
        URL,
        httpBlock("hi"),
        "192.0.2.1 20010203040506 text/html 200 fac069150613fe55599cc7fa88aa089d - 209 test.arc",
      ),
    );
    expect(v2).toMatchObject({
      records: [{ url: URL, record: { version: "ARC/2.0" }, http: { status: 200 } }],
      warnings: [],
    });
  });

  test.each([
    { url: `${URL}a b 12 c`, middle: "192.0.2.1 20010203040506 text/html", codes: ["malformed-uri"] },
    { url: URL, middle: "192.0.2.1 20010203040506 no-type", codes: [] },
    { url: URL, middle: "192.0.2.1 20010203040506 ", codes: ["arc-field"] },
    { url: URL, middle: "192.0.2.1 20010203040506 text/html; charset=utf-8", codes: ["arc-field"] },
    { url: URL, middle: "192.0.2.1 20010203040506 \xff?!", codes: ["arc-field"] },
    { url: URL, middle: "host 20010203040506 text/html", codes: ["arc-field"] },
    { url: URL, middle: "192.0.2.1 200102030405 text/html", codes: ["bad-date"] },
    { url: URL, middle: "192.0.2.1 200102030405060708 text/html", codes: ["bad-date"] },
    { url: URL, middle: "192.0.2.1 null text/html", codes: ["bad-date"] },
    { url: URL, middle: "- null text/html", codes: ["bad-date"] },
    { url: URL, middle: "192.0.2.1 2001-02-03 04:05:06 text/html", codes: ["bad-date"] },
    { url: URL, middle: "192.0.2.1 text/html 20010203040506", codes: ["arc-field"] },
    { url: URL, middle: "192.0.2.1  20010203040506 text/html", codes: [] },
  ])(
    "a header line with $url and $middle is read, with the warnings $codes",
    async ({ url, middle, codes }) => {
      const result = await readArc(arcHeader(), arcRecord(url, httpBlock("hi"), middle), next);
      expect(result).toMatchObject({ records: [{}, { url, http: { status: 200 } }, {}], codes, damage: [] });
      if (!middle.includes("null"))
        expect(result.records[1].record.date.toISOString()).toMatch(/^2001-02-03T04:05/);
    },
  );

  test.each(["192.0.2.1 text/html", "192.0.2.1  text/html"])(
    "a header line with %j has no date",
    async (middle) => {
      const result = await readArc(arcHeader(), arcRecord(URL, httpBlock("hi"), middle), next);
      expect(result).toMatchObject({ records: [{}, { url: URL, http: { status: 200 } }, {}], damage: [] });
      expect(result.codes).toEqual(["bad-date"]);
    },
  );

  // A gzip member shows a record's real length, so there these lose nothing. wrong-length.test.js has those cases.
  test.each(format === "gzip" ? [] : ["-1", "abc", 5, 60, 99_999])(
    "the length %s is damage, and reading resumes",
    async (length) => {
      const parts = pack([
        arcHeader(),
        arcRecord(URL, httpBlock("some text"), undefined, length),
        next,
        next,
      ]);
      const [, offset, end] = offsetsOf(parts);
      expect(await read(join(parts))).toMatchObject({
        names: [undefined, "next", "next"],
        damage: [{ offset, end }],
      });
    },
  );

  test("only a block that starts with a status line is HTTP", async () => {
    const dns = arcRecord("dns:example.com", "answer", "192.0.2.1 20010203040506 text/dns");
    const dat = arcRecord(URL, "m text/html", "192.0.2.1 20010203040506 alexa/dat");
    const { records } = await readArc(arcHeader(), dns, dat, arcRecord(URL, "<p>"), arcRecord(URL, ""), next);
    const kinds = records
      .slice(1)
      .map(({ record, http }) => ({ type: record.contentType.essence, status: http?.status }));
    expect(kinds).toEqual([
      { type: "text/dns", status: undefined },
      { type: "alexa/dat", status: undefined },
      { type: "text/html", status: undefined },
      { type: "text/html", status: undefined },
      { type: "application/http", status: 200 },
    ]);
  });

  test("records may follow each other with no line feed", async () => {
    const result = await readArc(arcHeader(), next.subarray(0, -1), next);
    expect(result).toMatchObject({ names: [undefined, "next", "next"], codes: ["bad-trailer"], damage: [] });
  });

  test("ARC and WARC files may be joined", async () => {
    expect(await readArc(page("a"), arcHeader(), next, page("b"))).toMatchObject({
      names: ["a", undefined, "next", "b"],
      damage: [],
    });
  });
});
