// Reads single records that stay readable after their file is closed, for `readRecord` and `readWarcinfo`.
import { type Block, errorAt, memoryBlock } from "../message/block.js";
import { WarcError } from "../message/problem.js";
import { MAX_LOOKAHEAD } from "../storage/input.js";
import type { BaseRecord } from "../warc/record.js";
import { recordFactory, WarcinfoRecord } from "../warc/record-types.js";
import { largeBlockPrefixSize } from "./large-record.js";
import type { ReaderEnvironment, ReadOptions } from "./reader.js";
import { RecordReader } from "./record-reader.js";

/** The first of `records`, if it is a warcinfo record. */
export async function firstWarcinfo(records: AsyncIterable<BaseRecord>): Promise<WarcinfoRecord | undefined> {
  for await (const record of records) {
    if (!(record instanceof WarcinfoRecord)) break;
    return (await withBlockInMemory(record, {})) as WarcinfoRecord;
  }
  return undefined;
}

/** Reads the record at `options.offset`. A small block is kept in memory, and a large one is read again on each use. */
export async function readRecordAt<Input>(
  environment: ReaderEnvironment<Input>,
  input: Input,
  options: ReadOptions,
): Promise<BaseRecord> {
  // Nothing may be skipped, or the result would be some later record.
  const readOptions = { ...options, types: undefined, filter: undefined, onDamage: undefined, threads: 1 };
  const source = await environment.open(input, readOptions);
  for await (const record of new RecordReader({ ...environment, open: () => source }, input, readOptions)) {
    if (record.parts.block.size <= MAX_LOOKAHEAD || source.kind === "stream")
      return withBlockInMemory(record, options);
    const reopen = (): AsyncIterable<BaseRecord> =>
      new RecordReader(environment, input, { ...readOptions, onWarning: undefined });
    return withRereadBlock(record, options, reopen);
  }
  const detail = "no record starts at this offset: the file ends before it";
  throw new WarcError({ code: "bad-offset", file: source.name, offset: options.offset ?? 0, detail });
}

/** A copy of a record whose block is in memory. */
async function withBlockInMemory(record: BaseRecord, options: ReadOptions): Promise<BaseRecord> {
  const block = memoryBlock(await record.block.bytes());
  await record.finish();
  const extent = { ...record.parts.extent, storedIn: undefined };
  return recordFactory(options.recordTypes)({ ...record.parts, block, extent });
}

/** A copy of a record that calls `reopen` each time its block is read. */
function withRereadBlock(
  record: BaseRecord,
  options: ReadOptions,
  reopen: () => AsyncIterable<BaseRecord>,
): BaseRecord {
  const { parts } = record;
  const prefix = parts.block.peek(largeBlockPrefixSize(parts.context.limits)).slice();
  const block: Block = {
    size: parts.block.size,
    peek: () => prefix,
    hold: (work) => work,
    async *chunks(from) {
      for await (const reread of reopen()) {
        if (reread.id !== record.id || reread.contentLength !== block.size) break;
        yield* reread.parts.block.chunks(from);
        return;
      }
      const detail = "the file has changed since the record was read";
      throw errorAt(parts.filePosition, { code: "body-unavailable", detail });
    },
  };
  // Finding a remote record's length would mean downloading all of it, so it keeps the length that the caller gave.
  const extent = {
    ...parts.extent,
    storedIn: undefined,
    length: record.length ?? options.length,
    finish: (): Promise<void> => Promise.resolve(),
  };
  return recordFactory(options.recordTypes)({ ...parts, block, extent });
}
