import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { entryPoints, referencePages } from "../scripts/reference/pages.js";

test("the reference matches the source (npm run reference rewrites it)", async () => {
  for (const [path, text] of await referencePages()) expect(readFileSync(path, "utf8"), path).toBe(text);
});

test.for(entryPoints())("$importPath has a doc comment on every export", ({ declarations }) => {
  expect(declarations.filter(({ doc }) => doc === "").map(({ name }) => name)).toEqual([]);
});

test.for(entryPoints())(
  "the reference has all that $importPath exports",
  async ({ importPath, declarations }) => {
    const described = declarations.map(({ name }) => name);
    const exported = Object.keys(await import(importPath));
    expect(exported.length).toBeGreaterThan(0);
    expect(exported.filter((name) => !described.includes(name))).toEqual([]);
  },
);
