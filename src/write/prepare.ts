// Checks a new record, reads its body, and completes its header with the length and the digests.
import { type Block, type ReadContext, memoryBlock } from "../message/block.js";
import { concat, encodeByteString, fromByteString, KIB, toByteString, utf8 } from "../message/bytes.js";
import { scanFields } from "../message/fields.js";
import { Headers } from "../message/headers.js";
import type { Limits } from "../message/limits.js";
import { type Flaw, WarcError } from "../message/problem.js";
import type { Digest } from "../warc/digest.js";
import { checkFields } from "../warc/field-rules.js";
import { blockView, digestOf, digestOfView, payloadView } from "../warc/hashing.js";
import type { BaseRecord } from "../warc/record.js";
import { detachedRecord } from "../warc/record-types.js";
import { blockPrefix } from "./block-prefix.js";
import { type FieldPair, fieldLines, invalidField, InvalidRecord, newId } from "./fields.js";
import type { NewRecord } from "./new-record.js";
import { bodyBytes, bodyChunks, type OwnedBlock, type ScratchSpace, spool } from "./spool.js";
import { type VersionLine, warcFields } from "./warc-fields.js";

/** A record with its final header, before compression. */
export interface PreparedRecord {
  readonly id: string | undefined;
  readonly header: Uint8Array;
  readonly block: OwnedBlock;
}

/** The writer's settings that apply to each new record. */
export interface RecordSettings {
  readonly version: VersionLine;
  readonly digestAlgorithm: string;
  readonly segmentSize: number | undefined;
  readonly context: ReadContext;
  readonly createScratch: (() => ScratchSpace) | undefined;
}

const NEW_RECORD_LOCATION = { file: "<new record>", offset: 0 };
const TYPES_WITHOUT_PAYLOAD = ["warcinfo", "metadata", "revisit"];
/** These values come from servers, so they are archived even if they are malformed. */
const TOLERATED_FLAWS = /^(?:Content-Type|WARC-Identified-Payload-Type) must be/;
// Room within the reader's limits for the fields that are added later: the length, the digests and segment numbers.
const RESERVED_HEADER_BYTES = KIB;
const RESERVED_FIELDS = 8;

/** The flaw for which a new record with these fields would be refused, if there is one. */
export function findHeaderFlaw(headers: Headers, version: VersionLine): Flaw | undefined {
  return checkFields(headers, version).find(
    ({ code, detail }) => code !== "extension" && code !== "date-precision" && !TOLERATED_FLAWS.test(detail),
  );
}

/**
 * Checks a new record synchronously, and throws `InvalidRecord` if it may not be written. The returned function does the
 * rest of the work, and gives one prepared record, or several if the record is split into segments.
 */
export function checkNewRecord(record: NewRecord, defaults: RecordSettings): () => Promise<PreparedRecord[]> {
  if (record.version !== undefined && !["1.0", "1.1"].includes(record.version))
    throw invalidField("the version must be 1.1 or 1.0");
  const settings: RecordSettings = record.version
    ? { ...defaults, version: `WARC/${record.version}` }
    : defaults;
  const { version, context } = settings;
  const fields = warcFields(record, version);
  const headerLines = `${version}\r\n${fieldLines(fields)}`;
  // The real length is not known yet, but the checks require the field.
  const headers = parseHeaderLines(`${headerLines}Content-Length: 0\r\n`);
  const flaw = findHeaderFlaw(headers, version) ?? checkHeaderSize(headerLines, fields, context.limits);
  if (flaw) throw new InvalidRecord(flaw);

  const bytes = bodyBytes(record.body);
  const prefix = utf8(blockPrefix(record, bytes?.length));
  if (bytes) {
    return () => completeRecord(headerLines, headers, memoryBlock(withPrefix(prefix, bytes)), settings);
  }
  const chunks = bodyChunks(record.body);
  return async () =>
    completeRecord(headerLines, headers, await spool(prefix, chunks, settings.createScratch), settings);
}

function withPrefix(prefix: Uint8Array, bytes: Uint8Array): Uint8Array {
  return prefix.length > 0 ? concat([prefix, bytes]) : bytes;
}

function parseHeaderLines(lines: string): Headers {
  const text = encodeByteString(`${lines}\r\n`);
  const afterVersionLine = text.indexOf("\n") + 1;
  return new Headers(text, scanFields(text, afterVersionLine, true)!, NEW_RECORD_LOCATION);
}

/** A header that the reader would refuse must not be written. */
function checkHeaderSize(
  headerLines: string,
  fields: readonly FieldPair[],
  limits: Limits,
): Flaw | undefined {
  const fits =
    headerLines.length <= limits.headerBytes - RESERVED_HEADER_BYTES &&
    fields.length <= limits.fieldCount - RESERVED_FIELDS;
  if (fits) return undefined;
  return { code: "limit-exceeded", detail: "the header is over the limit of 1 MiB or 10,000 fields" };
}

/** Computes the digests and the length, and splits the record into segments if it is too large. */
async function completeRecord(
  headerLines: string,
  headers: Headers,
  block: OwnedBlock,
  settings: RecordSettings,
): Promise<PreparedRecord[]> {
  // The digests are computed from a record object, so that the writer and the reader agree on what the payload is.
  const head = { version: settings.version, headers, size: 0, blockSize: block.size, quirks: () => [] };
  const record = detachedRecord(head, block, settings.context, NEW_RECORD_LOCATION);
  const blockDigest = (await digestOfView(record.parts, blockView(record), settings.digestAlgorithm))!;
  const needsPayloadDigest =
    !TYPES_WITHOUT_PAYLOAD.includes(record.type) &&
    !headers.has("WARC-Segment-Number") &&
    !headers.has("WARC-Payload-Digest");
  const payloadDigest = needsPayloadDigest ? await digestOfPayload(record, blockDigest) : undefined;
  const lines = payloadDigest ? `${headerLines}WARC-Payload-Digest: ${payloadDigest.raw}\r\n` : headerLines;
  if (block.size > (settings.segmentSize ?? Infinity))
    return splitIntoSegments(record, lines, block, settings);
  return [{ id: record.id, header: finishHeader(lines, blockDigest, block), block }];
}

async function digestOfPayload(record: BaseRecord, blockDigest: Digest): Promise<Digest | undefined> {
  const payload = payloadView(record);
  if (payload.size === record.contentLength) return blockDigest;
  try {
    return await digestOfView(record.parts, payload, blockDigest.algorithm);
  } catch (error) {
    // A response with broken chunking is archived as it is, but it has no payload to compute a digest of.
    if (error instanceof WarcError && error.code === "bad-chunking") return undefined;
    throw error;
  }
}

function finishHeader(lines: string, blockDigest: Digest, block: Block): Uint8Array {
  return utf8(`${lines}WARC-Block-Digest: ${blockDigest.raw}\r\nContent-Length: ${block.size}\r\n\r\n`);
}

/** Splits a record into a first segment and continuation records (ISO 28500, clause 7). */
async function splitIntoSegments(
  record: BaseRecord,
  headerLines: string,
  wholeBlock: OwnedBlock,
  settings: RecordSettings,
): Promise<PreparedRecord[]> {
  if (record.segmentNumber !== undefined) throw invalidField("a segment cannot be segmented again");
  const segmentSize = settings.segmentSize!;
  const segments: PreparedRecord[] = [];
  for (let start = 0; start < wholeBlock.size; start += segmentSize) {
    const isFirst = start === 0;
    const isLast = start + segmentSize >= wholeBlock.size;
    const slice = sliceBlock(wholeBlock, start, Math.min(segmentSize, wholeBlock.size - start));
    // The segments share one temporary file, which is freed with the last of them.
    const block: OwnedBlock = { ...slice, free: isLast ? wholeBlock.free : undefined };
    const id = isFirst ? record.id : newId();
    const fields: FieldPair[] = [["WARC-Segment-Number", String(segments.length + 1)]];
    if (isLast) fields.push(["WARC-Segment-Total-Length", String(wholeBlock.size)]);
    const lines = isFirst ? headerLines : continuationLines(record, id!, settings.version);
    const digest = (await digestOf(block.chunks(0), settings.digestAlgorithm, settings.context.platform))!;
    segments.push({ id, block, header: finishHeader(lines + fieldLines(fields), digest, block) });
  }
  return segments;
}

function continuationLines(origin: BaseRecord, id: string, version: VersionLine): string {
  const fields: FieldPair[] = [
    ["WARC-Type", "continuation"],
    ["WARC-Record-ID", `<${id}>`],
    ["WARC-Date", origin.headers.first("WARC-Date")!],
    ["WARC-Target-URI", origin.url ?? origin.id!],
    ["WARC-Segment-Origin-ID", `<${origin.id}>`],
  ];
  return `${version}\r\n${fieldLines(fields)}`;
}

function sliceBlock(block: Block, start: number, size: number): Block {
  return {
    size,
    // A block can be peeked at only from its start.
    peek: (length) =>
      start === 0 ? block.peek(Math.min(length, size)).subarray(0, size) : new Uint8Array(0),
    async *chunks(from) {
      let remaining = size - from;
      for await (const chunk of block.chunks(start + from)) {
        yield chunk.subarray(0, remaining);
        remaining -= chunk.length;
        if (remaining <= 0) return;
      }
    },
    hold: (work) => work,
  };
}

/** The header of a copied record, byte for byte. If its Content-Length was missing or wrong, it gets the real one. */
export function copiedHeader(record: BaseRecord): Uint8Array {
  const { raw } = record.headers;
  if (record.parts.head.blockSize !== undefined) return raw;
  const lengthLine = `Content-Length: ${record.contentLength}`;
  const withoutLength = toByteString(raw).replace(/(?<=\n)content-length[ \t]*:[^\n]*\n/gi, "");
  return fromByteString(withoutLength.replace(/\r*\n$/, (lineEnd) => lengthLine + lineEnd + lineEnd));
}
