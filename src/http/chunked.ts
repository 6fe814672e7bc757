import { CR, KIB, LF, toByteString } from "../message/bytes.js";
import { quote } from "../message/problem.js";

const SIZE_LINE = /^[ \t]*([0-9a-f]{1,32})[ \t]*(?:;[^\n]*)?\r*$/i;
const MAX_LINE = 16 * KIB;

function chunkSize(line: string): number | undefined {
  const size = parseInt(SIZE_LINE.exec(line)?.[1] ?? "", 16);
  return Number.isSafeInteger(size) ? size : undefined;
}

/**
 * Whether a body that claims to be chunked is so, judged by its first bytes. Some crawlers store the body
 * de-chunked and keep the header.
 */
export function looksChunked(prefix: Uint8Array): boolean {
  const lineFeed = prefix.subarray(0, MAX_LINE).indexOf(LF);
  const size = lineFeed < 0 ? undefined : chunkSize(toByteString(prefix, lineFeed));
  if (size === undefined) return false;
  const after = prefix[lineFeed + 1 + size];
  if (after === undefined) return prefix[lineFeed - 1] === CR;
  if (after === CR || after === LF) return true;
  // A wrong size is damage, if the body ends as a chunked one does.
  if (toByteString(prefix.subarray(-7)) === "\r\n0\r\n\r\n") return true;
  return size === 0 && /^[\w-]+:/.test(toByteString(prefix.subarray(lineFeed + 1), 100));
}

/** Undoes chunked transfer coding (RFC 9112, section 7.1), in pieces of any size. */
export class ChunkDecoder {
  #state: "size" | "data" | "data-end" | "trailer" | "done" = "size";
  #line = "";
  #remaining = 0;

  /** Why the input is not chunked data. Nothing is decoded after it is set. */
  error: string | undefined;

  /** Whether the last, empty chunk was seen. Trailer fields may still follow. */
  get complete(): boolean {
    return this.#state === "trailer" || this.#state === "done";
  }

  /** Whether the whole body was seen, up to its final blank line. */
  get done(): boolean {
    return this.#state === "done";
  }

  /** Hands on the data in `bytes` as views of it. Returns how many bytes belong to the body. */
  push(bytes: Uint8Array, onData: (data: Uint8Array) => void): number {
    let at = 0;
    while (at < bytes.length && this.#state !== "done" && this.error === undefined) {
      if (this.#state === "data") {
        const data = bytes.subarray(at, at + this.#remaining);
        onData(data);
        at += data.length;
        this.#remaining -= data.length;
        if (this.#remaining === 0) this.#state = "data-end";
        continue;
      }
      const lineFeed = bytes.indexOf(LF, at);
      this.#line += toByteString(bytes.subarray(at, lineFeed < 0 ? bytes.length : lineFeed), MAX_LINE + 1);
      at = lineFeed < 0 ? bytes.length : lineFeed + 1;
      if (this.#line.length > MAX_LINE) this.error = `a chunk's size line is over ${MAX_LINE} bytes`;
      else if (lineFeed >= 0) this.#endLine();
    }
    return at;
  }

  #endLine(): void {
    const line = this.#line;
    const blank = /^\r*$/.test(line);
    this.#line = "";
    if (this.#state === "trailer") {
      if (blank) this.#state = "done";
    } else if (this.#state === "data-end") {
      if (blank) this.#state = "size";
      else this.error = `a chunk is longer than its stated size, by ${quote(line)}`;
    } else if (!blank) {
      const size = chunkSize(line);
      if (size === undefined) this.error = `${quote(line)} is not a chunk size`;
      else {
        this.#state = size === 0 ? "trailer" : "data";
        this.#remaining = size;
      }
    }
  }
}
