// Compresses a writer's records on several threads.
import { loadZlib } from "../../codecs/node/zlib.js";
import { concat, KIB, MIB } from "../../message/bytes.js";
import { yieldToEventLoop } from "../../runtime/concurrency.js";
import { defaultThreads, WorkerThread } from "../../threads/thread.js";
import type { CompressedForm, Compressor, CompressorOptions } from "../compression.js";
import { type CompressSync, loadCompressSync } from "./compress.js";

/** What a compressing thread is told when it starts. */
export interface CompressSetup extends CompressorOptions {
  readonly job: "compress";
}

/** Several byte arrays in one buffer, which can be moved to another thread without copying. */
export interface JoinedArrays {
  readonly buffer: ArrayBuffer;
  readonly sizes: number[];
}

/** Asks a thread to compress each of the arrays to the form at the same index. The reply is a `JoinedArrays` too. */
export interface CompressRequest extends JoinedArrays {
  readonly forms: CompressedForm[];
}

type CompressThread = WorkerThread<CompressRequest, JoinedArrays>;

/** A call of `compress` that has not been answered yet. */
interface PendingInput {
  readonly bytes: Uint8Array;
  readonly form: CompressedForm;
  resolve(compressed: Uint8Array): void;
  reject(error: unknown): void;
}

/** Inputs are sent to a thread in batches of about this size. */
const BATCH_SIZE = 512 * KIB;
const MAX_BATCHES_PER_THREAD = 4;
/** A large record keeps this many of its chunks in flight for each thread. */
const CHUNKS_PER_THREAD = 3;
// Threads start when this much input is waiting at once, or when this much has been compressed in total.
const START_THREADS_AT_WAITING = 2 * MIB;
const START_THREADS_AT_TOTAL = 16 * MIB;
/** Compressing less than this takes less time than sending it to another thread. */
const MIN_SIZE_TO_SEND = 16 * KIB;

export function joinArrays(arrays: readonly Uint8Array[]): JoinedArrays {
  return { buffer: concat(arrays).buffer as ArrayBuffer, sizes: arrays.map((array) => array.length) };
}

export function splitArrays({ buffer, sizes }: JoinedArrays): Uint8Array[] {
  const arrays: Uint8Array[] = [];
  let start = 0;
  for (const size of sizes) {
    arrays.push(new Uint8Array(buffer, start, size));
    start += size;
  }
  return arrays;
}

/** Sends batches to worker threads, and compresses on the calling thread when they are all busy. */
export class ThreadedCompressor implements Compressor {
  readonly concurrency: number;
  readonly #options: CompressorOptions;
  readonly #threadCount: number;
  /** The inputs that no thread has taken yet. */
  readonly #waiting: PendingInput[] = [];
  #waitingSize = 0;
  #totalSize = 0;
  #isDispatching = false;
  #compressSync: Promise<CompressSync> | undefined;
  /** It is `undefined` until there is enough work to start the threads. */
  #threads: CompressThread[] | undefined;

  constructor(options: CompressorOptions) {
    this.#options = options;
    this.#threadCount = options.threads ?? defaultThreads();
    this.concurrency = CHUNKS_PER_THREAD * this.#threadCount;
  }

  compress(bytes: Uint8Array, form: CompressedForm): Promise<Uint8Array> {
    return new Promise((resolve, reject) => this.#enqueue([{ bytes, form, resolve, reject }]));
  }

  crc32(bytes: Uint8Array, start: number): number {
    return loadZlib().crc32(bytes, start);
  }

  async close(): Promise<void> {
    const threads = this.#threads ?? [];
    this.#threads = [];
    await Promise.all(threads.map((thread) => thread.close()));
  }

  #enqueue(inputs: readonly PendingInput[]): void {
    for (const input of inputs) {
      this.#waiting.push(input);
      this.#waitingSize += input.bytes.length;
      this.#totalSize += input.bytes.length;
    }
    if (!this.#isDispatching) void this.#dispatch();
  }

  async #dispatch(): Promise<void> {
    this.#isDispatching = true;
    while (this.#waiting.length > 0) {
      // More inputs, and the threads' replies, arrive only when the event loop runs.
      await yieldToEventLoop();
      if (this.#waitingSize >= START_THREADS_AT_WAITING || this.#totalSize >= START_THREADS_AT_TOTAL)
        this.#threads ??= this.#startThreads();
      this.#assignBatches();
      await this.#compressLocally(this.#takeBatch());
    }
    this.#isDispatching = false;
  }

  #startThreads(): CompressThread[] {
    const setup: CompressSetup = { ...this.#options, job: "compress" };
    return Array.from({ length: this.#threadCount - 1 }, () => new WorkerThread("codec-worker", setup));
  }

  /** Fills the threads' queues evenly: every thread gets its first batch before any gets a second. */
  #assignBatches(): void {
    for (let load = 1; load <= MAX_BATCHES_PER_THREAD; load++) {
      for (const thread of this.#threads ?? []) {
        if (thread.ready && thread.load < load && this.#waitingSize > MIN_SIZE_TO_SEND)
          void this.#compressIn(thread, this.#takeBatch());
      }
    }
  }

  #takeBatch(): PendingInput[] {
    let count = 0;
    let size = 0;
    while (count < this.#waiting.length && size < BATCH_SIZE) {
      size += this.#waiting[count]!.bytes.length;
      count++;
    }
    this.#waitingSize -= size;
    return this.#waiting.splice(0, count);
  }

  async #compressIn(thread: CompressThread, batch: readonly PendingInput[]): Promise<void> {
    const request = { ...joinArrays(batch.map(({ bytes }) => bytes)), forms: batch.map(({ form }) => form) };
    const reply = await thread.wait(thread.ask(request, [request.buffer]));
    if (!reply) {
      // The thread has died, and has been reported. It was sent a copy, so the inputs can be compressed elsewhere.
      this.#enqueue(batch);
      return;
    }
    for (const [i, compressed] of splitArrays(reply).entries()) batch[i]!.resolve(compressed);
  }

  async #compressLocally(batch: readonly PendingInput[]): Promise<void> {
    try {
      this.#compressSync ??= loadCompressSync(this.#options);
      const compress = await this.#compressSync;
      for (const input of batch) input.resolve(compress(input.bytes, input.form));
    } catch (error) {
      for (const input of batch) input.reject(error);
    }
  }
}
