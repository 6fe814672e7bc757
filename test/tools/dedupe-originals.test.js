// Which records deduplication takes as originals: those that earlier revisits name, and only answers to GET.
import { writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { cdxLines, dedupeWarc } from "warcsmith";
import { join } from "../support/archives.js";
import { collect, read } from "../support/read.js";
import { file, folder } from "../support/system.js";
import { dateOfDay } from "./dedupe-support.js";
import { exchange, revisitOf } from "./wacz-support.js";

const PAYLOAD = "the same bytes ".repeat(30);
const URL = "http://example.com/a";
const FIRST = { url: "http://example.com/first", payload: PAYLOAD, date: dateOfDay(1) };
const answer = (day, method) => exchange(URL, PAYLOAD, { date: dateOfDay(day), method });

/** Deduplicates some records, and describes each response that they had. */
async function outcomes(records, options) {
  const output = `${folder()}/out.warc`;
  await dedupeWarc(join(records), { output, ...options });
  const captures = (await read(output)).records.filter(({ type }) => type !== "request");
  return captures.map(({ record }) =>
    record.type === "revisit" ? `revisit of day ${record.refersToDate.getUTCDate()}` : "kept",
  );
}

/** Writes records to an archive, and returns the path of an index beside it. */
async function indexBeside(records, options) {
  const archive = file(join(records));
  writeFileSync(`${archive}.cdx`, (await collect(cdxLines(archive, options))).join("\n"));
  return `${archive}.cdx`;
}

describe("an earlier revisit", () => {
  const revisit = revisitOf(FIRST, { url: URL, date: dateOfDay(5) });

  test("among the inputs is followed to its original", async () => {
    expect(await outcomes([revisit, answer(9)])).toEqual(["revisit of day 1", "revisit of day 1"]);
  });

  test.for(["CDX11", "CDXJ"])("in an index in %s is followed to its original", async (format) => {
    expect(await outcomes([answer(9)], { cdx: await indexBeside([revisit], { format }) })).toEqual([
      "revisit of day 1",
    ]);
  });

  test("never replaces a response that may itself be its original", async () => {
    expect(await outcomes([answer(2), revisit, answer(9)])).toEqual([
      "kept",
      "revisit of day 1",
      "revisit of day 2",
    ]);
    expect(await outcomes([answer(2)], { cdx: await indexBeside([revisit]) })).toEqual(["kept"]);
  });

  test("is not believed if the record that it names has another payload", async () => {
    const named = exchange(FIRST.url, "other bytes", { date: FIRST.date });
    expect((await outcomes([named, revisit, answer(9)])).at(-1)).toBe("kept");
  });
});

describe.for(["POST", "PUT", "OPTIONS"])("the answer to %s", (method) => {
  test("is neither a revisit nor an original", async () => {
    const records = [answer(1, method), answer(2), answer(3, method), answer(4)];
    expect(await outcomes(records)).toEqual(["kept", "kept", "kept", "revisit of day 2"]);
  });

  test.for(["CDX11", "CDXJ"])("is no original in an index in %s", async (format) => {
    const cdx = await indexBeside([answer(1, method), answer(2)], { format, postAppend: true });
    expect(await outcomes([answer(3)], { cdx })).toEqual(["revisit of day 2"]);
  });
});
