// Remembers secret values, and finds them again in any text.
import { decodeByteString, detachedString, encodeByteString, isUtf8, KIB, MIB } from "../../message/bytes.js";
import { ANY_ENCODING, decode, decodedLayers, type Edit, encodeEdits, MAX_NESTING } from "./edits.js";
import { isMask, MASK } from "./mask.js";
import { isDistinctive, MIN_DISTINCTIVE_LENGTH, toBase64Url } from "./values.js";

/** One way in which a secret can be written. */
interface Spelling {
  /** It has a space for each `+`, as does the text that is searched, because forms write one for the other. */
  readonly text: string;
  /** A short secret is not looked for inside a longer word or number. */
  readonly isWholeWord: boolean;
}

const MAX_VALUE_LENGTH = 8 * KIB;
/** Beyond either limit, the values that have gone unseen for longest are forgotten. */
const MAX_VALUES = 5000;
const MAX_TOTAL_LENGTH = MIB;
const MAX_WHOLE_WORD_LENGTH = 9;
/** Spellings are indexed by a hash of this many last characters. Their first ones are often a shared prefix. */
const TAIL_LENGTH = MIN_DISTINCTIVE_LENGTH;
const BITS_PER_CHARACTER = 5;
const HASH_MASK = 2 ** (TAIL_LENGTH * BITS_PER_CHARACTER) - 1;
/** How many characters one search may compare. Only text that was made to match almost everywhere needs more. */
const MAX_COMPARED = 1024 * MIB;

/** Adds a character to a hash, from which the one `TAIL_LENGTH` places back drops out. */
function roll(hash: number, code: number): number {
  return ((hash << BITS_PER_CHARACTER) ^ code) & HASH_MASK;
}

function tailHashOf(text: string): number {
  let hash = 0;
  for (let i = text.length - TAIL_LENGTH; i < text.length; i++) hash = roll(hash, text.charCodeAt(i));
  return hash;
}

/** The base64 of a value by itself, and the digits that it alone decides at each alignment in a longer text. */
function base64Spellings(value: string): string[] {
  const whole = btoa(value);
  const embedded = [0, 1, 2].map((offset) => {
    const digits = btoa("\0".repeat(offset) + value);
    return digits.slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + value.length) * 4) / 3));
  });
  return [whole.replace(/=+$/, ""), ...embedded].flatMap((digits) => [digits, toBase64Url(digits)]);
}

function hexSpellings(value: string): string[] {
  const digits = value.replace(/./gs, (byte) => byte.charCodeAt(0).toString(16).padStart(2, "0"));
  return [digits, digits.toUpperCase()];
}

function spellingsOf(value: string): Spelling[] {
  // A form on a Latin-1 page and a script on the same page send different bytes for one password.
  const inOtherCharset = isUtf8(value) ? decodeByteString(value) : encodeByteString(value);
  // A search removes every layer of escapes, including what only looks like one inside the secret.
  const plain = new Set([...decodedLayers(value), inOtherCharset]);
  return [...new Set([...plain, ...base64Spellings(value), ...hexSpellings(value)])]
    .filter((text) => text.length >= TAIL_LENGTH)
    .map((text) => ({
      text: text.replaceAll("+", " "),
      isWholeWord: plain.has(text) && text.length <= MAX_WHOLE_WORD_LENGTH,
    }));
}

/** Whether the characters on both sides of an index are letters or digits. */
function isInsideWord(text: string, index: number): boolean {
  return index > 0 && /^[a-z\d]{2}$/i.test(text.slice(index - 1, index + 1));
}

/** A set of secrets of bounded size. A search takes one pass for each layer of escapes, however many there are. */
export class KnownValues {
  readonly #maskOf: (secret: string) => string;
  /** In the order in which they were last seen. */
  readonly #spellingsByValue = new Map<string, { value: string; spellings: Spelling[] }>();
  readonly #spellingsByTail = new Map<number, Set<Spelling>>();
  #totalLength = 0;
  /** How many values were ever added. It shows whether an earlier search might now find more. */
  additions = 0;

  constructor(maskOf: (secret: string) => string) {
    this.#maskOf = maskOf;
  }

  has(value: string): boolean {
    return this.#spellingsByValue.has(value);
  }

  /** Adds a byte string, unless it is too ordinary to look for. */
  add(secret: string): void {
    const known = this.#spellingsByValue.get(secret);
    if (known) {
      this.#spellingsByValue.delete(secret);
      this.#spellingsByValue.set(known.value, known);
      return;
    }
    if (secret.length > MAX_VALUE_LENGTH || isMask(secret) || !isDistinctive(secret)) return;
    const value = detachedString(secret);
    const spellings = spellingsOf(value);
    this.#spellingsByValue.set(value, { value, spellings });
    for (const spelling of spellings) {
      const hash = tailHashOf(spelling.text);
      this.#spellingsByTail.set(hash, (this.#spellingsByTail.get(hash) ?? new Set()).add(spelling));
    }
    this.#totalLength += value.length;
    this.additions++;
    while (this.#spellingsByValue.size > MAX_VALUES || this.#totalLength > MAX_TOTAL_LENGTH)
      this.delete(this.#spellingsByValue.keys().next().value!);
  }

  delete(value: string): void {
    const known = this.#spellingsByValue.get(value);
    if (!known) return;
    this.#spellingsByValue.delete(value);
    this.#totalLength -= value.length;
    for (const spelling of known.spellings) {
      const hash = tailHashOf(spelling.text);
      const sameTail = this.#spellingsByTail.get(hash)!;
      sameTail.delete(spelling);
      if (sameTail.size === 0) this.#spellingsByTail.delete(hash);
    }
  }

  /** The edits that mask each of the values in a text, however it is escaped there. */
  editsFor(text: string, nesting = 0): Edit[] {
    if (this.#totalLength === 0 || text.length < TAIL_LENGTH) return [];
    const edits = this.#literalEdits(text);
    const decoded = nesting < MAX_NESTING ? decode(text, ANY_ENCODING) : text;
    if (decoded === text) return edits;
    return edits.concat(encodeEdits(this.editsFor(decoded, nesting + 1), text, ANY_ENCODING));
  }

  #literalEdits(original: string): Edit[] {
    const text = original.replaceAll("+", " ");
    const edits: Edit[] = [];
    let hash = 0;
    let compared = 0;
    for (let end = 1; end <= text.length; end++) {
      hash = roll(hash, text.charCodeAt(end - 1));
      const candidates = this.#spellingsByTail.get(hash);
      if (!candidates) continue;
      for (const spelling of candidates) {
        const start = end - spelling.text.length;
        compared += spelling.text.length;
        if (start < 0 || !text.startsWith(spelling.text, start)) continue;
        if (spelling.isWholeWord && (isInsideWord(text, start) || isInsideWord(text, end))) continue;
        edits.push({ start, end, text: this.#maskOf(spelling.text) });
      }
      // What cannot be searched must not be stored.
      if (compared > MAX_COMPARED) return [...edits, { start: end, end: text.length, text: MASK }];
    }
    return edits;
  }
}
