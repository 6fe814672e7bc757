import { BODY_SAMPLE } from "../http/message.js";
import { type Block, errorAt, memoryBlock } from "../message/block.js";
import type { Body } from "../message/body.js";
import type { Headers } from "../message/headers.js";
import type { MediaType } from "../message/media-type.js";
import { WarcError } from "../message/problem.js";
import type { BaseRecord } from "../warc/record.js";
import { recordMaker, ResponseRecord, WarcinfoRecord } from "../warc/record-types.js";
import { REACH } from "../storage/input.js";
import { type ReaderEnvironment, type ReadOptions } from "./reader.js";
import { RecordReader } from "./record-reader.js";
import type { Source } from "../storage/source.js";

/** An archived HTTP response, with what most scripts want at the top. */
export interface ArchivedResponse {
  readonly url: string;
  readonly date: Date | undefined;
  readonly status: number;
  readonly headers: Headers;
  /** The type that the server sent. */
  readonly contentType: MediaType | undefined;
  /** The body without chunking, still compressed if it was sent so. */
  readonly payload: Body;
  /** The body as a browser would see it. */
  readonly content: Body;
  readonly record: ResponseRecord;
}

export async function* responsesOf(
  records: AsyncIterable<BaseRecord>,
  { onDamage }: ReadOptions,
): AsyncGenerator<ArchivedResponse, void> {
  for await (const record of records) {
    if (!(record instanceof ResponseRecord)) continue;
    const http = await record.http().catch((error: unknown) => {
      if (!onDamage || !(error instanceof WarcError)) throw error;
      const { code, detail, file, offset } = error;
      onDamage({ code, detail, file, offset, end: offset + (record.length ?? 0) });
    });
    if (!http) continue;
    const { status, headers, contentType, payload, content } = http;
    yield {
      url: record.url ?? "",
      date: record.date,
      status,
      headers,
      contentType,
      payload,
      content,
      record,
    };
  }
}

/** The same record, with a block that outlives its reader. */
async function detach(record: BaseRecord, options: ReadOptions): Promise<BaseRecord> {
  const kept = memoryBlock(await record.block.bytes());
  await record.finish();
  return recordMaker(options.recordTypes)({
    ...record.parts,
    block: kept,
    extent: { ...record.parts.extent, storedIn: undefined },
  });
}

export async function firstWarcinfo(records: AsyncIterable<BaseRecord>): Promise<WarcinfoRecord | undefined> {
  for await (const record of records) {
    return record instanceof WarcinfoRecord ? ((await detach(record, {})) as WarcinfoRecord) : undefined;
  }
  return undefined;
}

/** The record at an offset. No file stays open: a small body is in memory, and a large one is read anew each time. */
export async function recordAt<Given>(
  host: ReaderEnvironment<Given>,
  given: Given,
  options: ReadOptions,
): Promise<BaseRecord> {
  const exact = { ...options, types: undefined, filter: undefined, onDamage: undefined, threads: 1 };
  const source: Source = await host.open(given, exact);
  for await (const record of new RecordReader({ ...host, open: () => source }, given, exact)) {
    const { block, place } = record.parts;
    if (block.size <= REACH || source.kind === "stream") return detach(record, options);
    const prefix = block.peek(record.parts.context.limits.headerBytes + 2 * BODY_SAMPLE).slice();
    const reread: Block = {
      size: block.size,
      peek: () => prefix,
      hold: (work) => work,
      async *chunks(from) {
        for await (const again of new RecordReader(host, given, { ...exact, onWarning: undefined })) {
          if (again.id !== record.id || again.contentLength !== block.size) break;
          yield* again.parts.block.chunks(from);
          return;
        }
        throw errorAt(place, {
          code: "body-unavailable",
          detail: "the file has changed since the record was read",
        });
      },
    };
    // Finishing would download the whole record, so a remote one keeps the length that the caller gave.
    const extent = {
      ...record.parts.extent,
      storedIn: undefined,
      length: record.length ?? options.length,
      finish: (): Promise<void> => Promise.resolve(),
    };
    return recordMaker(options.recordTypes)({ ...record.parts, block: reread, extent });
  }
  const detail = "no record starts at this offset: the file ends before it";
  throw new WarcError({ code: "bad-offset", file: source.name, offset: options.offset ?? 0, detail });
}
