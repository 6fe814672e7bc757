import { fromByteString, toByteString } from "../message/bytes.js";

const BASE32 = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
const SIZES = new Map([
  ["md5", 16],
  ["sha1", 20],
  ["sha224", 28],
  ["sha256", 32],
  ["sha384", 48],
  ["sha512", 64],
]);

/** A labelled digest such as `sha1:3I42H3S6…`, in any of the encodings that writers use. */
export class Digest {
  /** The label in lower case, spelt one way: `SHA-256` is `sha256`. */
  readonly algorithm: string;
  /** The part after the colon, as written. */
  readonly value: string;
  /** The whole field, as written. */
  readonly raw: string;

  private constructor(raw: string) {
    const colon = raw.indexOf(":");
    this.raw = raw;
    this.value = raw.slice(colon + 1).trim();
    const label = colon < 0 || raw.startsWith("sha1:") ? "sha1" : raw.slice(0, colon).trim().toLowerCase();
    this.algorithm = label === "sha1" ? label : label.replace(/^sha[-_](?=\d+$)/, "sha");
  }

  /** Parses a field's value. A value without a label, as indexes have them, is SHA-1. */
  static parse(raw: string | undefined): Digest | undefined {
    return raw ? new Digest(raw) : undefined;
  }

  /** Labels a computed digest in the customary form: base32 for SHA-1, and hexadecimal for the others. */
  static of(algorithm: string, bytes: Uint8Array): Digest {
    return new Digest(`${algorithm}:${algorithm === "sha1" ? toBase32(bytes) : toHex(bytes)}`);
  }

  /** The digest itself, or `undefined` if the value is in no known encoding or has the wrong size. */
  get bytes(): Uint8Array | undefined {
    const { value } = this;
    const size = SIZES.get(this.algorithm);
    const bare = value.replace(/={1,6}$/, "");
    const fits = (bits: number): boolean =>
      size === undefined || bare.length === Math.ceil((size * 8) / bits);
    if (fits(4) && /^(?:[0-9a-f]{2})+$/i.test(value)) {
      return Uint8Array.from(value.match(/../g)!, (pair) => parseInt(pair, 16));
    }
    if (fits(5) && /^[a-z2-7]+$/i.test(bare)) return fromBase32(bare.toUpperCase());
    if (fits(6) && /^[\w+/-]+$/.test(bare) && bare.length % 4 !== 1) {
      return fromByteString(atob(bare.replaceAll("-", "+").replaceAll("_", "/")));
    }
    return undefined;
  }

  /** @internal Whether the value can be decoded, or is of an algorithm about which nothing is known. */
  get isWellFormed(): boolean {
    return !SIZES.has(this.algorithm) || this.bytes !== undefined;
  }

  get hex(): string | undefined {
    const { bytes } = this;
    return bytes && toHex(bytes);
  }

  get base32(): string | undefined {
    if (this.algorithm === "sha1" && /^[A-Z2-7]{32}$/.test(this.value)) return this.value;
    const { bytes } = this;
    return bytes && toBase32(bytes);
  }

  /** Whether both name the same algorithm and bytes, however they are spelt. */
  equals(other: Digest): boolean {
    if (this.algorithm !== other.algorithm) return false;
    if (this.value === other.value) return true;
    const mine = this.bytes;
    const theirs = other.bytes;
    return mine !== undefined && theirs !== undefined && toByteString(mine) === toByteString(theirs);
  }

  toString(): string {
    return this.raw;
  }

  toJSON(): string {
    return this.raw;
  }
}

function toHex(bytes: Uint8Array): string {
  let text = "";
  for (const byte of bytes) text += byte.toString(16).padStart(2, "0");
  return text;
}

function toBase32(bytes: Uint8Array): string {
  let text = "";
  for (let bit = 0; bit < bytes.length * 8; bit += 5) {
    const pair = (bytes[bit >> 3]! << 8) | (bytes[(bit >> 3) + 1] ?? 0);
    text += BASE32[(pair >> (11 - (bit & 7))) & 31];
  }
  return text.padEnd(Math.ceil(text.length / 8) * 8, "=");
}

function fromBase32(text: string): Uint8Array {
  const bytes = new Uint8Array((text.length * 5) >> 3);
  let held = 0;
  for (let i = 0, bits = 0, at = 0; i < text.length; i++) {
    held = (held << 5) | BASE32.indexOf(text[i]!);
    bits += 5;
    if (bits >= 8) bytes[at++] = held >> (bits -= 8);
  }
  return bytes;
}
