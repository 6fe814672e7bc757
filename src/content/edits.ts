/** Replaces parts of a text, and leaves all the rest as it is. */
export class Edits {
  readonly #text: string;
  readonly #edits: { start: number; end: number; replacement: string }[] = [];

  constructor(text: string) {
    this.#text = text;
  }

  /** Replaces a range of the original text. Ranges may come in any order, but must not overlap. */
  replace(start: number, end: number, replacement: string): void {
    this.#edits.push({ start, end, replacement });
  }

  /** The text with all the replacements made. */
  toString(): string {
    this.#edits.sort((a, b) => a.start - b.start);
    let result = "";
    let copiedUpTo = 0;
    for (const { start, end, replacement } of this.#edits) {
      result += this.#text.slice(copiedUpTo, start) + replacement;
      copiedUpTo = end;
    }
    return result + this.#text.slice(copiedUpTo);
  }
}
