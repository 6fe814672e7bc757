import { CR } from "./bytes.js";

const SPACE = 0x20;
const TAB = 0x09;

/** Where the `Name: value` lines of a head are. WARC and HTTP share the syntax. */
export interface FieldScan {
  /** Three indexes a field: its start, its colon and its end. Without a colon, the last two are equal. */
  readonly spans: number[];
  /** The index after the blank line, or the text's length if there is none. */
  readonly end: number;
  /** Whether a blank line was found. */
  readonly terminated: boolean;
  /** Whether some line ends in other than CR LF. */
  readonly oddLineEnds: boolean;
  /** Where the first line starts that has no colon, no name, or space before its colon; -1 if none does. */
  readonly malformedAt: number;
}

/** The index at which a line's content ends, given the index of its LF. */
export function contentEnd(text: string, lineStart: number, lineFeed: number): number {
  let end = lineFeed;
  while (end > lineStart && text.charCodeAt(end - 1) === CR) end--;
  return end;
}

export function isBlank(code: number): boolean {
  return code === SPACE || code === TAB;
}

/** Finds the fields in a byte string, from the start of a line up to the first blank one. Accepts anything. */
export function scanFields(text: string, from: number): FieldScan {
  const spans: number[] = [];
  let oddLineEnds = false;
  let malformedAt = -1;
  let colon = -1;
  for (let start = from; start < text.length;) {
    const found = text.indexOf("\n", start);
    const lineFeed = found < 0 ? text.length : found;
    const end = contentEnd(text, start, lineFeed);
    if (found >= 0 && lineFeed - end !== 1) oddLineEnds = true;
    if (end === start) {
      if (found < 0) break;
      return { spans, end: lineFeed + 1, terminated: true, oddLineEnds, malformedAt };
    }
    if (isBlank(text.charCodeAt(start))) {
      if (spans.length > 0) spans[spans.length - 1] = end;
      else if (malformedAt < 0) malformedAt = start;
    } else {
      // A colon found beyond this line is kept for later lines, so that colon-less text is searched once.
      if (colon < start) colon = text.indexOf(":", start) >>> 0;
      const malformed = colon >= end || colon === start || isBlank(text.charCodeAt(colon - 1));
      if (malformed && malformedAt < 0) malformedAt = start;
      spans.push(start, Math.min(colon, end), end);
    }
    start = lineFeed + 1;
  }
  return { spans, end: text.length, terminated: false, oddLineEnds, malformedAt };
}

/** The line that starts at an index, for an error message. */
export function lineAt(text: string, start: number): string {
  return /^[^\r\n]*/.exec(text.slice(start, start + 200))![0];
}
