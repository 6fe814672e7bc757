import { NO_BYTES } from "../message/bytes.js";
import { MAX_LOOKAHEAD } from "../storage/input.js";
import { ScratchFile } from "../storage/node/scratch-file.js";
import type { BaseRecord } from "../warc/record.js";
import { detachedRecord } from "../warc/record-types.js";
import { spool } from "../write/spool.js";

/**
 * Calls `use` with a record whose body can be read more than once. Usually that is the record itself. A large record
 * that the reader can only stream is first copied to a temporary file, which lasts until `use` has finished.
 */
export async function withRereadable<T>(
  record: BaseRecord,
  use: (record: BaseRecord) => Promise<T>,
): Promise<T> {
  const isRereadable = record.contentLength <= MAX_LOOKAHEAD || record.length !== undefined;
  if (isRereadable) return use(record);
  const { block, context, filePosition, head } = record.parts;
  const copy = await spool(NO_BYTES, block.chunks(0), () => new ScratchFile());
  try {
    return await use(detachedRecord(head, copy, context, filePosition));
  } finally {
    copy.free?.();
  }
}
