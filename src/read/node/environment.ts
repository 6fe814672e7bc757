import type * as Re2 from "re2js";
import { nodePlatform } from "../../codecs/node/platform.js";
import { type Filter, filterCompiler } from "../../filter/compile.js";
import { require } from "../../runtime/require.js";
import { openSource, type WarcSource } from "../../storage/node/open.js";
import type { ReaderEnvironment } from "../reader.js";
import { ThreadedReadAhead } from "./read-ahead.js";

const regexEngine = (): typeof Re2.RE2JS => (require("re2js") as typeof Re2).RE2JS;

/** Compiles an expression in jwarc's filter language. Throws a `FilterSyntaxError`. */
export const compileFilter: (expression: string) => Filter = filterCompiler(regexEngine);

/** The same, but `:status` and `http:` look into a revisit's headers too. */
export const compileCaptureFilter: (expression: string) => Filter = filterCompiler(regexEngine, true);

export const nodeEnvironment: ReaderEnvironment<WarcSource> = {
  platform: nodePlatform,
  compileFilter,
  unzip: async (source, head) => (await import("../../storage/node/zip.js")).openZip(source, head),
  open: openSource,
  readAhead: (threads) => (source, compression, end) =>
    threads !== 1 && source.shared ? new ThreadedReadAhead(source, compression, end, threads) : undefined,
};
