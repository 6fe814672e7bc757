// The entry point `warcsmith`: reading, writing, indexing, and the tools that work on whole files.
export * from "./portable.js";
export type { CdxEntry } from "../cdx/entry.js";
export { type CdxFormat, cdxFormat, type FormatOptions } from "../cdx/format.js";
export { cdxLines, type CdxOptions, type IndexOptions, indexWarc } from "../cdx/index-warc.js";
export { compileFilter } from "../read/node/environment.js";
export type { Sources, WarcSource } from "../storage/node/open.js";
export { readRecord, readResponses, readWarc, readWarcinfo } from "../read/node/read.js";

export type { WaczOptions, WaczSummary } from "../tools/wacz/build.js";
export { type ConvertOptions, convertWarc } from "../tools/convert.js";
export { type Deduped, type DedupeOptions, dedupeWarc } from "../tools/dedupe/dedupe.js";
export { type Repaired, type RepairOptions, repairWarc } from "../tools/repair.js";
export type { SourceOptions } from "../tools/sources.js";
export type { Produced } from "../tools/record-output.js";
export { type Stats, type Tally, warcStats } from "../tools/stats.js";
export { type Unpacked, type UnpackOptions, unpackWarc } from "../tools/unpack.js";
export type { Finding } from "../tools/validate/checks.js";
export { type ValidateOptions, validateWarc } from "../tools/validate/validate.js";
export { createWacz } from "../tools/wacz/create.js";
export { createWarc, type WarcTarget } from "../write/node/create-warc.js";
export type { WriteOptions } from "../write/options.js";
