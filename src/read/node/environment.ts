// Connects the portable reader to Node: files and URLs, native codecs, WACZ packages and threads.
import { nodePlatform } from "../../codecs/node/platform.js";
import { type Filter, filterCompiler } from "../../filter/compile.js";
import { openSource, type WarcSource } from "../../storage/node/open.js";
import type { ReaderEnvironment } from "../reader.js";
import { ThreadedReadAhead } from "./read-ahead.js";
import { loadRegexEngine } from "./regex-engine.js";

const compile = filterCompiler(loadRegexEngine);

/** Compiles an expression in jwarc's filter language into a function. Throws a `FilterSyntaxError` if it is malformed. */
export function compileFilter(expression: string): Filter {
  return compile(expression);
}

/** Like `compileFilter`, except that `:status` and `http:` also look at the HTTP header of a revisit record. */
export const compileCaptureFilter: (expression: string) => Filter = filterCompiler(loadRegexEngine, true);

/** The threads read through the descriptor of the open file. In Deno, a descriptor is valid only in the thread that opened it. */
const THREADS_SHARE_FILES = !("Deno" in globalThis);

export const nodeEnvironment: ReaderEnvironment<WarcSource> = {
  platform: nodePlatform,
  compileFilter,
  open: openSource,
  unzip: async (source, stored) => (await import("../../storage/node/zip.js")).openZip(source, stored),
  readAhead: (threads) => (source, compression, end) => {
    if (threads === 1 || !source.shared || !THREADS_SHARE_FILES) return undefined;
    return new ThreadedReadAhead(source, compression, end, threads);
  },
};
