import { isPadding } from "../warc/head.js";
import type { ByteInput } from "../storage/input.js";

/** The first index at or after `from` that is not padding. */
export function paddingEnd(bytes: Uint8Array, from: number): number {
  let at = from;
  while (at < bytes.length && isPadding(bytes[at])) at++;
  return at;
}

/** The position after a run of padding of any length, which is released on the way. */
export async function skipPadding(input: ByteInput, from: number): Promise<number> {
  for (let position = from; ;) {
    const bytes = await input.peek(position, 1);
    const count = paddingEnd(bytes, 0);
    input.release((position += count));
    if (count < bytes.length || count === 0) return position;
  }
}
