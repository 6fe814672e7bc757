import { defaultThreads, WorkerThread } from "../../threads/thread.js";
import { yieldToEventLoop } from "../../runtime/concurrency.js";
import { loadZlib } from "../../codecs/node/zlib.js";
import { concat, KIB, MIB } from "../../message/bytes.js";
import type { Packer, PackOptions } from "../packer.js";
import { type Compressor, createCompressor } from "./compressor.js";

export interface DeflateSetup extends PackOptions {
  readonly job: "deflate";
}

/** Several inputs, or their outputs, end to end. */
export interface Bundle {
  readonly buffer: ArrayBuffer;
  readonly sizes: number[];
  readonly pieces: boolean[];
}

interface Job {
  readonly bytes: Uint8Array;
  readonly piece: boolean;
  resolve(packed: Uint8Array): void;
  reject(error: unknown): void;
}

const BATCH = 512 * KIB;
/** Threads start once this much is waiting, or eight times as much has been written. */
const WORTH_THREADS = 2 * MIB;
/** Less than this is compressed sooner than it is handed over. */
const WORTH_HANDING = 16 * KIB;
const QUEUE = 4;

export function bundle(parts: readonly Uint8Array[], pieces: boolean[]): Bundle {
  return { buffer: concat(parts).buffer as ArrayBuffer, sizes: parts.map((part) => part.length), pieces };
}

export function unbundle({ buffer, sizes }: Bundle): Uint8Array[] {
  let at = 0;
  return sizes.map((size) => new Uint8Array(buffer, (at += size) - size, size));
}

/** Hands batches to other threads, and compresses in this one when they are all busy. */
export class ThreadedPacker implements Packer {
  readonly width: number;
  readonly #options: PackOptions;
  readonly #threads: number;
  readonly #jobs: Job[] = [];
  #waiting = 0;
  #total = 0;
  #running = false;
  #own: Promise<Compressor> | undefined;
  #helpers: WorkerThread<Bundle, Bundle>[] | undefined;

  constructor(options: PackOptions) {
    this.#options = options;
    this.#threads = options.threads ?? defaultThreads();
    this.width = 3 * this.#threads;
  }

  pack(bytes: Uint8Array, piece: boolean): Promise<Uint8Array> {
    return new Promise((resolve, reject) => this.#enqueue([{ bytes, piece, resolve, reject }]));
  }

  crc32(bytes: Uint8Array, start: number): number {
    return loadZlib().crc32(bytes, start);
  }

  async close(): Promise<void> {
    const helpers = this.#helpers ?? [];
    this.#helpers = [];
    await Promise.all(helpers.map((helper) => helper.close()));
  }

  #enqueue(jobs: readonly Job[]): void {
    for (const job of jobs) {
      this.#jobs.push(job);
      this.#waiting += job.bytes.length;
      this.#total += job.bytes.length;
    }
    if (!this.#running) void this.#run();
  }

  async #run(): Promise<void> {
    this.#running = true;
    while (this.#jobs.length > 0) {
      await yieldToEventLoop(); // Lets more jobs, and the helpers' replies, in.
      if (this.#waiting >= WORTH_THREADS || this.#total >= 8 * WORTH_THREADS) {
        const setup: DeflateSetup = { ...this.#options, job: "deflate" };
        this.#helpers ??= Array.from(
          { length: this.#threads - 1 },
          () => new WorkerThread("codec-worker", setup),
        );
      }
      for (let depth = 1; depth <= QUEUE; depth++) {
        for (const helper of this.#helpers ?? []) {
          if (helper.ready && helper.load < depth && this.#waiting > WORTH_HANDING)
            this.#delegate(helper, this.#take());
        }
      }
      await this.#compressHere(this.#take());
    }
    this.#running = false;
  }

  #take(): Job[] {
    let count = 0;
    let size = 0;
    while (count < this.#jobs.length && size < BATCH) size += this.#jobs[count++]!.bytes.length;
    this.#waiting -= size;
    return this.#jobs.splice(0, count);
  }

  #delegate(helper: WorkerThread<Bundle, Bundle>, jobs: readonly Job[]): void {
    const request = bundle(
      jobs.map((job) => job.bytes),
      jobs.map((job) => job.piece),
    );
    void helper.wait(helper.ask(request, [request.buffer])).then((reply) => {
      if (reply) for (const [i, packed] of unbundle(reply).entries()) jobs[i]!.resolve(packed);
      else this.#enqueue(jobs);
    });
  }

  async #compressHere(jobs: readonly Job[]): Promise<void> {
    try {
      const compress = await (this.#own ??= createCompressor(this.#options));
      for (const job of jobs) job.resolve(compress(job.bytes, job.piece));
    } catch (error) {
      for (const job of jobs) job.reject(error);
    }
  }
}
