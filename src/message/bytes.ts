export const CR = 0x0d;
export const LF = 0x0a;
export const KIB = 1024;
export const MIB = 1024 * KIB;
export const NO_BYTES: Uint8Array = new Uint8Array(0);

type Slicer = (this: Uint8Array, start: number, end: number) => string;

// Every header passes through here, and Node's own routine is twenty times faster than the portable one.
const nativeLatin1 = (globalThis as { Buffer?: { prototype: { latin1Slice?: Slicer } } }).Buffer?.prototype
  .latin1Slice;
const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const NOT_ASCII = /[\u0080-\uffff]/;

/**
 * The first `limit` bytes as a "byte string": one character a byte. Heads are parsed in this form because it is
 * exact, immutable and quick to search.
 */
export function toByteString(bytes: Uint8Array, limit: number = bytes.length): string {
  const end = Math.min(limit, bytes.length);
  if (nativeLatin1) return nativeLatin1.call(bytes, 0, end);
  let text = "";
  for (let at = 0; at < end; at += 8 * KIB) {
    text += String.fromCharCode(...bytes.subarray(at, Math.min(end, at + 8 * KIB)));
  }
  return text;
}

export function fromByteString(text: string): Uint8Array {
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

export function isAscii(text: string): boolean {
  return !NOT_ASCII.test(text);
}

export function utf8(text: string): Uint8Array {
  return encoder.encode(text);
}

/** Reads a byte string as UTF-8. */
export function decodeByteString(text: string): string {
  return isAscii(text) ? text : decoder.decode(fromByteString(text));
}

/** The UTF-8 bytes of some text, as a byte string. */
export function encodeByteString(text: string): string {
  return isAscii(text) ? text : toByteString(utf8(text));
}

export function isUtf8(byteString: string): boolean {
  return encodeByteString(decodeByteString(byteString)) === byteString;
}

/** `%XX` for one character of a byte string. */
export function percentEscape(byte: string): string {
  return `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;
}

export function concat(chunks: readonly Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(chunks.reduce((sum, chunk) => sum + chunk.length, 0));
  let at = 0;
  for (const chunk of chunks) {
    whole.set(chunk, at);
    at += chunk.length;
  }
  return whole;
}

/** The first `size` bytes of some chunks, or a little more. An error that `endsEarly` accepts counts as their end. */
export async function firstBytes(
  chunks: AsyncIterable<Uint8Array>,
  size: number,
  endsEarly?: (error: unknown) => boolean,
): Promise<Uint8Array> {
  const first: Uint8Array[] = [];
  let count = 0;
  try {
    for await (const chunk of chunks) {
      first.push(chunk);
      if ((count += chunk.length) >= size) break;
    }
  } catch (error) {
    if (!endsEarly?.(error)) throw error;
  }
  return first.length === 1 ? first[0]! : concat(first);
}

export function startsWith(bytes: Uint8Array, prefix: ArrayLike<number>, at = 0): boolean {
  for (let i = 0; i < prefix.length; i++) if (bytes[at + i] !== prefix[i]) return false;
  return true;
}

export function indexOfBytes(bytes: Uint8Array, needle: ArrayLike<number>, from = 0): number {
  let at = bytes.indexOf(needle[0]!, from);
  while (at >= 0 && !startsWith(bytes, needle, at)) at = bytes.indexOf(needle[0]!, at + 1);
  return at;
}

/** An unsigned little-endian integer, exact up to 2^53. */
export function readUint(bytes: Uint8Array, at: number, size: number): number {
  let value = 0;
  for (let i = size - 1; i >= 0; i--) value = value * 256 + bytes[at + i]!;
  return value;
}

/** Drops the `Buffer` subclass, whose `slice` shares memory instead of copying it. */
export function plainBytes(bytes: Uint8Array): Uint8Array {
  return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Whether the first bytes are free of the control characters that only binary data has. */
export function looksLikeText(bytes: Uint8Array): boolean {
  return bytes.subarray(0, 512).every((byte) => byte >= 0x20 || (byte >= 9 && byte <= 13) || byte === 0x1b);
}

/** A copy of a string that is kept for long. A slice would keep alive all of the text that it was cut from. */
export function flat(text: string): string {
  return JSON.parse(JSON.stringify(text)) as string;
}

/** Turns each `%XX` into its byte, so that the result is a byte string. */
export function percentUnescape(text: string): string {
  return text.replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
}
