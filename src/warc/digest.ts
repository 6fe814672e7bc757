// The values of `WARC-Block-Digest` and `WARC-Payload-Digest`, and the encodings that they come in.
import { fromByteString, toByteString } from "../message/bytes.js";

/** The size in bytes of each known algorithm's digests. */
const DIGEST_SIZES = new Map([
  ["md5", 16],
  ["sha1", 20],
  ["sha224", 28],
  ["sha256", 32],
  ["sha384", 48],
  ["sha512", 64],
]);

/** How many bits one character carries in each encoding. */
const HEX_BITS = 4;
const BASE32_BITS = 5;
const BASE64_BITS = 6;

const BASE32_ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";

/** A digest and its algorithm, such as `sha1:3I42H3S6…`. It may be in hexadecimal, base32 or base64. */
export class Digest {
  /** The algorithm's name in lower case and in one spelling: `SHA-256` becomes `sha256`. */
  readonly algorithm: string;
  /** The part after the colon, as it was written. */
  readonly value: string;
  /** The whole field value, as it was written. */
  readonly raw: string;

  private constructor(raw: string) {
    const colon = raw.indexOf(":");
    this.raw = raw;
    this.value = raw.slice(colon + 1).trim();
    this.algorithm = colon < 0 || raw.startsWith("sha1:") ? "sha1" : normalizeAlgorithm(raw.slice(0, colon));
  }

  /**
   * Parses the value of a digest field. A value without an algorithm, as CDX indexes have it, is SHA-1. A missing or
   * empty value gives `undefined`.
   */
  static parse(raw: string | undefined): Digest | undefined {
    return raw ? new Digest(raw) : undefined;
  }

  /** Makes a digest from computed bytes, in the customary encoding: base32 for SHA-1, and hexadecimal for the rest. */
  static of(algorithm: string, bytes: Uint8Array): Digest {
    return new Digest(`${algorithm}:${algorithm === "sha1" ? toBase32(bytes) : toHex(bytes)}`);
  }

  /** The decoded digest. It is `undefined` if the value is in no known encoding or has the wrong size. */
  get bytes(): Uint8Array | undefined {
    const { value } = this;
    const size = DIGEST_SIZES.get(this.algorithm);
    const unpadded = value.replace(/={1,6}$/, "");
    const hasLengthFor = (bitsPerCharacter: number): boolean =>
      size === undefined || unpadded.length === Math.ceil((size * 8) / bitsPerCharacter);
    if (hasLengthFor(HEX_BITS) && /^(?:[0-9a-f]{2})+$/i.test(value)) return fromHex(value);
    if (hasLengthFor(BASE32_BITS) && /^[a-z2-7]+$/i.test(unpadded)) return fromBase32(unpadded.toUpperCase());
    if (hasLengthFor(BASE64_BITS) && isBase64(unpadded)) return fromBase64(unpadded);
    return undefined;
  }

  /** @internal Whether the value can be decoded. Any value passes if the algorithm is unknown. */
  get isWellFormed(): boolean {
    return !DIGEST_SIZES.has(this.algorithm) || this.bytes !== undefined;
  }

  /** The digest in lower-case hexadecimal, or `undefined` if the value cannot be decoded. */
  get hex(): string | undefined {
    const { bytes } = this;
    return bytes && toHex(bytes);
  }

  /** The digest in upper-case base32, or `undefined` if the value cannot be decoded. */
  get base32(): string | undefined {
    if (this.algorithm === "sha1" && /^[A-Z2-7]{32}$/.test(this.value)) return this.value;
    const { bytes } = this;
    return bytes && toBase32(bytes);
  }

  /** Whether two digests have the same algorithm and the same bytes, whatever their encodings. */
  equals(other: Digest): boolean {
    if (this.algorithm !== other.algorithm) return false;
    if (this.value === other.value) return true;
    const bytes = this.bytes;
    const otherBytes = other.bytes;
    return (
      bytes !== undefined && otherBytes !== undefined && toByteString(bytes) === toByteString(otherBytes)
    );
  }

  /** Returns the whole field value, as it was written. */
  toString(): string {
    return this.raw;
  }

  /** Returns the whole field value, so that `JSON.stringify` shows a string. */
  toJSON(): string {
    return this.raw;
  }
}

function normalizeAlgorithm(label: string): string {
  const lowerCase = label.trim().toLowerCase();
  return lowerCase.replace(/^sha[-_](?=\d+$)/, "sha");
}

function toHex(bytes: Uint8Array): string {
  let text = "";
  for (const byte of bytes) text += byte.toString(16).padStart(2, "0");
  return text;
}

function fromHex(text: string): Uint8Array {
  return Uint8Array.from(text.match(/../g)!, (pair) => parseInt(pair, 16));
}

function toBase32(bytes: Uint8Array): string {
  let text = "";
  for (let bit = 0; bit < bytes.length * 8; bit += BASE32_BITS) {
    // A character's five bits lie within the byte that they start in and the byte after it.
    const byteIndex = bit >> 3;
    const twoBytes = (bytes[byteIndex]! << 8) | (bytes[byteIndex + 1] ?? 0);
    const bitsAfter = 16 - BASE32_BITS - (bit & 7);
    text += BASE32_ALPHABET[(twoBytes >> bitsAfter) & 0b11111];
  }
  return text.padEnd(Math.ceil(text.length / 8) * 8, "=");
}

function fromBase32(text: string): Uint8Array {
  const bytes = new Uint8Array((text.length * BASE32_BITS) >> 3);
  let byteCount = 0;
  let bits = 0;
  let unusedBitCount = 0;
  for (let i = 0; i < text.length; i++) {
    bits = (bits << BASE32_BITS) | BASE32_ALPHABET.indexOf(text[i]!);
    unusedBitCount += BASE32_BITS;
    if (unusedBitCount < 8) continue;
    unusedBitCount -= 8;
    bytes[byteCount] = bits >> unusedBitCount;
    byteCount++;
  }
  return bytes;
}

/** Whether text is unpadded base64, in the standard or the URL-safe alphabet. */
function isBase64(text: string): boolean {
  return /^[\w+/-]+$/.test(text) && text.length % 4 !== 1;
}

function fromBase64(text: string): Uint8Array {
  return fromByteString(atob(text.replaceAll("-", "+").replaceAll("_", "/")));
}
