import { indexOfBytes, KIB, MIB, startsWith } from "../message/bytes.js";
import type { Decompressor } from "../message/platform.js";
import { arcFraming } from "../warc/arc.js";
import { warcFraming } from "../warc/head.js";
import { MAX_STORED_BLOCK, storedBlockEnd } from "../codecs/gzip.js";
import { type Container, GZIP, startsMember } from "../codecs/container.js";
import type { ByteInput } from "../storage/input.js";
import { paddingEnd } from "./padding.js";

/*
 * After a bad member, the next magic bytes need not be this file's. A payload that is itself a compressed archive
 * does not shrink, so it is stored as it is, and its members show through. They give themselves away when they
 * are followed: the outer member interrupts them within one block, whereas this file's own members go on.
 */

interface Parts {
  readonly stored: ByteInput;
  readonly container: Container;
  readonly decompressor: Decompressor;
}

/** Where a series of members led. */
interface Trail {
  /** How many members were followed to their end. */
  readonly count: number;
  readonly stop: number;
  readonly ending: "passed" | "file-end" | "broken";
  /** The first member's content starts like a record. */
  readonly isArchive: boolean;
}

const WINDOW = 256 * KIB;
/** A member that decompresses this far without fault is taken to be sound. */
const LONG_ENOUGH = 8 * MIB;

/**
 * The offset of the first member of this file after a fault, or of the file's end.
 * The search starts at `from`; `failedAt` is how far the decompressor came.
 */
export async function findMember(
  parts: Parts,
  fault: { readonly code: string; readonly ended: boolean },
  from: number,
  failedAt: number,
): Promise<number> {
  const { stored, container, decompressor } = parts;
  decompressor.reset();
  if (fault.ended) {
    const after = await stored.peek(failedAt, 8);
    if (startsMember(container, after)) return failedAt;
  }
  const scratch = new Uint8Array(WINDOW);
  let inArchive = false;

  for (let position = from + 1; ;) {
    const back = Math.max(stored.released, position - MAX_STORED_BLOCK - 8);
    stored.release(back);
    const bytes = await stored.peek(back, position - back + WINDOW);
    const index = indexOfBytes(bytes, container.magic, position - back);
    if (index < 0) {
      if (bytes.length < position - back + WINDOW) return back + bytes.length;
      position = back + bytes.length - container.magic.length;
      continue;
    }
    const candidate = back + index;
    // A payload follows a blank line, whereas one of the file's members follows a checksum.
    const startsPayload = startsWith(bytes, warcFraming.trailer, index - 4);
    const suspect = inArchive || startsPayload || (container !== GZIP && fault.code !== "garbage");
    let trail = await follow(parts, candidate, 0, scratch);
    let blockEnd = 0;
    if (trail.ending === "passed") {
      const cover = container === GZIP ? storedBlockEnd(await stored.peek(back, index), index) : -1;
      blockEnd = cover < 0 ? 0 : back + cover;
      trail = await follow(
        parts,
        candidate,
        Math.max(blockEnd, suspect ? candidate + container.verbatim : 0),
        scratch,
      );
    }
    const cutInsideArchive = startsPayload || (inArchive && blockEnd > trail.stop);
    if (trail.ending === "passed" || (trail.ending === "file-end" && !cutInsideArchive)) return candidate;
    inArchive ||= trail.isArchive && (trail.count > 0 || startsPayload);
    position = trail.count > 0 ? trail.stop : candidate + 1;
  }
}

/** Decompresses members from an offset until a sound one ends past `mustPass`. */
async function follow(parts: Parts, from: number, mustPass: number, scratch: Uint8Array): Promise<Trail> {
  const { stored, container, decompressor } = parts;

  let position = from;
  let stop = from;
  let count = 0;
  let isArchive: boolean | undefined;
  const trail = (ending: Trail["ending"]): Trail => {
    decompressor.reset();
    return { count, stop, ending, isArchive: isArchive ?? false };
  };

  while (position - stop <= LONG_ENOUGH) {
    const input = await stored.peek(position, 8 * KIB);
    if (position === stop) {
      const padding = paddingEnd(input, 0);
      if (input.length === padding && padding < 8 * KIB && (padding === 0 || input[0] === 0))
        return trail("file-end");
      if (input[0] === 0) {
        stop = position += padding;
        continue;
      }
      if (!startsMember(container, input)) return trail("broken");
    }
    const { read, written, ended, flaw } = decompressor.step(input, scratch);
    const content = scratch.subarray(0, written);
    if (written > 0) isArchive ??= warcFraming.startsRecord(content) || arcFraming.startsRecord(content);
    position += read;
    if (flaw && (count === 0 || !ended)) return trail("broken");
    if (ended && !flaw && position > mustPass) break;
    if (ended) {
      stop = position;
      count = count + 1;
    } else if (input.length === 0 && written === 0) return trail("broken");
  }
  return trail("passed");
}
