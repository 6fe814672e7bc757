export * from "./portable.js";
export type { CdxEntry } from "./cdx/entry.js";
export { type CdxFormat, cdxFormat, type FormatOptions } from "./cdx/format.js";
export { cdxLines, type CdxOptions, type IndexOptions, indexWarc } from "./cdx/index-warc.js";
export type { WarcSource } from "./io/node/host.js";
export { readRecord, readResponses, readWarc, readWarcinfo } from "./io/node/read.js";
