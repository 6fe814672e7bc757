import { decodeByteString, fromByteString } from "./bytes.js";
import { isBlank, scanFields } from "./fields.js";
import { WarcError } from "./problem.js";

/** Where a head was read, for errors. */
export interface Place {
  readonly file: string;
  readonly offset: number;
}

/**
 * The fields of a WARC or HTTP head: ordered, repeatable, and matched without regard to case.
 * Values are read as UTF-8; `raw` and `rawValue` give the bytes as stored.
 */
export class Headers implements Iterable<[name: string, value: string]> {
  readonly #text: string;
  readonly #spans: readonly number[];
  readonly #place: Place;

  /** @internal `text` is the whole head as a byte string, and `spans` come from `scanFields`. */
  constructor(text: string, spans: readonly number[], place: Place) {
    this.#text = text;
    this.#spans = spans;
    this.#place = place;
  }

  /** @internal Reads an `application/warc-fields` block, in which blank lines end nothing. */
  static ofBlock(text: string, place: Place): Headers {
    const spans: number[] = [];
    const paragraphs = /[^\r\n][^]*?(?:\n\r*\n|$)/g;
    for (const { 0: paragraph, index } of text.matchAll(paragraphs)) {
      for (const at of scanFields(paragraph, 0).spans) spans.push(index + at);
    }
    return new Headers(text, spans, place);
  }

  /** The number of fields. */
  get size(): number {
    return this.#spans.length / 3;
  }

  /** The whole head as stored: first line, fields and blank line. */
  get raw(): Uint8Array {
    return fromByteString(this.#text);
  }

  has(name: string): boolean {
    return this.#find(name, 0) >= 0;
  }

  /** The value of the first field with this name. */
  first(name: string): string | undefined {
    const at = this.#find(name, 0);
    return at < 0 ? undefined : decodeByteString(this.#value(at));
  }

  /** The values of all fields with this name, in order. */
  all(name: string): string[] {
    const values: string[] = [];
    for (let at = this.#find(name, 0); at >= 0; at = this.#find(name, at + 3)) {
      values.push(decodeByteString(this.#value(at)));
    }
    return values;
  }

  /** The value of a field that may occur only once. Throws `repeated-field` if there are several. */
  sole(name: string): string | undefined {
    const values = this.all(name);
    if (values.length <= 1) return values[0];
    const detail = `${name} occurs ${values.length} times`;
    throw new WarcError({ ...this.#place, code: "repeated-field", detail });
  }

  /** The items of a list field, whether it is repeated, joined with commas, or both. */
  tokens(name: string): string[] {
    if (!this.has(name)) return [];
    return this.all(name)
      .flatMap((value) => value.split(","))
      .map((token) => token.trim())
      .filter((token) => token !== "");
  }

  /** Whether a list field holds this item, in any letter case. */
  contains(name: string, token: string): boolean {
    const wanted = token.toLowerCase();
    return this.tokens(name).some((item) => item.toLowerCase() === wanted);
  }

  /** The first value as bytes, for values that are not UTF-8. */
  rawValue(name: string): Uint8Array | undefined {
    const value = this.byteString(name);
    return value === undefined ? undefined : fromByteString(value);
  }

  /** @internal The first value with one character a byte. */
  byteString(name: string): string | undefined {
    const at = this.#find(name, 0);
    return at < 0 ? undefined : this.#value(at);
  }

  /** @internal */
  isRepeated(name: string): boolean {
    const at = this.#find(name, 0);
    return at >= 0 && this.#find(name, at + 3) >= 0;
  }

  *[Symbol.iterator](): Iterator<[name: string, value: string]> {
    for (let at = 0; at < this.#spans.length; at += 3) {
      const name = this.#text.slice(this.#spans[at], this.#nameEnd(at));
      yield [decodeByteString(name), decodeByteString(this.#value(at))];
    }
  }

  toJSON(): [name: string, value: string][] {
    return [...this];
  }

  [Symbol.for("nodejs.util.inspect.custom")](): unknown {
    return this.toJSON();
  }

  #nameEnd(at: number): number {
    let end = this.#spans[at + 1]!;
    while (end > this.#spans[at]! && isBlank(this.#text.charCodeAt(end - 1))) end--;
    return end;
  }

  #find(name: string, from: number): number {
    const text = this.#text;
    const spans = this.#spans;
    const length = name.length;
    for (let at = from; at < spans.length; at += 3) {
      const start = spans[at]!;
      const spare = spans[at + 1]! - start - length;
      if (spare < 0 || (spare > 0 && !isBlank(text.charCodeAt(start + length)))) continue;
      let i = length - 1;
      while (i >= 0 && sameLetter(text.charCodeAt(start + i), name.charCodeAt(i))) i--;
      if (i < 0 && (spare === 0 || this.#nameEnd(at) === start + length)) return at;
    }
    return -1;
  }

  #value(at: number): string {
    const text = this.#text;
    let start = this.#spans[at + 1]! + 1;
    let end = this.#spans[at + 2]!;
    while (start < end && isSpace(text.charCodeAt(start))) start++;
    while (end > start && isSpace(text.charCodeAt(end - 1))) end--;
    const value = text.slice(start, end);
    return value.includes("\n") ? value.replace(/\r?\r?\n[ \t]+/g, " ") : value;
  }
}

function isSpace(code: number): boolean {
  return isBlank(code) || code === 0x0d || code === 0x0a;
}

function sameLetter(a: number, b: number): boolean {
  return a === b || ((a ^ b) === 0x20 && (a | 0x20) >= 0x61 && (a | 0x20) <= 0x7a);
}
