import { parseLines } from "../read/node/text-lines.js";
import type { ReadOptions } from "../read/reader.js";
import type { WarcSource } from "../storage/node/open.js";
import { type IndexLine, IndexParser } from "./parse.js";

/** Reads the entries of a CDX or CDXJ index, which may be compressed. */
export async function* readIndex(
  source: WarcSource,
  options: ReadOptions = {},
): AsyncGenerator<IndexLine, void> {
  const parser = new IndexParser();
  for await (const entries of parseLines(source, options, "bad-index", (line) => parser.parse(line)))
    yield* entries;
}
