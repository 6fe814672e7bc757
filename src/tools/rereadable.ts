import { REACH } from "../storage/input.js";
import { ScratchFile } from "../storage/node/scratch-file.js";
import { NO_BYTES } from "../message/bytes.js";
import type { BaseRecord } from "../warc/record.js";
import { looseRecord } from "../warc/record-types.js";
import { spool } from "../write/spool.js";

/** Lets `use` read a record's body many times. A large one that streams by is first copied to disk. */
export async function withRereadable<T>(
  record: BaseRecord,
  use: (record: BaseRecord) => Promise<T>,
): Promise<T> {
  if (record.contentLength <= REACH || record.length !== undefined) return use(record);
  const { block, context, place, head } = record.parts;
  const copy = await spool(NO_BYTES, block.chunks(0), () => new ScratchFile());
  try {
    return await use(looseRecord(head, copy, context, place));
  } finally {
    copy.free?.();
  }
}
