// Finds the next member of a compressed file after a corrupt one.
//
// The next magic bytes need not start one of the file's own members. A payload that is itself a compressed archive does
// not shrink, so it is stored uncompressed, and its members are visible in the file. To tell the two apart, the search
// decompresses one member after another from each candidate. Nested members are interrupted by the outer member's
// framing within one stored block, whereas the file's own members continue past that.
import { type Container, GZIP, SIGNATURE_SIZE, startsMember } from "../codecs/container.js";
import { MAX_STORED_BLOCK, storedBlockEnd } from "../codecs/gzip.js";
import { indexOfBytes, KIB, MIB, startsWith } from "../message/bytes.js";
import type { Decompressor } from "../message/platform.js";
import type { ByteInput } from "../storage/input.js";
import { arcFraming } from "../warc/arc.js";
import { warcFraming } from "../warc/head.js";
import { paddingEnd } from "./padding.js";

interface CompressedFile {
  readonly stored: ByteInput;
  readonly container: Container;
  readonly decompressor: Decompressor;
}

/** The result of decompressing consecutive members from a candidate offset. */
interface MemberChain {
  /** How many members were decompressed to their end. */
  readonly count: number;
  /** The offset after the last of those. */
  readonly end: number;
  /** Whether the chain passed the offset that it had to reach, ran into the end of the file, or hit bad data. */
  readonly ending: "passed" | "file-end" | "broken";
  /** Whether the first member's content starts like a WARC or ARC record. */
  readonly holdsRecords: boolean;
}

const SEARCH_WINDOW = 256 * KIB;
/** How much is kept before a candidate: the largest stored deflate block that could contain it, with its header. */
const LOOK_BACK = MAX_STORED_BLOCK + 8;
const INPUT_SIZE = 8 * KIB;
/** A member is assumed to be intact once this many of its stored bytes have decompressed without a fault. */
const TRUSTED_SIZE = 8 * MIB;

/**
 * The offset of the file's first own member after a fault, or of the end of the file. The search starts after `from`.
 * `failedAt` is the offset that the decompressor had reached.
 */
export async function findMember(
  file: CompressedFile,
  fault: { readonly code: string; readonly ended: boolean },
  from: number,
  failedAt: number,
): Promise<number> {
  const { stored, container, decompressor } = file;
  decompressor.reset();
  if (fault.ended && startsMember(container, await stored.peek(failedAt, SIGNATURE_SIZE))) return failedAt;

  const scratch = new Uint8Array(SEARCH_WINDOW);
  let inNestedArchive = false;
  let offset = from + 1;
  for (;;) {
    const windowStart = Math.max(stored.released, offset - LOOK_BACK);
    const windowSize = offset - windowStart + SEARCH_WINDOW;
    stored.release(windowStart);
    const window = await stored.peek(windowStart, windowSize);
    const index = indexOfBytes(window, container.magic, offset - windowStart);
    if (index < 0) {
      if (window.length < windowSize) return windowStart + window.length;
      offset = windowStart + window.length - container.magic.length;
      continue;
    }
    const candidate = windowStart + index;
    // A payload comes after a blank line, whereas one of the file's own members comes after a checksum.
    const startsPayload = startsWith(window, warcFraming.trailer, index - warcFraming.trailer.length);
    // Only in gzip can the stored block around a candidate be recognised, so other formats get no benefit of the doubt.
    const isSuspect = inNestedArchive || startsPayload || (container !== GZIP && fault.code !== "garbage");

    let chain = await followMembers(file, candidate, 0, scratch);
    let blockEnd = 0;
    if (chain.ending === "passed") {
      // The first member is intact. Now check that the chain gets out of any stored block that could contain it.
      blockEnd = await enclosingBlockEnd(file, windowStart, index);
      const mustPass = Math.max(blockEnd, isSuspect ? candidate + container.maxStoredBlock : 0);
      chain = await followMembers(file, candidate, mustPass, scratch);
    }
    const isCutInNestedArchive = startsPayload || (inNestedArchive && blockEnd > chain.end);
    if (chain.ending === "passed" || (chain.ending === "file-end" && !isCutInNestedArchive)) return candidate;
    if (chain.holdsRecords && (chain.count > 0 || startsPayload)) inNestedArchive = true;
    offset = chain.count > 0 ? chain.end : candidate + 1;
  }
}

/** The offset at which a stored deflate block around the byte at `windowStart + index` ends, or 0 if none is found. */
async function enclosingBlockEnd(
  { stored, container }: CompressedFile,
  windowStart: number,
  index: number,
): Promise<number> {
  if (container !== GZIP) return 0;
  const end = storedBlockEnd(await stored.peek(windowStart, index), index);
  return end < 0 ? 0 : windowStart + end;
}

/** Decompresses members from the offset `from` until an intact one ends after the offset `mustPass`. */
async function followMembers(
  { stored, container, decompressor }: CompressedFile,
  from: number,
  mustPass: number,
  scratch: Uint8Array,
): Promise<MemberChain> {
  let offset = from;
  let memberStart = from;
  let count = 0;
  let holdsRecords: boolean | undefined;
  const endChain = (ending: MemberChain["ending"]): MemberChain => {
    decompressor.reset();
    return { count, end: memberStart, ending, holdsRecords: holdsRecords ?? false };
  };

  while (offset - memberStart <= TRUSTED_SIZE) {
    const input = await stored.peek(offset, INPUT_SIZE);
    if (offset === memberStart) {
      if (input.length === 0) return endChain("file-end");
      if (input[0] === 0) {
        const paddingSize = paddingEnd(input, 0);
        if (paddingSize === input.length && input.length < INPUT_SIZE) return endChain("file-end");
        offset += paddingSize;
        memberStart = offset;
        continue;
      }
      if (!startsMember(container, input)) return endChain("broken");
    }
    const { read, written, ended, flaw } = decompressor.step(input, scratch);
    const content = scratch.subarray(0, written);
    if (written > 0) holdsRecords ??= warcFraming.startsRecord(content) || arcFraming.startsRecord(content);
    offset += read;
    // A later member that only fails its checksum does not break the chain, because its end is known.
    if (flaw && (count === 0 || !ended)) return endChain("broken");
    if (ended && !flaw && offset > mustPass) break;
    if (ended) {
      memberStart = offset;
      count++;
    } else if (input.length === 0 && written === 0) return endChain("broken");
  }
  return endChain("passed");
}
