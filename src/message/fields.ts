// Scans the `Name: value` syntax that WARC and HTTP share. A "head" is a first line, the fields, and a blank line.
import { CR, KIB } from "./bytes.js";

/**
 * The index at which each field of a head starts, followed by the index at which the head ends. Nothing more is
 * computed in advance, because most fields are never read.
 */
export type FieldStarts = readonly number[];

const TAB = 0x09;
const SPACE = 0x20;
const DIGIT_ZERO = 0x30;

export function isSpaceOrTab(charCode: number): boolean {
  return charCode === SPACE || charCode === TAB;
}

/**
 * Finds the fields in a byte string, from the line that starts at `from` up to the first blank line. No input is
 * rejected. Without a blank line the result is `undefined`, unless `complete` says that no more text follows; then
 * the head ends with the text.
 */
export function scanFields(text: string, from: number, complete: boolean): FieldStarts | undefined {
  const starts: number[] = [];
  for (let lineStart = from; lineStart < text.length;) {
    const lineFeed = text.indexOf("\n", lineStart);
    const firstChar = text.charCodeAt(lineStart);
    if (firstChar > SPACE) {
      starts.push(lineStart);
    } else if (isBlankLine(text, lineStart, lineFeed)) {
      starts.push(lineFeed + 1);
      return starts;
    } else if (!isSpaceOrTab(firstChar)) {
      // Only a space or a tab continues the previous field. Any other control character starts a new one.
      starts.push(lineStart);
    }
    if (lineFeed < 0) break;
    lineStart = lineFeed + 1;
  }
  return complete ? [...starts, text.length] : undefined;
}

/** Whether a line has nothing but carriage returns before its line feed. */
function isBlankLine(text: string, lineStart: number, lineFeed: number): boolean {
  let index = lineStart;
  while (text.charCodeAt(index) === CR) index++;
  return index === lineFeed;
}

/** The ways in which a head's fields depart from the grammar. */
export interface FieldQuirks {
  /** The fields are known to be well formed and all in printable ASCII. */
  readonly isPlainAscii: boolean;
  /** Some line ends in something other than one CR and one LF. */
  readonly hasOddLineEnds: boolean;
  /** A blank line ends the fields. */
  readonly isTerminated: boolean;
  /** The first line that has no colon, no name, or a space before its colon. */
  readonly malformedLine: string | undefined;
}

const NO_QUIRKS: FieldQuirks = {
  isPlainAscii: true,
  hasOddLineEnds: false,
  isTerminated: true,
  malformedLine: undefined,
};

/** Checks a whole head in one match, which is the fast path. Larger heads are checked line by line. */
const WELL_FORMED_FIELDS = /(?:[!-9;-~]+:[ -~]*\r\n)*\r\n/y;
const MAX_FAST_PATH_SIZE = 8 * KIB;

const BLANK_OR_NAMED_LINE = /^(?:\r*$|[^:]*[^:\s]:)/;

function isMalformedLine(line: string, lineNumber: number): boolean {
  // A line that starts with a space continues the previous field, so it cannot come first.
  if (isSpaceOrTab(line.charCodeAt(0))) return lineNumber === 0;
  return !BLANK_OR_NAMED_LINE.test(line);
}

/** Checks a head against the grammar. `from` is the start of its second line, and `end` is where it ends. */
export function fieldQuirks(text: string, from: number, end: number): FieldQuirks {
  WELL_FORMED_FIELDS.lastIndex = from;
  const firstLineEndsWell = text.charCodeAt(from - 2) === CR && text.charCodeAt(from - 3) !== CR;
  if (firstLineEndsWell && end - from < MAX_FAST_PATH_SIZE && WELL_FORMED_FIELDS.test(text)) return NO_QUIRKS;
  const lines = text.slice(from, end).split("\n");
  const withFirstLineEnd = text.slice(Math.max(0, from - 3), end);
  return {
    isPlainAscii: false,
    hasOddLineEnds: /(?:[^\r]|\r\r)\n/.test(withFirstLineEnd),
    isTerminated: lines.length > 1 && lines.at(-1) === "" && /^\r*$/.test(lines.at(-2)!),
    malformedLine: lines.find(isMalformedLine)?.trimEnd(),
  };
}

/** Returns the first line of a text, up to 200 characters, for an error message. */
export function firstLine(text: string): string {
  return /^[^\r\n]*/.exec(text.slice(0, 200))![0];
}

const MAX_ESTIMATE = 4 * KIB;
const ESTIMATE_MARGIN = 32;

/**
 * Estimates the size of the next head from the earlier ones, so that a parser converts few bytes beyond the head to
 * a string. The estimate grows at once and shrinks slowly.
 */
export class HeadSizeEstimate {
  size = 512;

  update(actualSize: number): void {
    this.size = Math.min(MAX_ESTIMATE, Math.max(actualSize + ESTIMATE_MARGIN, this.size - 1));
  }
}

/** A `number` holds any integer of this many digits exactly. */
const MAX_EXACT_DIGITS = 15;

/** Parses a value that consists of 1 to 15 digits. Anything else gives `undefined`. */
export function parseCount(value: string | undefined): number | undefined {
  if (!value || value.length > MAX_EXACT_DIGITS) return undefined;
  let count = 0;
  for (let i = 0; i < value.length; i++) {
    const digit = value.charCodeAt(i) - DIGIT_ZERO;
    if (digit < 0 || digit > 9) return undefined;
    count = count * 10 + digit;
  }
  return count;
}
