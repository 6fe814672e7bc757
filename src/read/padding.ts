// Skips padding: the zeros and line ends that some writers leave between records or members.
import type { ByteInput } from "../storage/input.js";
import { isPadding } from "../warc/head.js";

/** The first index at or after `from` that does not hold padding. */
export function paddingEnd(bytes: Uint8Array, from: number): number {
  let index = from;
  while (index < bytes.length && isPadding(bytes[index])) index++;
  return index;
}

/** Returns the position after a run of padding. It releases the padding as it goes, so the run may be of any length. */
export async function skipPadding(input: ByteInput, from: number): Promise<number> {
  let position = from;
  for (;;) {
    const bytes = await input.peek(position, 1);
    const count = paddingEnd(bytes, 0);
    position += count;
    input.release(position);
    if (count < bytes.length || count === 0) return position;
  }
}
