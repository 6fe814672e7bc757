// Reads and checks the query parameters of a request.
import { HttpError } from "../replay/http.js";

/** A request's query. It is parsed on first use, because replay's routes never need it. */
export class QueryParameters {
  readonly #target: string;
  #parsed: URLSearchParams | undefined;

  /** `target` is the request's path with its query. */
  constructor(target: string) {
    this.#target = target;
  }

  /** All the parameters, as they were sent. */
  get all(): URLSearchParams {
    const questionMark = this.#target.indexOf("?");
    this.#parsed ??= new URLSearchParams(questionMark < 0 ? "" : this.#target.slice(questionMark + 1));
    return this.#parsed;
  }

  /** A parameter without surrounding spaces. An empty one counts as absent, because forms send their empty fields. */
  optional(name: string): string | undefined {
    return this.all.get(name)?.trim() || undefined;
  }

  required(name: string): string {
    const value = this.optional(name);
    if (value === undefined) throw new HttpError(400, `the parameter ${name} is missing`);
    return value;
  }

  wholeNumber(name: string, range: { min: number; max: number; default: number }): number {
    const text = this.optional(name);
    if (text === undefined) return range.default;
    const value = Number(text);
    if (!/^\d+$/.test(text) || value < range.min || value > range.max)
      throw new HttpError(400, `${name} must be a whole number from ${range.min} to ${range.max}`);
    return value;
  }

  /** The `from` and `to` dates. */
  period(): { from: string | undefined; to: string | undefined } {
    return { from: this.optional("from"), to: this.optional("to") };
  }
}
