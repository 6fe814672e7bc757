/** Replaces parts of a text, and leaves all the rest as it is. */
export class Edits {
  readonly #text: string;
  readonly #edits: [start: number, end: number, replacement: string][] = [];

  constructor(text: string) {
    this.#text = text;
  }

  /** Parts may come in any order, but must not overlap. */
  replace(start: number, end: number, replacement: string): void {
    this.#edits.push([start, end, replacement]);
  }

  toString(): string {
    let result = "";
    let done = 0;
    for (const [start, end, replacement] of this.#edits.sort((a, b) => a[0] - b[0])) {
      result += this.#text.slice(done, start) + replacement;
      done = end;
    }
    return result + this.#text.slice(done);
  }
}
