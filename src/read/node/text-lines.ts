// Reads a text file line by line, such as a CDX index. The file may be in any compression that an archive can be in.
import { MIB } from "../../message/bytes.js";
import { messageOf } from "../../message/error.js";
import { type ProblemCode, WarcError } from "../../message/problem.js";
import type { WarcSource } from "../../storage/node/open.js";
import { Archive } from "../archive.js";
import { consumeRange } from "../blocks.js";
import type { ReadOptions } from "../reader.js";
import { nodeEnvironment } from "./environment.js";

const MAX_LINE = 4 * MIB;
const MAX_BYTE_ORDER_MARK = 3;
/** A CR at the end of a chunk is not yet a line end, because an LF may follow in the next chunk. */
const LINE_END = /\r\n|\r(?!$)|\n/;

/**
 * Parses each line of a text file, and yields the results in batches. A line for which `parse` returns `undefined` is
 * skipped. If `parse` throws, the result is a `WarcError` with the given code and the line's number.
 */
export async function* parseLines<T>(
  textFile: WarcSource,
  options: ReadOptions,
  code: ProblemCode,
  parse: (line: string) => T | undefined,
): AsyncGenerator<T[], void> {
  const source = await nodeEnvironment.open(textFile, options);
  let lineNumber = 0;
  const lineError = (reason: string): WarcError =>
    new WarcError({ code, file: source.name, offset: 0, detail: `line ${lineNumber}: ${reason}` });
  const parseLine = (line: string): T[] => {
    lineNumber++;
    try {
      const value = parse(line);
      return value === undefined ? [] : [value];
    } catch (error) {
      throw lineError(messageOf(error));
    }
  };
  try {
    const { platform } = nodeEnvironment;
    const archive = await Archive.open(source, undefined, { start: 0, end: Infinity, platform });
    const { input, feed } = await archive.openContent(0, 0, "main");
    try {
      const { getBOMEncoding } = await import("@exodus/bytes/encoding-lite.js");
      const decoder = new TextDecoder(getBOMEncoding(await input.peek(0, MAX_BYTE_ORDER_MARK)) ?? "utf-8");
      let partialLine = "";
      for await (const chunk of consumeRange(input, 0, Infinity)) {
        const lines = (partialLine + decoder.decode(chunk, { stream: true })).split(LINE_END);
        partialLine = lines.pop()!;
        yield lines.flatMap(parseLine);
        if (partialLine.length > MAX_LINE) throw lineError("the next line is over the limit of 4 MiB");
      }
      if (feed?.fault) throw new WarcError({ ...feed.fault, file: source.name });
      yield parseLine(partialLine.replace(/\r$/, ""));
    } finally {
      await input.close();
    }
  } finally {
    source.close();
  }
}
