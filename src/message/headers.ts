import { decodeByteString, fromByteString } from "./bytes.js";
import { type FieldStarts, isBlank } from "./fields.js";
import { WarcError } from "./problem.js";

/** Where a head was read, for errors. */
export interface FilePosition {
  readonly file: string;
  readonly offset: number;
}

/**
 * The fields of a WARC or HTTP head: ordered, repeatable, and matched without regard to case.
 * Values are read as UTF-8; `raw` and `rawValue` give the bytes as stored.
 */
export class Headers implements Iterable<[name: string, value: string]> {
  readonly #text: string;
  readonly #starts: FieldStarts;
  readonly #place: FilePosition;

  /** @internal `text` is a byte string that starts with the head. */
  constructor(text: string, starts: FieldStarts, place: FilePosition) {
    this.#text = text;
    this.#starts = starts;
    this.#place = place;
  }

  /** @internal Reads an `application/warc-fields` block, in which blank lines end nothing. */
  static ofBlock(text: string, place: FilePosition): Headers {
    const starts = Array.from(text.matchAll(/(?<![^\n])[^ \t\r\n]/g), (match) => match.index);
    return new Headers(text, [...starts, text.length], place);
  }

  /** The number of fields. */
  get size(): number {
    return this.#starts.length - 1;
  }

  /** The whole head as stored: first line, fields and blank line. */
  get raw(): Uint8Array {
    return fromByteString(this.#text.slice(0, this.#starts.at(-1)));
  }

  has(name: string): boolean {
    return this.#find(name, 0) >= 0;
  }

  /** The value of the first field with this name. */
  first(name: string): string | undefined {
    const at = this.#find(name, 0);
    return at < 0 ? undefined : decodeByteString(this.#value(at, name.length));
  }

  /** The values of all fields with this name, in order. */
  all(name: string): string[] {
    const values: string[] = [];
    for (let at = this.#find(name, 0); at >= 0; at = this.#find(name, at + 1)) {
      values.push(decodeByteString(this.#value(at, name.length)));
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
    return at < 0 ? undefined : this.#value(at, name.length);
  }

  /** @internal The same, with any lines after it that have no colon. ClueWeb09 has line breaks in its URLs. */
  byteStringWithTail(name: string): string | undefined {
    const at = this.#find(name, 0);
    if (at < 0) return undefined;
    let last = at;
    while (last + 1 < this.size && this.#colon(last + 1) === this.#starts[last + 2]) last++;
    return this.#value(at, name.length, last);
  }

  /** @internal */
  isRepeated(name: string): boolean {
    const at = this.#find(name, 0);
    return at >= 0 && this.#find(name, at + 1) >= 0;
  }

  *[Symbol.iterator](): Iterator<[name: string, value: string]> {
    for (let at = 0; at < this.size; at++)
      yield [decodeByteString(this.nameAt(at)), decodeByteString(this.valueAt(at, 0))];
  }

  /** @internal As a byte string. */
  nameAt(index: number): string {
    return trimmed(this.#text, this.#starts[index]!, this.#colon(index, 0));
  }

  /** @internal As a byte string. A name's length, if it is known, saves looking for the colon. */
  valueAt(index: number, nameLength: number): string {
    return this.#value(index, nameLength);
  }

  toJSON(): [name: string, value: string][] {
    return [...this];
  }

  [Symbol.for("nodejs.util.inspect.custom")](): unknown {
    return this.toJSON();
  }

  /** The index of a field's colon, or of its end if it has none. */
  #colon(at: number, nameLength = 0): number {
    const end = this.#starts[at + 1]!;
    let index = this.#starts[at]! + nameLength;
    while (index < end && this.#text.charCodeAt(index) !== COLON) index++;
    return index;
  }

  #find(name: string, from: number): number {
    const text = this.#text;
    const starts = this.#starts;
    for (let at = from; at < starts.length - 1; at++) {
      const start = starts[at]!;
      let after = start + name.length;
      if (after >= starts[at + 1]!) continue;
      let next = text.charCodeAt(after);
      while (isBlank(next)) next = text.charCodeAt(++after);
      if (next !== COLON) continue;
      let i = name.length - 1;
      while (i >= 0 && sameLetter(text.charCodeAt(start + i), name.charCodeAt(i))) i--;
      if (i < 0) return at;
    }
    return -1;
  }

  #value(at: number, nameLength: number, last: number = at): string {
    const value = trimmed(this.#text, this.#colon(at, nameLength) + 1, this.#starts[last + 1]!);
    return value.includes("\n") ? value.replace(/\r?\r?\n[ \t]+/g, " ") : value;
  }
}

const COLON = 0x3a;

function trimmed(text: string, from: number, to: number): string {
  let start = from;
  let end = to;
  while (start < end && isSpace(text.charCodeAt(start))) start++;
  while (end > start && isSpace(text.charCodeAt(end - 1))) end--;
  return text.slice(start, end);
}

function isSpace(code: number): boolean {
  return code <= 0x20 && (isBlank(code) || code === 0x0d || code === 0x0a);
}

function sameLetter(a: number, b: number): boolean {
  return a === b || ((a ^ b) === 0x20 && (a | 0x20) >= 0x61 && (a | 0x20) <= 0x7a);
}
