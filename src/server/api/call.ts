// One call of the API: its parameters, and the captures that they name.
import type { Capture } from "../../store/capture.js";
import type { Collection } from "../../store/collection.js";
import { confirmedBy } from "../../store/revisits.js";
import { type Exchange, HttpError } from "../../replay/http.js";
import { type Memento, openMemento } from "../../replay/lookup/memento.js";
import type { CaptureItem } from "./answers.js";
import type { ThreadPool } from "../../threads/pool.js";

type Place = Pick<Capture, "timestamp" | "file" | "offset">;

/** `name` is a URL in an id, and a key in a cursor. */
export function token(name: string, { timestamp, file, offset }: Place): string {
  return Buffer.from(JSON.stringify([name, timestamp, file, offset])).toString("base64url");
}

export function itemOf(capture: Capture): CaptureItem {
  const { key: _, requestHash, ...shown } = capture;
  return {
    id: token(capture.url, capture),
    ...shown,
    hasLink: requestHash === undefined && /^https?:/i.test(capture.url),
  };
}

export class Call {
  readonly exchange: Exchange;
  readonly collection: Collection;
  readonly workers: ThreadPool;
  readonly #query: URLSearchParams;

  constructor(exchange: Exchange, collection: Collection, workers: ThreadPool, query: URLSearchParams) {
    this.exchange = exchange;
    this.collection = collection;
    this.workers = workers;
    this.#query = query;
  }

  /** An empty parameter counts as absent, since forms send those. */
  optional(name: string): string | undefined {
    return this.#query.get(name)?.trim() || undefined;
  }

  required(name: string): string {
    const value = this.optional(name);
    if (value === undefined) throw new HttpError(400, `the parameter ${name} is missing`);
    return value;
  }

  count(name: string, usual: number, most: number): number {
    const text = this.optional(name) ?? String(usual);
    const least = Math.min(1, usual);
    if (!/^\d+$/.test(text) || Number(text) < least || Number(text) > most)
      throw new HttpError(400, `${name} must be a whole number from ${least} to ${most}`);
    return Number(text);
  }

  get period(): { from: string | undefined; to: string | undefined } {
    return { from: this.optional("from"), to: this.optional("to") };
  }

  /** Reads what `token` made. */
  place(name: string): Place & { name: string } {
    const text = Buffer.from(this.required(name), "base64url").toString();
    try {
      const [first, timestamp, file, offset] = JSON.parse(text) as unknown[];
      if (
        typeof first === "string" &&
        typeof file === "string" &&
        Number.isSafeInteger(offset) &&
        /^\d{14}$/.test(String(timestamp))
      )
        return { name: first, timestamp: String(timestamp), file, offset: offset as number };
    } catch {
      // It is refused below.
    }
    throw new HttpError(400, `the parameter ${name} is not one that this server gave`);
  }

  async capture(name = "id"): Promise<Capture> {
    const place = this.place(name);
    const capture = await this.collection.captureAt({ ...place, url: place.name });
    if (!capture) throw new HttpError(404, `the collection ${this.collection.name} has no such capture`);
    return capture;
  }

  async memento(name = "id"): Promise<Memento> {
    const capture = await this.capture(name);
    const memento = await openMemento(
      this.collection,
      (await confirmedBy(this.collection, capture)) ?? capture,
    );
    if (!memento)
      throw new HttpError(404, "the capture is a revisit whose original is not in the collection");
    return memento;
  }
}
