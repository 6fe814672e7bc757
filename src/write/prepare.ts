import { type Block, type Context, memoryBlock } from "../message/block.js";
import { concat, encodeByteString, fromByteString, toByteString, utf8 } from "../message/bytes.js";
import { scanFields } from "../message/fields.js";
import { Headers } from "../message/headers.js";
import { type Flaw, WarcError } from "../message/problem.js";
import type { Digest } from "../warc/digest.js";
import { checkFields } from "../warc/field-rules.js";
import { blockView, digestOf, digestOfView, payloadView } from "../warc/hashing.js";
import type { BaseRecord } from "../warc/record.js";
import { looseRecord } from "../warc/record-types.js";
import {
  blockPrefix,
  type Field,
  fieldLines,
  invalid,
  newId,
  InvalidRecord,
  type Version,
  warcFields,
} from "./fields.js";
import type { NewRecord } from "./new-record.js";
import { bytesOf, chunksOf, type OwnedBlock, type Scratch, spool } from "./spool.js";

/** A record as it will be written, before compression. */
export interface RawRecord {
  readonly id: string | undefined;
  readonly head: Uint8Array;
  readonly block: OwnedBlock;
}

export interface Style {
  readonly version: Version;
  readonly digest: string;
  readonly segmentSize: number | undefined;
  readonly context: Context;
  readonly scratch: (() => Scratch) | undefined;
}

const NOWHERE = { file: "<new record>", offset: 0 };

/** Fields whose syntax is the server's business, not ours. */
const TOLERATED = /^(?:Content-Type|WARC-Identified-Payload-Type) must be/;

function parse(text: string): Headers {
  const whole = encodeByteString(`${text}\r\n`);
  return new Headers(whole, scanFields(whole, whole.indexOf("\n") + 1, true)!, NOWHERE);
}

/** Why a new record with these fields may not be written. */
export function refusalOf(headers: Headers, version: Version): Flaw | undefined {
  return checkFields(headers, version).find(
    ({ code, detail }) => code !== "extension" && code !== "date-precision" && !TOLERATED.test(detail),
  );
}

/** Checks a new record at once, and returns the work of reading its body and completing its header. */
export function checkNew(record: NewRecord, usual: Style): () => Promise<RawRecord[]> {
  if (record.version !== undefined && !["1.0", "1.1"].includes(record.version))
    throw invalid("the version must be 1.1 or 1.0");
  const style: Style = record.version ? { ...usual, version: `WARC/${record.version}` } : usual;
  const fields = warcFields(record, style.version);
  const start = `${style.version}\r\n${fieldLines(fields)}`;
  const headers = parse(`${start}Content-Length: 0\r\n`);
  const flaw = refusalOf(headers, style.version);
  if (flaw) throw new InvalidRecord(flaw);
  if (
    start.length > style.context.limits.headerBytes - 1024 ||
    fields.length > style.context.limits.fieldCount - 8
  ) {
    throw new InvalidRecord({
      code: "limit-exceeded",
      detail: "the header is over the limit of 1 MiB or 10,000 fields",
    });
  }
  const bytes = bytesOf(record.body);
  const prefix = utf8(blockPrefix(record, bytes?.length));
  const chunks = bytes ? undefined : chunksOf(record.body);

  return async () => {
    const block: OwnedBlock = bytes
      ? memoryBlock(prefix.length > 0 ? concat([prefix, bytes]) : bytes)
      : await spool(prefix, chunks!, style.scratch);
    const head = { version: style.version, headers, size: 0, blockSize: block.size, quirks: () => [] };
    const draft = looseRecord(head, block, style.context, NOWHERE);
    const hasPayload =
      !["warcinfo", "metadata", "revisit"].includes(draft.type) && !headers.has("WARC-Segment-Number");
    const blockDigest = (await digestOfView(draft.parts, blockView(draft), style.digest))!;
    const payloadDigest =
      hasPayload && !headers.has("WARC-Payload-Digest")
        ? await digestOfPayload(draft, blockDigest)
        : undefined;
    const lines = payloadDigest ? `${start}WARC-Payload-Digest: ${payloadDigest.raw}\r\n` : start;
    if (block.size > (style.segmentSize ?? Infinity)) return segments(draft, lines, block, style);
    return [{ id: draft.id, head: finish(lines, blockDigest, block), block }];
  };
}

async function digestOfPayload(record: BaseRecord, blockDigest: Digest): Promise<Digest | undefined> {
  const view = payloadView(record);
  if (view.size === record.contentLength) return blockDigest;
  try {
    return await digestOfView(record.parts, view, blockDigest.algorithm);
  } catch (error) {
    // A server's broken chunking is archived as it is. It has no payload to digest.
    if (error instanceof WarcError && error.code === "bad-chunking") return undefined;
    throw error;
  }
}

function finish(lines: string, blockDigest: Digest, block: Block): Uint8Array {
  return utf8(`${lines}WARC-Block-Digest: ${blockDigest.raw}\r\nContent-Length: ${block.size}\r\n\r\n`);
}

/** Cuts a record into a first segment and continuations (ISO 28500, clause 7). */
async function segments(
  record: BaseRecord,
  lines: string,
  whole: OwnedBlock,
  style: Style,
): Promise<RawRecord[]> {
  if (record.segmentNumber !== undefined)
    throw new InvalidRecord({ code: "invalid-field", detail: "a segment cannot be segmented again" });
  const size = style.segmentSize!;
  const records: RawRecord[] = [];
  for (let start = 0; start < whole.size; start += size) {
    const last = start + size >= whole.size;
    const block = {
      ...slice(whole, start, Math.min(size, whole.size - start)),
      ...(last && whole.free && { free: whole.free }),
    };
    const id = start === 0 ? record.id : newId();
    const fields: Field[] = [["WARC-Segment-Number", String(records.length + 1)]];
    if (start > 0) {
      fields.unshift(
        ["WARC-Type", "continuation"],
        ["WARC-Record-ID", `<${id}>`],
        ["WARC-Date", record.headers.first("WARC-Date")!],
        ["WARC-Target-URI", record.url ?? record.id!],
        ["WARC-Segment-Origin-ID", `<${record.id}>`],
      );
    }
    if (last) fields.push(["WARC-Segment-Total-Length", String(whole.size)]);
    const digest = (await digestOf(block.chunks(0), style.digest, style.context.platform))!;
    records.push({
      id,
      block,
      head: finish((start === 0 ? lines : `${style.version}\r\n`) + fieldLines(fields), digest, block),
    });
  }
  return records;
}

function slice(whole: Block, start: number, size: number): Block {
  return {
    size,
    peek: (length) =>
      whole.peek(start === 0 ? Math.min(length, size) : 0).subarray(0, start === 0 ? size : 0),
    async *chunks(from) {
      let left = size - from;
      for await (const chunk of whole.chunks(start + from)) {
        yield chunk.subarray(0, left);
        if ((left -= chunk.length) <= 0) return;
      }
    },
    hold: (work) => work,
  };
}

/** The header of a record that was read, as it was. One that had no length gets it, so that it can be read again. */
export function copiedHead(record: BaseRecord): Uint8Array {
  const { raw } = record.headers;
  if (record.parts.head.blockSize !== undefined) return raw;
  return fromByteString(
    toByteString(raw).replace(/\r*\n$/, (end) => `Content-Length: ${record.contentLength}${end}${end}`),
  );
}
