// Places encoded records in the output, and starts a new file when the current one is full.
import { concat } from "../message/bytes.js";
import type { EncodedRecord } from "./encode.js";
import type { Sink } from "./sink.js";

/** Where a record was written. */
export interface Written {
  /** The record's id, without angle brackets. It is `undefined` only for a copied record that had none. */
  readonly id: string | undefined;
  /** The final name of the file that holds the record. */
  readonly file: string;
  /** The record's offset in that file. */
  readonly offset: number;
  /** The record's stored size in bytes. */
  readonly length: number;
}

/** Returns what a file starts with: a zstd dictionary, a warcinfo record, both or neither. */
type MakePreamble = (fileName: string) => Promise<EncodedRecord[]>;

/** A writer's output: one sink, or a series of them if files are rotated. Small records are buffered until `commit`. */
export class OutputFiles {
  /** The names of the files so far. */
  readonly names: string[] = [];
  /** The offset in the current file after the last record that is completely written. */
  committed = 0;
  readonly #openSink: () => Sink;
  readonly #maxFileSize: number;
  readonly #makePreamble: MakePreamble;
  #sink: Sink;
  #buffered: Uint8Array[] = [];
  /** The offset of the next record. */
  #offset = 0;
  /** The offset after the current file's preamble. It is `undefined` until the first preamble has been written. */
  #preambleEnd: number | undefined;

  constructor(openSink: () => Sink, maxFileSize: number, makePreamble: MakePreamble) {
    this.#openSink = openSink;
    this.#maxFileSize = maxFileSize;
    this.#makePreamble = makePreamble;
    this.#sink = this.#openNextFile();
  }

  /** The name of the current file. */
  get name(): string {
    return this.#sink.name;
  }

  /** Whether `size` more bytes can be added without first calling `startFile`. A file's first record always fits. */
  hasRoom(size: number): boolean {
    if (this.#preambleEnd === undefined) return false;
    return this.#offset + size <= this.#maxFileSize || this.#offset === this.#preambleEnd;
  }

  /** Writes the preamble of the first file, or closes the current file and starts the next. Call `commit` first. */
  async startFile(): Promise<void> {
    if (this.#preambleEnd !== undefined) {
      await this.#sink.close();
      this.#sink = this.#openNextFile();
    }
    for (const record of await this.#makePreamble(this.name)) await this.add(record);
    await this.commit(false);
    this.#preambleEnd = this.#offset;
  }

  /** Adds a record. The result is a promise only for a large record, which is streamed and not buffered. */
  add({ id, data }: EncodedRecord): Written | Promise<Written> {
    if (!(data instanceof Uint8Array)) return this.#addStream(id, data);
    const offset = this.#offset;
    this.#buffered.push(data);
    this.#offset += data.length;
    return { id, file: this.name, offset, length: data.length };
  }

  /** Writes the buffered records to the sink and, if `sync` is set, to the disk. */
  async commit(sync: boolean): Promise<void> {
    await this.#flush();
    if (sync) await this.#sink.sync?.();
    this.committed = this.#offset;
  }

  async close(): Promise<void> {
    // Even a file without records gets its preamble.
    if (this.#preambleEnd === undefined) await this.startFile();
    await this.#sink.close();
  }

  /** Leaves the current file unfinished, with the committed records in it. `discard` removes it instead. */
  abort(discard: boolean, reason: unknown): Promise<void> {
    return this.#sink.abort(discard ? undefined : this.committed, reason);
  }

  #openNextFile(): Sink {
    const sink = this.#openSink();
    this.names.push(sink.name);
    this.#offset = sink.start ?? 0;
    this.committed = this.#offset;
    return sink;
  }

  async #flush(): Promise<void> {
    const buffered = this.#buffered;
    this.#buffered = [];
    if (buffered.length > 0) await this.#sink.write(buffered.length === 1 ? buffered[0]! : concat(buffered));
  }

  async #addStream(id: string | undefined, chunks: AsyncIterable<Uint8Array>): Promise<Written> {
    await this.#flush();
    const offset = this.#offset;
    for await (const chunk of chunks) {
      await this.#sink.write(chunk);
      this.#offset += chunk.length;
    }
    return { id, file: this.name, offset, length: this.#offset - offset };
  }
}
