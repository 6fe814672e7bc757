// Writes records in the order of the calls, however long each one takes to be read and compressed.
import { KIB, MIB } from "../message/bytes.js";
import { messageOf } from "../message/error.js";
import { WarcError } from "../message/problem.js";
import type { EncodedRecord } from "./encode.js";
import type { OutputFiles, Written } from "./files.js";

/** The records of one call of `write` or `writeExchange`. */
interface QueuedWrite {
  /** An estimate of the memory that it takes while it waits. */
  readonly memory: number;
  /** Whether its records must stay in one file, as those of an exchange must. Segments need not. */
  readonly keepTogether: boolean;
  /** It is `undefined` until the records have been encoded, or that has failed. */
  encoded: { readonly records: EncodedRecord[] } | { readonly error: unknown } | undefined;
  readonly written: Written[];
  resolve(written: Written[]): void;
  reject(error: unknown): void;
}

/** The queue is full when this much is waiting. */
const MAX_MEMORY = 12 * MIB;
/** What a write is assumed to take besides its body. */
const MEMORY_PER_WRITE = 4 * KIB;

export class WriteQueue {
  /** The error that has ended all writing, if there is one. */
  failure: { readonly error: unknown } | undefined;
  /** Resolves if the output fails, before any write is rejected for that reason. */
  readonly outputFailed: Promise<WarcError>;
  #onOutputFailed!: (error: WarcError) => void;
  readonly #files: OutputFiles;
  readonly #yieldToOtherWork: () => Promise<void>;
  readonly #sync: boolean;
  readonly #writes: QueuedWrite[] = [];
  /** How many writes at the front of the queue have been added to the output but not yet committed. */
  #uncommitted = 0;
  #memory = 0;
  #isDraining = false;
  #waiters: (() => void)[] = [];

  constructor(files: OutputFiles, yieldToOtherWork: () => Promise<void>, sync: boolean) {
    this.#files = files;
    this.#yieldToOtherWork = yieldToOtherWork;
    this.#sync = sync;
    this.outputFailed = new Promise((resolve) => {
      this.#onOutputFailed = resolve;
    });
  }

  get isFull(): boolean {
    return this.#memory > MAX_MEMORY;
  }

  /** Reserves the next turn for records that are still being encoded, and resolves when they have been written. */
  add(encoding: Promise<EncodedRecord[]>, bodySize: number, keepTogether: boolean): Promise<Written[]> {
    return new Promise((resolve, reject) => {
      const memory = bodySize + MEMORY_PER_WRITE;
      const write: QueuedWrite = { memory, keepTogether, encoded: undefined, written: [], resolve, reject };
      this.#writes.push(write);
      this.#memory += memory;
      encoding.then(
        (records) => this.#onEncoded(write, { records }),
        (error: unknown) => this.#onEncoded(write, { error }),
      );
    });
  }

  async waitForRoom(): Promise<void> {
    while (this.isFull) await this.#nextChange();
  }

  async waitUntilIdle(): Promise<void> {
    while (this.#writes.length > 0 || this.#isDraining) await this.#nextChange();
  }

  /** Ends all writing, and rejects every write that is still waiting. */
  fail(error: unknown): void {
    this.failure ??= { error };
    if (!this.#isDraining) this.#rejectAll();
  }

  #onEncoded(write: QueuedWrite, encoded: QueuedWrite["encoded"]): void {
    write.encoded = encoded;
    if (this.failure) freeRecords(write);
    else if (!this.#isDraining && this.#writes[0]?.encoded) void this.#drain();
  }

  /** Writes from the front of the queue, in batches, until it reaches a write that is not yet encoded. */
  async #drain(): Promise<void> {
    this.#isDraining = true;
    try {
      await this.#yieldToOtherWork();
      while (!this.failure && this.#writes[0]?.encoded) await this.#writeBatch();
    } catch (cause) {
      const error = this.#toWarcError(cause);
      this.failure ??= { error };
      this.#onOutputFailed(error);
      await this.#files.abort(false, cause).catch(() => undefined);
    }
    this.#isDraining = false;
    if (this.failure) this.#rejectAll();
    this.#wakeWaiters();
  }

  /** Writes everything that is encoded, with as few commits as rotation allows. */
  async #writeBatch(): Promise<void> {
    for (;;) {
      const write = this.#writes[this.#uncommitted];
      if (!write?.encoded) break;
      const records = recordsOf(write);
      for (const [index, record] of records.entries()) {
        const room = roomNeeded(write, index);
        while (room !== undefined && !this.#files.hasRoom(room)) {
          await this.#commit();
          await this.#files.startFile();
        }
        const written = this.#files.add(record);
        write.written.push(written instanceof Promise ? await written : written);
      }
      this.#uncommitted++;
    }
    await this.#commit();
  }

  /** Flushes the output, and settles the writes that are now complete. */
  async #commit(): Promise<void> {
    await this.#files.commit(this.#sync);
    const complete = this.#writes.splice(0, this.#uncommitted);
    this.#uncommitted = 0;
    for (const write of complete) {
      freeRecords(write);
      this.#memory -= write.memory;
      if ("error" in write.encoded!) write.reject(write.encoded.error);
      else write.resolve(write.written);
    }
    this.#wakeWaiters();
  }

  #toWarcError(cause: unknown): WarcError {
    if (cause instanceof WarcError) return cause;
    const { name: file, committed: offset } = this.#files;
    return new WarcError(
      { code: "unwritable", file, offset, detail: `cannot write: ${messageOf(cause)}` },
      { cause },
    );
  }

  #rejectAll(): void {
    for (const write of this.#writes.splice(0)) {
      freeRecords(write);
      write.reject(this.failure!.error);
    }
    this.#uncommitted = 0;
    this.#memory = 0;
    this.#wakeWaiters();
  }

  #nextChange(): Promise<void> {
    return new Promise((resolve) => this.#waiters.push(resolve));
  }

  #wakeWaiters(): void {
    for (const wake of this.#waiters.splice(0)) wake();
  }
}

function recordsOf({ encoded }: QueuedWrite): EncodedRecord[] {
  return encoded && "records" in encoded ? encoded.records : [];
}

/** How much room the file needs before a write's record is added. It is `undefined` if an earlier record reserved it. */
function roomNeeded(write: QueuedWrite, index: number): number | undefined {
  const records = recordsOf(write);
  if (!write.keepTogether) return records[index]!.size;
  return index === 0 ? records.reduce((total, record) => total + record.size, 0) : undefined;
}

function freeRecords(write: QueuedWrite): void {
  for (const record of recordsOf(write)) record.free?.();
}
