// Turns the text between a page's tags into the text that a reader sees.
import { decodeHTML } from "entities/decode";

function setOf(names: string): ReadonlySet<string> {
  return new Set(names.split(" "));
}

/** Elements whose text is left out: a reader does not see it, or it is a ruby annotation that would split its word. */
export const HIDDEN_ELEMENTS: ReadonlySet<string> = setOf("script style title iframe noembed noframes rt rp");
/** Elements that do not separate words. */
export const INLINE_ELEMENTS: ReadonlySet<string> = setOf(
  "a abbr acronym b bdi bdo big cite code data del dfn em font i ins kbd mark nobr q rb ruby s samp small span strike strong sub sup time tt u var wbr",
);
/** Elements that separate words but do not start a new line. */
const SPACED_ELEMENTS = setOf("td th img input button label select option");

/** A title or an anchor text is cut to this length, because an element that is never closed runs to the page's end. */
export const MAX_LABEL_LENGTH = 2000;
/** Text is joined after this many fragments, because many short strings take far more memory than one long one. */
const MAX_FRAGMENTS = 20_000;
/** Stands for a line break until white space has been collapsed. */
const BREAK = "\f";

function decodeEntities(raw: string): string {
  return raw.includes("&") ? decodeHTML(raw) : raw;
}

/** Makes a title, an anchor text or an alt text from its source: decoded, on one line, and of bounded length. */
export function toLabel(raw: string): string {
  const text = decodeEntities(raw)
    .replace(/[\s\0]{2,}|[^\S ]|\0/g, " ")
    .trim();
  return text.length > MAX_LABEL_LENGTH ? text.slice(0, MAX_LABEL_LENGTH).toWellFormed() : text;
}

/** Collects a page's visible text, with one line for each block. */
export class TextCollector {
  #fragments: string[] = [];
  readonly #joined: string[] = [];

  /** Adds text as it is written in the page. Only preformatted text keeps its line breaks. */
  add(raw: string, isPreformatted: boolean): void {
    this.#fragments.push(isPreformatted ? raw.replaceAll("\n", BREAK) : raw);
  }

  /** Notes the start or end of an element that is not inline. */
  addBoundary(element: string): void {
    const isSpaced = SPACED_ELEMENTS.has(element);
    this.#fragments.push(isSpaced ? " " : BREAK);
    if (!isSpaced && this.#fragments.length > MAX_FRAGMENTS) this.#joinFragments();
  }

  finish(): string {
    this.#joinFragments();
    return this.#joined.join("\n");
  }

  #joinFragments(): void {
    const text = decodeEntities(this.#fragments.join(""))
      .replace(/[ \t\r\n\xa0\0]{2,}|[\t\r\n\xa0\0]/g, " ")
      .replace(/ ?\f[ \f]*/g, "\n")
      .trim();
    if (text !== "") this.#joined.push(text);
    this.#fragments = [];
  }
}
