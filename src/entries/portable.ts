// The exports that `warcsmith` and `warcsmith/web` have in common.
export { HttpMessage, HttpRequest, HttpResponse } from "../http/message.js";
export type { Reader, ReadOptions, ReadProgress, ReadRecordOptions, RecordOf } from "../read/reader.js";
export type { ArchivedResponse } from "../read/responses.js";
export { Body } from "../message/body.js";
export { type ErrorCode, type FailureCode, WarcsmithError } from "../message/error.js";
export { Headers } from "../message/headers.js";
export type { Limits } from "../message/limits.js";
export { MediaType } from "../message/media-type.js";
export {
  type Damage,
  describeProblem,
  type Problem,
  type ProblemCode,
  WarcError,
} from "../message/problem.js";
export { onServerBusy, type ServerBusy } from "../runtime/busy-servers.js";
export { surt } from "../url/surt.js";
export { Digest } from "../warc/digest.js";
export { type ParserEvent, type ParserOptions, WarcParser } from "../warc/parser.js";
export { BaseRecord, CaptureRecord, type RecordParts, TargetRecord } from "../warc/record.js";
export {
  ContinuationRecord,
  ConversionRecord,
  MetadataRecord,
  type RecordClass,
  RequestRecord,
  ResourceRecord,
  ResponseRecord,
  RevisitRecord,
  UnknownRecord,
  WarcinfoRecord,
  type WarcRecord,
} from "../warc/record-types.js";
export type { Filter } from "../filter/compile.js";
export { FilterSyntaxError } from "../filter/syntax.js";
export type { Written } from "../write/files.js";
export type { BodyInit, FieldsInit, NewExchange, NewRecord } from "../write/new-record.js";
export type { WarcWriter } from "../write/writer.js";
