import { CR } from "./bytes.js";

/**
 * Where the `Name: value` fields of a head start, and last where the head ends. WARC and HTTP share the syntax.
 * Nothing more is worked out in advance, because most fields are never asked for.
 */
export type FieldStarts = readonly number[];

export function isBlank(code: number): boolean {
  return code === 0x20 || code === 0x09;
}

/**
 * Finds the fields in a byte string, from the start of a line up to the first blank one. It accepts anything.
 * If there is no blank line, the head ends with the text when that is `complete`, and is `undefined` otherwise.
 */
export function scanFields(text: string, from: number, complete: boolean): FieldStarts | undefined {
  const starts: number[] = [];
  for (let start = from; start < text.length;) {
    const lineFeed = text.indexOf("\n", start);
    const first = text.charCodeAt(start);
    if (first > 0x20 || !(isBlank(first) || isLineEnd(text, start, lineFeed))) starts.push(start);
    else if (!isBlank(first)) {
      starts.push(lineFeed + 1);
      return starts;
    }
    if (lineFeed < 0) break;
    start = lineFeed + 1;
  }
  return complete ? [...starts, text.length] : undefined;
}

function isLineEnd(text: string, start: number, lineFeed: number): boolean {
  let at = start;
  while (text.charCodeAt(at) === CR) at++;
  return at === lineFeed;
}

const REGULAR_FIELDS = /(?:[!-9;-~]+:[ -~]*\r\n)*\r\n/y;
const REGULAR: FieldQuirks = { plain: true, oddLineEnds: false, terminated: true, malformed: undefined };

export interface FieldQuirks {
  /** The fields are regular, and all in printable ASCII. */
  readonly plain: boolean;
  readonly oddLineEnds: boolean;
  /** Whether a blank line ends the fields. */
  readonly terminated: boolean;
  /** The first line that has no colon, no name, or space before its colon. */
  readonly malformed: string | undefined;
}

/** How a head's fields depart from the grammar. `from` is the start of the line after the first. */
export function fieldQuirks(text: string, from: number, end: number): FieldQuirks {
  REGULAR_FIELDS.lastIndex = from;
  const firstLineRegular = text.charCodeAt(from - 2) === CR && text.charCodeAt(from - 3) !== CR;
  if (firstLineRegular && end - from < 8192 && REGULAR_FIELDS.test(text)) return REGULAR;
  const lines = text.slice(from, end).split("\n");
  const isMalformed = (line: string, i: number): boolean =>
    isBlank(line.charCodeAt(0)) ? i === 0 : !/^(?:\r*$|[^:]*[^:\s]:)/.test(line);
  return {
    plain: false,
    oddLineEnds: /(?:[^\r]|\r\r)\n/.test(text.slice(Math.max(0, from - 3), end)),
    terminated: lines.length > 1 && lines.at(-1) === "" && /^\r*$/.test(lines.at(-2)!),
    malformed: lines.find(isMalformed)?.trimEnd(),
  };
}

/** The first line of a text, for an error message. */
export function firstLine(text: string): string {
  return /^[^\r\n]*/.exec(text.slice(0, 200))![0];
}

/** Guesses how many bytes the next head takes from those before it, so that little more is turned into text. */
export class SizeGuess {
  size = 512;

  learn(actual: number): void {
    this.size = Math.min(4096, Math.max(actual + 32, this.size - 1));
  }
}

/** A value of digits alone as a number. Up to 15 digits are exact. */
export function parseCount(value: string | undefined): number | undefined {
  if (!value || value.length > 15) return undefined;
  let count = 0;
  for (let i = 0; i < value.length; i++) {
    const digit = value.charCodeAt(i) - 0x30;
    if (digit < 0 || digit > 9) return undefined;
    count = count * 10 + digit;
  }
  return count;
}
