import { concat } from "../message/bytes.js";
import type { Destination } from "./options.js";
import type { Sink } from "./sink.js";
import type { Unit } from "./units.js";

/** Where a record went. */
export interface Written {
  /** Without angle brackets. `undefined` only for a record that was read and had none. */
  readonly id: string | undefined;
  readonly file: string;
  readonly offset: number;
  readonly length: number;
}

/** Lays units out in one sink, or in a series of them. Small ones are gathered until `commit`. */
export class Files {
  readonly names: string[] = [];
  /** The end of the last record that is safely written. */
  committed = 0;
  readonly #destination: Destination;
  readonly #maxSize: number;
  readonly #opening: (name: string) => Promise<Unit[]>;
  #sink: Sink;
  #gathered: Uint8Array[] = [];
  #position = 0;
  /** Where the current file's own records start, once its opening is written. */
  #contentStart: number | undefined;

  /** `opening` gives what each file starts with. */
  constructor(destination: Destination, maxSize: number, opening: (name: string) => Promise<Unit[]>) {
    this.#destination = destination;
    this.#maxSize = maxSize;
    this.#opening = opening;
    this.#sink = this.#open();
  }

  get name(): string {
    return this.#sink.name;
  }

  /** Whether `size` more bytes can be added without first calling `makeRoom`. */
  hasRoom(size: number): boolean {
    const start = this.#contentStart;
    return start !== undefined && (this.#position + size <= this.#maxSize || this.#position === start);
  }

  /** Writes the file's opening, after moving on to a new file if this one is under way. Commit first. */
  async makeRoom(): Promise<void> {
    if (this.#contentStart !== undefined) {
      await this.#sink.close();
      this.#sink = this.#open();
    }
    for (const unit of await this.#opening(this.name)) await this.add(unit);
    await this.commit(false);
    this.#contentStart = this.#position;
  }

  add({ id, data }: Unit): Written | Promise<Written> {
    if (!(data instanceof Uint8Array)) return this.#stream(id, data);
    this.#gathered.push(data);
    this.#position += data.length;
    return { id, file: this.name, offset: this.#position - data.length, length: data.length };
  }

  async commit(sync: boolean): Promise<void> {
    await this.#flush();
    if (sync) await this.#sink.sync?.();
    this.committed = this.#position;
  }

  async close(): Promise<void> {
    if (this.#contentStart === undefined) await this.makeRoom();
    await this.#sink.close();
  }

  abort(discard: boolean, reason: unknown): Promise<void> {
    return this.#sink.abort(discard ? undefined : this.committed, reason);
  }

  #open(): Sink {
    const sink = this.#destination();
    this.names.push(sink.name);
    this.#position = this.committed = sink.start ?? 0;
    return sink;
  }

  async #flush(): Promise<void> {
    const gathered = this.#gathered;
    this.#gathered = [];
    if (gathered.length > 0) await this.#sink.write(gathered.length === 1 ? gathered[0]! : concat(gathered));
  }

  async #stream(id: string | undefined, chunks: AsyncIterable<Uint8Array>): Promise<Written> {
    await this.#flush();
    const offset = this.#position;
    for await (const chunk of chunks) {
      await this.#sink.write(chunk);
      this.#position += chunk.length;
    }
    return { id, file: this.name, offset, length: this.#position - offset };
  }
}
