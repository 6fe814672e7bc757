import fc from "fast-check";
import { expect, test } from "vitest";
import { LineSorter } from "../../src/jobs/line-sorter.js";

test("lines are sorted by byte, in memory, on disk and over several passes", () => {
  const anyLine = fc.string({
    unit: fc.constantFrom("a", "B", " ", "é", "\uff5e", "😀", "\r"),
    maxLength: 12,
  });
  const property = fc.property(
    fc.array(anyLine, { maxLength: 900, size: "max" }),
    fc.constantFrom(8, 500, 1e6),
    (lines, runSize) => {
      const sorter = new LineSorter(runSize);
      for (const line of lines) sorter.add(line);
      expect([...sorter.sorted()]).toEqual(
        lines.toSorted((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b))),
      );
      sorter.close();
    },
  );
  fc.assert(property, { numRuns: 40 });
});
