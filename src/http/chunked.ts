// HTTP's chunked transfer coding (RFC 9112, section 7.1).
import { CR, KIB, LF, toByteString } from "../message/bytes.js";
import { quote } from "../message/problem.js";

const SIZE_LINE = /^[ \t]*([0-9a-f]{1,32})[ \t]*(?:;[^\n]*)?\r*$/i;
const MAX_LINE_LENGTH = 16 * KIB;
const END_OF_BODY = "\r\n0\r\n\r\n";

function parseChunkSize(line: string): number | undefined {
  const size = parseInt(SIZE_LINE.exec(line)?.[1] ?? "", 16);
  return Number.isSafeInteger(size) ? size : undefined;
}

/**
 * Whether a body whose header says "chunked" really is, judging by a sample of its first bytes. Some crawlers remove
 * the chunking and keep the header.
 */
export function looksChunked(sample: Uint8Array): boolean {
  const lineFeed = sample.subarray(0, MAX_LINE_LENGTH).indexOf(LF);
  const size = lineFeed < 0 ? undefined : parseChunkSize(toByteString(sample, lineFeed));
  if (size === undefined) return false;
  const byteAfterChunk = sample[lineFeed + 1 + size];
  // If the first chunk runs past the sample, the only evidence is how its size line ends.
  if (byteAfterChunk === undefined) return sample[lineFeed - 1] === CR;
  if (byteAfterChunk === CR || byteAfterChunk === LF) return true;
  // The size is wrong. If the body ends as a chunked one does, it is chunked and damaged.
  if (toByteString(sample.subarray(-END_OF_BODY.length)) === END_OF_BODY) return true;
  const hasTrailerField = /^[\w-]+:/.test(toByteString(sample.subarray(lineFeed + 1), 100));
  return size === 0 && hasTrailerField;
}

/** Removes chunked transfer coding. The input may be split anywhere. */
export class ChunkDecoder {
  #state: "size" | "data" | "data-end" | "trailer" | "done" = "size";
  /** The part of the current line that has arrived so far. */
  #line = "";
  /** How many bytes of the current chunk's data are still to come. */
  #remaining = 0;

  /** Why the input is not valid chunked data. Once this is set, nothing more is decoded. */
  error: string | undefined;

  /** Whether all of the data has been seen, up to the final empty chunk. Trailer fields may still follow. */
  get complete(): boolean {
    return this.#state === "trailer" || this.#state === "done";
  }

  /** Whether the whole body has been seen, up to the blank line after any trailer fields. */
  get done(): boolean {
    return this.#state === "done";
  }

  /** Decodes bytes, and calls `onData` with views of the data in them. Returns how many bytes belong to the body. */
  push(bytes: Uint8Array, onData: (data: Uint8Array) => void): number {
    let offset = 0;
    while (offset < bytes.length && this.#state !== "done" && this.error === undefined) {
      if (this.#state === "data") {
        const data = bytes.subarray(offset, offset + this.#remaining);
        onData(data);
        offset += data.length;
        this.#remaining -= data.length;
        if (this.#remaining === 0) this.#state = "data-end";
      } else {
        offset = this.#readLine(bytes, offset);
      }
    }
    return offset;
  }

  /** Consumes bytes up to the next line feed, or all of them if there is none. Returns the new offset. */
  #readLine(bytes: Uint8Array, offset: number): number {
    const lineFeed = bytes.indexOf(LF, offset);
    const lineEnd = lineFeed < 0 ? bytes.length : lineFeed;
    this.#line += toByteString(bytes.subarray(offset, lineEnd), MAX_LINE_LENGTH + 1);
    if (this.#line.length > MAX_LINE_LENGTH)
      this.error = `a chunk's size line is over ${MAX_LINE_LENGTH} bytes`;
    else if (lineFeed >= 0) this.#finishLine();
    return lineFeed < 0 ? bytes.length : lineFeed + 1;
  }

  #finishLine(): void {
    const line = this.#line;
    const isBlank = /^\r*$/.test(line);
    this.#line = "";
    if (this.#state === "trailer") {
      if (isBlank) this.#state = "done";
    } else if (this.#state === "data-end") {
      if (isBlank) this.#state = "size";
      else this.error = `a chunk is longer than its stated size, by ${quote(line)}`;
    } else if (!isBlank) {
      this.#startChunk(line);
    }
  }

  #startChunk(sizeLine: string): void {
    const size = parseChunkSize(sizeLine);
    if (size === undefined) {
      this.error = `${quote(sizeLine)} is not a chunk size`;
      return;
    }
    this.#state = size === 0 ? "trailer" : "data";
    this.#remaining = size;
  }
}
