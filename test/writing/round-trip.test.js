// What is written can be read back, in every compression.
import { statSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createWarc, validateWarc } from "warcsmith";
import { gzip, inPieces, join, page } from "../support/archives.js";
import { collect, read, text } from "../support/read.js";
import { folder } from "../support/system.js";
import { dictionary, EVERY_TYPE, written } from "../support/write.js";
import { resource } from "./records.js";

describe.each(["a.warc", "a.warc.gz", "a.warc.zst", "dictionary.warc.zst"])("%s", (name) => {
  const optionsFor = (context) => (name.startsWith("dictionary") ? { dictionary: dictionary(context) } : {});

  test("any records come back as they were written, at the offsets that were returned", async (context) => {
    const options = optionsFor(context);
    const anyNote = fc
      .string({ unit: fc.constantFrom("a", " ", ":", "é", "😀", "WARC/1.1"), maxLength: 9 })
      .map((note) => note.trim());
    const anyBody = fc.oneof(
      fc.uint8Array({ maxLength: 3000 }),
      fc.constantFrom(join("\r\n\r\n"), page("inner"), gzip(page("inner"))),
    );
    const records = fc.array(fc.record({ body: anyBody, note: anyNote, streamed: fc.boolean() }), {
      maxLength: 8,
    });
    const path = `${folder()}/${name}`;
    const property = fc.asyncProperty(records, async (inputs) => {
      const writer = createWarc(path, { ...options, overwrite: true });
      const write = ({ body, note, streamed }) =>
        writer.write(resource(streamed ? inPieces(body, [100]) : body, { headers: { Note: note } }));
      const locations = await Promise.all(inputs.map(write));
      await writer.close();
      expect(writer.position).toBe(statSync(path).size);
      const found = await read(path);
      const actual = found.records.map(({ record, offset, length, block }) => ({
        id: record.id,
        file: path,
        offset,
        length,
        block,
        note: record.headers.first("note"),
      }));
      expect(actual).toEqual(
        inputs.map(({ body, note }, i) => ({ ...locations[i], block: text(body), note })),
      );
      expect(found.damage).toEqual([]);
      expect(found.codes).toEqual(inputs.length > 0 ? [] : ["empty-file"]);
    });
    await fc.assert(property, { numRuns: 30 });
  });

  test.for(["1.1", "1.0"])("every type is valid as WARC %s", async (version, context) => {
    const path = await written(EVERY_TYPE, name, { version, ...optionsFor(context) });
    expect(await collect(validateWarc(path))).toEqual([]);
    const found = (await read(path)).records.map(({ record }) => ({
      version: record.version,
      type: record.headers.first("WARC-Type"),
    }));
    expect(found).toEqual(EVERY_TYPE.map(({ type }) => ({ version: `WARC/${version}`, type })));
  });
});
