// The reader's limits on headers and bodies, and its checks of options.
import { describe, expect, test } from "vitest";
import { readResponses, readWarc } from "warcsmith";
import { httpBlock, join, page, record, response } from "../support/archives.js";
import { collect, failure, read } from "../support/read.js";

const firstRecord = async (bytes, inspect) => (await read(bytes, {}, inspect)).records[0];

describe("limits", () => {
  const many = (count) => ({ X: Array(count).fill("1") });

  test("a header may be large, but not endless", async () => {
    expect((await read(record({ fields: { X: "x".repeat(900_000) } }))).records).toHaveLength(1);
    expect((await read(record({ fields: many(9000) }))).records).toHaveLength(1);
    for (const fields of [{ X: "x".repeat(1 << 20) }, many(10_000)]) {
      expect(await read(join(record({ fields }), page("a")))).toMatchObject({
        names: ["a"],
        damage: [{ code: "limit-exceeded" }],
      });
    }
    async function* endless() {
      yield join("WARC/1.1\r\n");
      for (;;) yield join("x".repeat(1000));
    }
    expect((await failure(endless())).code).toBe("limit-exceeded");
  });

  test("an HTTP header over a limit makes only http() fail", async () => {
    for (const headers of [[`X: ${"x".repeat(1 << 20)}`], Array(10_001).fill("X: 1")]) {
      const { code } = await firstRecord(response(httpBlock("", headers)), async (parsed) => ({
        code: await parsed.http().catch((error) => error.code),
      }));
      expect(code).toBe("limit-exceeded");
      const damage = [];
      const rest = await collect(
        readResponses(join(response(httpBlock("", headers)), response(httpBlock())), {
          onDamage: (range) => damage.push(range.code),
        }),
      );
      expect(rest).toHaveLength(1);
      expect(damage).toEqual(["limit-exceeded"]);
    }
  });

  test("a body over the limit cannot be read into memory, but can be streamed", async () => {
    for await (const found of readWarc(page("a", "x".repeat(100)), { limits: { bufferedBytes: 99 } })) {
      await expect(found.block.bytes()).rejects.toThrow("limits.bufferedBytes");
      expect(join(await collect(found.block))).toHaveLength(100);
    }
    expect.assertions(2);
  });

  test.each([{ offset: -1 }, { length: 1.5 }, { threads: 0 }, { limits: { fieldCount: 0 } }])(
    "the options %j are refused",
    (options) => {
      expect(() => readWarc("any", options)).toThrow(RangeError);
    },
  );
});
