// The header fields of a WARC record or an HTTP message, decoded on demand from the stored bytes.
import { CR, decodeByteString, fromByteString, LF } from "./bytes.js";
import { type FieldStarts, isSpaceOrTab } from "./fields.js";
import { WarcError } from "./problem.js";

/** A position in a stored file, as errors and warnings report it. */
export interface FilePosition {
  readonly file: string;
  readonly offset: number;
}

const SPACE = 0x20;
const COLON = 0x3a;
const LOWER_A = 0x61;
const LOWER_Z = 0x7a;
/** The only bit in which the upper and lower case of an ASCII letter differ. */
const CASE_BIT = 0x20;

/**
 * The header fields of a WARC record or an HTTP message. Fields keep their order, may repeat, and are found by name
 * in any letter case. Values are decoded as UTF-8; `raw` and `rawValue` give the bytes as stored.
 */
export class Headers implements Iterable<[name: string, value: string]> {
  readonly #text: string;
  readonly #starts: FieldStarts;
  readonly #position: FilePosition;

  /** @internal `text` is a byte string that starts with the head. */
  constructor(text: string, starts: FieldStarts, position: FilePosition) {
    this.#text = text;
    this.#starts = starts;
    this.#position = position;
  }

  /** @internal Parses an `application/warc-fields` block. Unlike a head, it does not end at a blank line. */
  static ofBlock(text: string, position: FilePosition): Headers {
    const unindentedLines = text.matchAll(/(?<![^\n])[^ \t\r\n]/g);
    const starts = Array.from(unindentedLines, (match) => match.index);
    return new Headers(text, [...starts, text.length], position);
  }

  /** The number of fields, counting each repetition. */
  get size(): number {
    return this.#starts.length - 1;
  }

  /** The whole header exactly as stored: its first line, its fields and the blank line after them. */
  get raw(): Uint8Array {
    return fromByteString(this.#text.slice(0, this.#starts.at(-1)));
  }

  /** Whether there is a field with this name. */
  has(name: string): boolean {
    return this.#indexOf(name, 0) >= 0;
  }

  /** Returns the value of the first field with this name, or `undefined` if there is none. */
  first(name: string): string | undefined {
    const index = this.#indexOf(name, 0);
    return index < 0 ? undefined : decodeByteString(this.#value(index, name.length));
  }

  /** Returns the values of all fields with this name, in order. */
  all(name: string): string[] {
    const values: string[] = [];
    for (let index = this.#indexOf(name, 0); index >= 0; index = this.#indexOf(name, index + 1)) {
      values.push(decodeByteString(this.#value(index, name.length)));
    }
    return values;
  }

  /** Returns the value of a field that may occur only once. Throws `repeated-field` if there are several. */
  sole(name: string): string | undefined {
    const values = this.all(name);
    if (values.length <= 1) return values[0];
    const detail = `${name} occurs ${values.length} times`;
    throw new WarcError({ ...this.#position, code: "repeated-field", detail });
  }

  /** Returns the items of a list field, whether the field is repeated, joined with commas, or both. */
  tokens(name: string): string[] {
    if (!this.has(name)) return [];
    return this.all(name)
      .flatMap((value) => value.split(","))
      .map((token) => token.trim())
      .filter((token) => token !== "");
  }

  /** Whether a list field has this item, in any letter case. */
  contains(name: string, token: string): boolean {
    const lowerCaseToken = token.toLowerCase();
    return this.tokens(name).some((item) => item.toLowerCase() === lowerCaseToken);
  }

  /** Returns the value of the first field with this name as bytes. Use it for values that are not UTF-8. */
  rawValue(name: string): Uint8Array | undefined {
    const value = this.byteString(name);
    return value === undefined ? undefined : fromByteString(value);
  }

  /** @internal Returns the value of the first field with this name as a byte string. */
  byteString(name: string): string | undefined {
    const index = this.#indexOf(name, 0);
    return index < 0 ? undefined : this.#value(index, name.length);
  }

  /**
   * @internal Like `byteString`, but also takes in any following lines that have no colon. ClueWeb09 has line breaks
   * in its URLs.
   */
  byteStringWithStrayLines(name: string): string | undefined {
    const index = this.#indexOf(name, 0);
    if (index < 0) return undefined;
    let lastIndex = index;
    while (lastIndex + 1 < this.size && !this.#hasColon(lastIndex + 1)) lastIndex++;
    return this.#value(index, name.length, lastIndex);
  }

  /** @internal Whether there are several fields with this name. */
  isRepeated(name: string): boolean {
    const index = this.#indexOf(name, 0);
    return index >= 0 && this.#indexOf(name, index + 1) >= 0;
  }

  /** Yields the name and value of each field, in order. Names keep the letter case in which they were written. */
  *[Symbol.iterator](): Iterator<[name: string, value: string]> {
    for (let index = 0; index < this.size; index++) {
      yield [decodeByteString(this.nameAt(index)), decodeByteString(this.valueAt(index, 0))];
    }
  }

  /** @internal Returns a field's name as a byte string. */
  nameAt(index: number): string {
    return trimmedSlice(this.#text, this.#starts[index]!, this.#colonOffset(index, 0));
  }

  /** @internal Returns a field's value as a byte string. A known `nameLength`, if not 0, saves a search. */
  valueAt(index: number, nameLength: number): string {
    return this.#value(index, nameLength);
  }

  /** Returns the fields as `[name, value]` pairs, which is what `JSON.stringify` and `console.log` show. */
  toJSON(): [name: string, value: string][] {
    return [...this];
  }

  [Symbol.for("nodejs.util.inspect.custom")](): unknown {
    return this.toJSON();
  }

  /** Returns the offset in the text of a field's colon, or of the field's end if it has no colon. */
  #colonOffset(index: number, nameLength: number): number {
    const end = this.#starts[index + 1]!;
    let offset = this.#starts[index]! + nameLength;
    while (offset < end && this.#text.charCodeAt(offset) !== COLON) offset++;
    return offset;
  }

  #hasColon(index: number): boolean {
    return this.#colonOffset(index, 0) !== this.#starts[index + 1];
  }

  /**
   * Returns the index of the first field with this name at or after `from`, or -1. Every look-up runs this loop, so
   * it allocates nothing, and it rules out most fields by where their colon is. Names are compared from the end,
   * because so many start with `WARC-` or `Content-`.
   */
  #indexOf(name: string, from: number): number {
    const text = this.#text;
    const starts = this.#starts;
    for (let index = from; index < starts.length - 1; index++) {
      const start = starts[index]!;
      let afterName = start + name.length;
      if (afterName >= starts[index + 1]!) continue;
      let nextChar = text.charCodeAt(afterName);
      while (isSpaceOrTab(nextChar)) {
        afterName++;
        nextChar = text.charCodeAt(afterName);
      }
      if (nextChar !== COLON) continue;
      let i = name.length - 1;
      while (i >= 0 && equalsIgnoringCase(text.charCodeAt(start + i), name.charCodeAt(i))) i--;
      if (i < 0) return index;
    }
    return -1;
  }

  /** Returns the text from the colon of field `index` to the end of field `lastIndex`, with folded lines joined. */
  #value(index: number, nameLength: number, lastIndex: number = index): string {
    const value = trimmedSlice(
      this.#text,
      this.#colonOffset(index, nameLength) + 1,
      this.#starts[lastIndex + 1]!,
    );
    return value.includes("\n") ? value.replace(/\r?\r?\n[ \t]+/g, " ") : value;
  }
}

/** Slices a byte string and trims it. `String.trim` would also remove 0xA0, which can be part of a UTF-8 character. */
function trimmedSlice(text: string, from: number, to: number): string {
  let start = from;
  let end = to;
  while (start < end && isWhitespace(text.charCodeAt(start))) start++;
  while (end > start && isWhitespace(text.charCodeAt(end - 1))) end--;
  return text.slice(start, end);
}

function isWhitespace(charCode: number): boolean {
  return charCode <= SPACE && (isSpaceOrTab(charCode) || charCode === CR || charCode === LF);
}

function equalsIgnoringCase(a: number, b: number): boolean {
  return a === b || ((a ^ b) === CASE_BIT && (a | CASE_BIT) >= LOWER_A && (a | CASE_BIT) <= LOWER_Z);
}
