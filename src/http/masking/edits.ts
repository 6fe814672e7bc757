// Changes to a byte string, and how a change to a decoded value is carried back to the text that encoded it.
import { encodeByteString } from "../../message/bytes.js";

/** Replaces the characters from `start` up to `end` with `text`. */
export interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** A way of escaping characters. */
export interface Encoding {
  /** Matches each escape. */
  readonly escapes: RegExp;
  /** Escapes the text of an edit. */
  encode(text: string): string;
}

/** The longer form comes from JavaScript's `escape`. */
const PERCENT_ESCAPE = /%[\da-f]{2}|%u[\da-f]{4}/;
const BACKSLASH_ESCAPE = /\\ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}|\\u[\da-f]{4}|\\["'\\/nrt]/;
const ENTITY = /&(?:#\d{1,6}|#x[\da-f]{1,5}|amp|lt|gt|quot|apos);/;

const NAMED_ESCAPES: Record<string, string> = {
  "+": " ",
  "\\n": "\n",
  "\\r": "\r",
  "\\t": "\t",
  "&amp;": "&",
  "&lt;": "<",
  "&gt;": ">",
  "&quot;": '"',
  "&apos;": "'",
};

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join("|"), "gi");
}

export const FORM_ENCODING: Encoding = { escapes: anyOf(PERCENT_ESCAPE, /\+/), encode: encodeURIComponent };
export const JSON_ENCODING: Encoding = {
  escapes: anyOf(BACKSLASH_ESCAPE),
  encode: (text) => JSON.stringify(text).slice(1, -1),
};
export const XML_ENCODING: Encoding = {
  escapes: anyOf(ENTITY),
  encode: (text) => text.replaceAll('"', "&quot;"),
};
/** For text whose format is not known. It suits only edits that need no escaping. */
export const ANY_ENCODING: Encoding = {
  escapes: anyOf(PERCENT_ESCAPE, BACKSLASH_ESCAPE, ENTITY),
  encode: (text) => text,
};

/** How many encodings or formats inside each other are searched. */
export const MAX_NESTING = 6;

/** `replace` holds all of its matches at once, so a longer text is decoded in batches. */
const MAX_REPLACED_LENGTH = 100_000;
const PIECES_PER_BATCH = 10_000;

/** The bytes that one escape stands for. */
function unescapeOne(escape: string): string {
  if (/^%u/i.test(escape)) return encodeByteString(String.fromCharCode(parseInt(escape.slice(2), 16)));
  if (escape[0] === "%") return String.fromCharCode(parseInt(escape.slice(1), 16));
  if (escape.startsWith("&#")) {
    const codePoint = Number(`0${escape.slice(2, -1)}`);
    return encodeByteString(String.fromCodePoint(codePoint));
  }
  if (/^\\u/i.test(escape)) return encodeByteString(JSON.parse(`"${escape.toLowerCase()}"`) as string);
  return NAMED_ESCAPES[escape.toLowerCase()] ?? escape.slice(1);
}

/** Removes one layer of escapes. */
export function decode(text: string, encoding: Encoding | undefined): string {
  if (!encoding) return text;
  if (text.length <= MAX_REPLACED_LENGTH) return text.replace(encoding.escapes, unescapeOne);
  const batches: string[] = [];
  let pieces: string[] = [];
  let copiedUpTo = 0;
  for (const { 0: escape, index } of text.matchAll(encoding.escapes)) {
    pieces.push(text.slice(copiedUpTo, index), unescapeOne(escape));
    copiedUpTo = index + escape.length;
    if (pieces.length < PIECES_PER_BATCH) continue;
    batches.push(pieces.join(""));
    pieces = [];
  }
  return [...batches, ...pieces, text.slice(copiedUpTo)].join("");
}

/** Lists a text, and what it becomes as each layer of escapes of any kind is removed. */
export function decodedLayers(text: string): string[] {
  const layers = [text];
  while (layers.length <= MAX_NESTING) {
    const decoded = decode(layers.at(-1)!, ANY_ENCODING);
    if (decoded === layers.at(-1)) break;
    layers.push(decoded);
  }
  return layers;
}

/** Sorts edits, and joins those that overlap. */
function inOrder(edits: readonly Edit[]): Edit[] {
  const ordered: Edit[] = [];
  for (const edit of edits.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    const last = ordered.at(-1);
    if (!last || edit.start >= last.end) ordered.push(edit);
    else if (edit.end > last.end) ordered[ordered.length - 1] = { ...last, end: edit.end };
  }
  return ordered;
}

/** Turns edits of `decode(encoded, encoding)` into edits of `encoded`. */
export function encodeEdits(edits: readonly Edit[], encoded: string, encoding: Encoding | undefined): Edit[] {
  if (!encoding || edits.length === 0) return [...edits];
  const escapes = encoded.matchAll(encoding.escapes);
  let nextEscape = escapes.next().value;
  // How many more characters the escapes so far take up than what they stand for.
  let growth = 0;
  const encodedIndexOf = (index: number): number => {
    while (nextEscape && nextEscape.index < index + growth) {
      growth += nextEscape[0].length - unescapeOne(nextEscape[0]).length;
      nextEscape = escapes.next().value;
    }
    return index + growth;
  };
  return inOrder(edits).map(({ start, end, text }) => ({
    start: encodedIndexOf(start),
    end: encodedIndexOf(end),
    text: encoding.encode(text),
  }));
}

export function applyEdits(text: string, edits: readonly Edit[]): string {
  let result = "";
  let copiedUpTo = 0;
  for (const edit of inOrder(edits)) {
    result += text.slice(copiedUpTo, edit.start) + edit.text;
    copiedUpTo = edit.end;
  }
  return result + text.slice(copiedUpTo);
}
