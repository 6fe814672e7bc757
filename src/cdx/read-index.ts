import type { WarcSource } from "../storage/node/open.js";
import { parsedLines } from "../read/node/text-lines.js";
import type { ReadOptions } from "../read/reader.js";
import { type IndexLine, IndexParser } from "./parse.js";

/** The entries of a CDX or CDXJ index, which may be compressed. */
export async function* readIndex(
  given: WarcSource,
  options: ReadOptions = {},
): AsyncGenerator<IndexLine, void> {
  const parser = new IndexParser();
  for await (const entries of parsedLines(
    given,
    options,
    "bad-index",
    (line) => parser.parse(line) ?? undefined,
  ))
    yield* entries;
}
