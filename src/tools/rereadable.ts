import { NO_BYTES } from "../message/bytes.js";
import { REACH } from "../storage/input.js";
import { ScratchFile } from "../storage/node/scratch-file.js";
import type { BaseRecord } from "../warc/record.js";
import { looseRecord } from "../warc/record-types.js";
import { spool } from "../write/spool.js";

/**
 * Calls `use` with a record whose body can be read more than once. Usually that is the record itself. A large record
 * that the reader can only stream is first copied to a temporary file, which lasts until `use` has finished.
 */
export async function withRereadable<T>(
  record: BaseRecord,
  use: (record: BaseRecord) => Promise<T>,
): Promise<T> {
  const isRereadable = record.contentLength <= REACH || record.length !== undefined;
  if (isRereadable) return use(record);
  const { block, context, place, head } = record.parts;
  const copy = await spool(NO_BYTES, block.chunks(0), () => new ScratchFile());
  try {
    return await use(looseRecord(head, copy, context, place));
  } finally {
    copy.free?.();
  }
}
