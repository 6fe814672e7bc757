import { MIB } from "../../message/bytes.js";
import { type ProblemCode, WarcError } from "../../message/problem.js";
import { messageOf } from "../../message/error.js";
import { Archive } from "../archive.js";
import { passingChunks } from "../blocks.js";
import type { ReadOptions } from "../reader.js";
import { nodeEnvironment } from "./environment.js";
import type { WarcSource } from "../../storage/node/open.js";

const MAX_LINE = 4 * MIB;

/**
 * What `parse` makes of the lines of a text file, which may be compressed, many at a time. If it throws, that is reported
 * under `code`, with the line's number.
 */
export async function* parsedLines<T>(
  given: WarcSource,
  options: ReadOptions,
  code: ProblemCode,
  parse: (line: string) => T | undefined,
): AsyncGenerator<T[], void> {
  const source = await nodeEnvironment.open(given, options);
  let number = 0;
  const fail = (reason: string): never => {
    throw new WarcError({ code, file: source.name, offset: 0, detail: `line ${number}: ${reason}` });
  };
  const parsed = (line: string): T[] => {
    number++;
    try {
      const value = parse(line);
      return value === undefined ? [] : [value];
    } catch (error) {
      return fail(messageOf(error));
    }
  };
  try {
    const archive = await Archive.open(source, undefined, {
      start: 0,
      end: Infinity,
      platform: nodeEnvironment.platform,
    });
    const { input, feed } = await archive.content(0, 0, true);
    try {
      const { getBOMEncoding } = await import("@exodus/bytes/encoding-lite.js");
      const decoder = new TextDecoder(getBOMEncoding(await input.peek(0, 3)) ?? "utf-8");
      let partial = "";
      for await (const chunk of passingChunks(input, 0, Infinity)) {
        const lines = (partial + decoder.decode(chunk, { stream: true })).split(/\r\n|\r(?!$)|\n/);
        partial = lines.pop()!;
        yield lines.flatMap(parsed);
        if (partial.length > MAX_LINE) fail("the next line is over the limit of 4 MiB");
      }
      if (feed?.fault) throw new WarcError({ ...feed.fault, file: source.name });
      yield parsed(partial.replace(/\r$/, ""));
    } finally {
      await input.close();
    }
  } finally {
    source.close();
  }
}
