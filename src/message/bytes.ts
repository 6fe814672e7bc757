// Functions on byte arrays and byte strings.
//
// A "byte string" is a string with one character, U+0000 to U+00FF, for each byte. Headers are parsed in this form
// because it loses nothing, is immutable, and is quick to search.

export const CR = 0x0d;
export const LF = 0x0a;
export const KIB = 1024;
export const MIB = 1024 * KIB;
export const NO_BYTES: Uint8Array = new Uint8Array(0);

type Latin1Slice = (this: Uint8Array, start: number, end: number) => string;

// Every header is converted by this function, and Node's own is twenty times faster than the portable loop.
const nativeLatin1Slice = (globalThis as { Buffer?: { prototype: { latin1Slice?: Latin1Slice } } }).Buffer
  ?.prototype.latin1Slice;
const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const NOT_ASCII = /[\u0080-\uffff]/;

/** How many arguments are passed to one call of `String.fromCharCode`. Far more would overflow the stack. */
const MAX_ARGUMENTS = 8 * KIB;

/** Converts bytes to a byte string, taking at most `limit` of them. */
export function toByteString(bytes: Uint8Array, limit: number = bytes.length): string {
  const end = Math.min(limit, bytes.length);
  if (nativeLatin1Slice) return nativeLatin1Slice.call(bytes, 0, end);
  let text = "";
  for (let start = 0; start < end; start += MAX_ARGUMENTS) {
    text += String.fromCharCode(...bytes.subarray(start, Math.min(end, start + MAX_ARGUMENTS)));
  }
  return text;
}

/** Converts a byte string back to bytes. */
export function fromByteString(text: string): Uint8Array {
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

export function isAscii(text: string): boolean {
  return !NOT_ASCII.test(text);
}

/** Encodes text as UTF-8. */
export function utf8(text: string): Uint8Array {
  return encoder.encode(text);
}

/** Decodes a byte string as UTF-8. */
export function decodeByteString(text: string): string {
  return isAscii(text) ? text : decoder.decode(fromByteString(text));
}

/** Encodes text as UTF-8, and returns the result as a byte string. */
export function encodeByteString(text: string): string {
  return isAscii(text) ? text : toByteString(utf8(text));
}

/** Whether a byte string is valid UTF-8. */
export function isUtf8(byteString: string): boolean {
  return encodeByteString(decodeByteString(byteString)) === byteString;
}

/** Returns `%XX` for one character of a byte string. */
export function percentEscape(byte: string): string {
  return `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;
}

/** Replaces each `%XX` with its byte. The result is a byte string. */
export function percentUnescape(text: string): string {
  return text.replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
}

/** Copies chunks into one new array. */
export function concat(chunks: readonly Uint8Array[]): Uint8Array {
  const joined = new Uint8Array(chunks.reduce((sum, chunk) => sum + chunk.length, 0));
  let offset = 0;
  for (const chunk of chunks) {
    joined.set(chunk, offset);
    offset += chunk.length;
  }
  return joined;
}

/**
 * Reads chunks until there are at least `size` bytes or no more chunks. If `countsAsEnd` returns true for an
 * error, the bytes read so far are returned and the error is not thrown.
 */
export async function firstBytes(
  chunks: AsyncIterable<Uint8Array>,
  size: number,
  countsAsEnd?: (error: unknown) => boolean,
): Promise<Uint8Array> {
  const collected: Uint8Array[] = [];
  let collectedSize = 0;
  try {
    for await (const chunk of chunks) {
      collected.push(chunk);
      collectedSize += chunk.length;
      if (collectedSize >= size) break;
    }
  } catch (error) {
    if (!countsAsEnd?.(error)) throw error;
  }
  return collected.length === 1 ? collected[0]! : concat(collected);
}

/** Whether `prefix` occurs in `bytes` at `offset`. */
export function startsWith(bytes: Uint8Array, prefix: ArrayLike<number>, offset = 0): boolean {
  for (let i = 0; i < prefix.length; i++) {
    if (bytes[offset + i] !== prefix[i]) return false;
  }
  return true;
}

/** Returns the first index at or after `from` at which `needle` occurs, or -1. */
export function indexOfBytes(bytes: Uint8Array, needle: ArrayLike<number>, from = 0): number {
  let index = bytes.indexOf(needle[0]!, from);
  while (index >= 0 && !startsWith(bytes, needle, index)) index = bytes.indexOf(needle[0]!, index + 1);
  return index;
}

/** Reads an unsigned little-endian integer of `size` bytes. The result is exact up to 2^53. */
export function readUint(bytes: Uint8Array, offset: number, size: number): number {
  let value = 0;
  for (let i = size - 1; i >= 0; i--) value = value * 256 + bytes[offset + i]!;
  return value;
}

/** Returns a plain `Uint8Array` over the same memory. A `Buffer` is unsafe to pass on, as its `slice` does not copy. */
export function plainBytes(bytes: Uint8Array): Uint8Array {
  return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);
}

const TAB = 0x09;
const ESCAPE = 0x1b;
const SPACE = 0x20;
const TEXT_SAMPLE_SIZE = 512;

function isTextByte(byte: number): boolean {
  return byte >= SPACE || (byte >= TAB && byte <= CR) || byte === ESCAPE;
}

/** Whether the first bytes are free of the control characters that only binary data has. */
export function looksLikeText(bytes: Uint8Array): boolean {
  return bytes.subarray(0, TEXT_SAMPLE_SIZE).every(isTextByte);
}

/** Copies a string that will be kept for long. In V8, a slice keeps the whole string that it was cut from alive. */
export function detachedString(text: string): string {
  return JSON.parse(JSON.stringify(text)) as string;
}
