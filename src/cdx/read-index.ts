import { Archive } from "../io/archive.js";
import { passingChunks } from "../io/blocks.js";
import { nodeHost, type WarcSource } from "../io/node/host.js";
import type { ReadOptions } from "../io/reader.js";
import { MIB } from "../message/bytes.js";
import { messageOf, WarcError } from "../message/problem.js";
import { type IndexLine, IndexParser } from "./parse.js";

const MAX_LINE = 4 * MIB;

/** The entries of a CDX or CDXJ index, which may be compressed. */
export async function* readIndex(
  given: WarcSource,
  options: ReadOptions = {},
): AsyncGenerator<IndexLine, void> {
  const source = await nodeHost.open(given, options);
  const parser = new IndexParser();
  let number = 0;
  const fail = (reason: string): never => {
    throw new WarcError({
      code: "bad-index",
      file: source.name,
      offset: 0,
      detail: `line ${number}: ${reason}`,
    });
  };
  try {
    const archive = await Archive.open(source, undefined, {
      start: 0,
      end: Infinity,
      platform: nodeHost.platform,
    });
    const { input, feed } = await archive.content(0, 0, true);
    try {
      const { getBOMEncoding } = await import("@exodus/bytes/encoding-lite.js");
      const decoder = new TextDecoder(getBOMEncoding(await input.peek(0, 3)) ?? "utf-8");
      let partial = "";
      const parsed = (line: string): IndexLine[] => {
        number++;
        try {
          return [parser.parse(line) ?? []].flat();
        } catch (error) {
          return fail(messageOf(error));
        }
      };
      for await (const chunk of passingChunks(input, 0, Infinity)) {
        const lines = decoder.decode(chunk, { stream: true }).split(/\r\n?|\n/);
        lines[0] = partial + lines[0];
        partial = lines.pop()!;
        if (partial.length > MAX_LINE) fail("the next line is over the limit of 4 MiB");
        for (const line of lines) yield* parsed(line);
      }
      if (feed?.fault) throw new WarcError({ ...feed.fault, file: source.name });
      yield* parsed(partial);
    } finally {
      await input.close();
    }
  } finally {
    source.close();
  }
}
