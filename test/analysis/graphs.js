// What the tests of graphs share.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { generatedSite } from "../support/site.js";

export const { pages, records } = generatedSite(200);

export const sortedDistinct = (items) => [...new Set(items)].sort();
export const byNumber = (a, b) => a - b;
export const textOf = (...path) => readFileSync(join(...path), "utf8");
export const linesOf = (...path) =>
  textOf(...path)
    .split("\n")
    .slice(0, -1);
