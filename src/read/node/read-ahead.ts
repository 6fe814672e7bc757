import { KIB, MIB } from "../../message/bytes.js";
import type { Decompressor } from "../../message/platform.js";
import type { Compression } from "../archive.js";
import type { Batch, ReadAhead } from "../member-feed.js";
import { RangeDecoder } from "../range.js";
import type { LocalSource } from "../../storage/source.js";
import { nodePlatform } from "../../codecs/node/platform.js";
import { defaultThreads, WorkerThread } from "../../threads/thread.js";
import { yieldToEventLoop } from "../../runtime/concurrency.js";

export interface InflateSetup extends Compression {
  readonly job: "inflate";
  readonly descriptor: number;
  readonly start: number;
  readonly size: number;
}

export interface RangeRequest {
  readonly start: number;
  readonly end: number;
  readonly buffer: ArrayBuffer;
}

export interface RangeReply {
  readonly members: Float64Array;
  readonly buffer: ArrayBuffer;
}

interface Task {
  readonly start: number;
  readonly end: number;
  /** `null` if the thread died. */
  reply: RangeReply | null | undefined;
  pending?: { readonly helper: WorkerThread<RangeRequest, RangeReply>; readonly done: Promise<void> };
}

/** Threads take some 40 ms to start, so they do only once this much is read and this much is left. */
const WARM_UP = 256 * KIB;
const WORTH_THREADS = 4 * MIB;
/** A range is sized to decompress to about `BATCH`. Only the pages of a buffer that get used take memory. */
const BATCH = 2 * MIB;
const BUFFER = 8 * MIB;
const QUEUE = 3;

/** Has other threads decompress the ranges that come next. The calling thread joins in rather than wait. */
export class ThreadedReadAhead implements ReadAhead {
  readonly #source: LocalSource;
  readonly #compression: Compression;
  readonly #end: number;
  readonly #threads: number | undefined;
  #helpers: WorkerThread<RangeRequest, RangeReply>[] | undefined;
  #own: { readonly decoder: RangeDecoder; readonly decompressor: Decompressor } | undefined;
  readonly #tasks: Task[] = [];
  readonly #spare: ArrayBuffer[] = [];
  #lent: ArrayBuffer | undefined;
  /** The offset from which `take` has something new. */
  #from = -1;
  /** The offset at which the next task starts. */
  #planned = 0;
  #rangeSize = 512 * KIB;

  constructor(source: LocalSource, compression: Compression, end: number, threads: number | undefined) {
    this.#source = source;
    this.#compression = compression;
    this.#end = end;
    this.#threads = threads;
  }

  offers(offset: number): boolean {
    if (this.#from < 0) this.#from = this.#end - offset < WORTH_THREADS ? Infinity : offset + WARM_UP;
    return offset >= this.#from && offset < this.#end;
  }

  async take(offset: number): Promise<Batch | undefined> {
    const helpers = (this.#helpers ??= await this.#start());
    if (helpers.length === 0) {
      this.#from = Infinity;
      return undefined;
    }
    if (this.#lent) this.#spare.push(this.#lent);
    this.#lent = undefined;
    this.#planned = Math.max(this.#planned, offset);
    for (;;) {
      await yieldToEventLoop(); // Lets replies in.
      if (this.#tasks.length === 0) this.#decodeHere();
      this.#delegate(helpers);
      const task = this.#tasks[0]!;
      if (task.reply === undefined) {
        if (this.#hasRoom(helpers)) this.#decodeHere();
        else await task.pending!.helper.wait(task.pending!.done);
        continue;
      }
      this.#tasks.shift();
      if (offset >= task.end) {
        if (task.reply) this.#spare.push(task.reply.buffer);
        continue;
      }
      this.#from = task.end;
      this.#lent = task.reply?.buffer;
      return task.reply ? this.#batchFrom(offset, task.reply) : undefined;
    }
  }

  async close(): Promise<void> {
    this.#own?.decompressor.close();
    await Promise.all(this.#helpers?.map((helper) => helper.close()) ?? []);
  }

  async #start(): Promise<WorkerThread<RangeRequest, RangeReply>[]> {
    const { container, dictionary } = this.#compression;
    const setup: InflateSetup = {
      job: "inflate",
      container,
      dictionary,
      ...this.#source.shared!,
      size: this.#end,
    };
    const helpers = Array.from(
      { length: (this.#threads ?? defaultThreads()) - 1 },
      () => new WorkerThread<RangeRequest, RangeReply>("codec-worker", setup),
    );
    const decompressor = (await nodePlatform.decompressor(container.format, { dictionary, bulk: true }))!;
    const read = (position: number, into: Uint8Array): number =>
      this.#source.read(position, into.subarray(0, Math.max(0, this.#end - position)));
    this.#own = { decompressor, decoder: new RangeDecoder({ read }, container, decompressor) };
    return helpers;
  }

  #hasRoom(helpers: readonly unknown[]): boolean {
    return this.#planned < this.#end && this.#tasks.length < QUEUE * (helpers.length + 1);
  }

  #plan(): { task: Task; buffer: ArrayBuffer } {
    const task: Task = {
      start: this.#planned,
      end: Math.min(this.#planned + this.#rangeSize, this.#end),
      reply: undefined,
    };
    this.#planned = task.end;
    this.#tasks.push(task);
    return { task, buffer: this.#spare.pop() ?? new ArrayBuffer(BUFFER) };
  }

  #delegate(helpers: readonly WorkerThread<RangeRequest, RangeReply>[]): void {
    for (let depth = 1; depth <= QUEUE; depth++) {
      for (const helper of helpers) {
        if (!helper.ready || helper.load >= depth || !this.#hasRoom(helpers)) continue;
        const { task, buffer } = this.#plan();
        const reply = helper.ask({ start: task.start, end: task.end, buffer }, [buffer]);
        task.pending = { helper, done: reply.then((answer) => void (task.reply = answer ?? null)) };
      }
    }
  }

  #decodeHere(): void {
    const { task, buffer } = this.#plan();
    try {
      task.reply = {
        buffer,
        members: this.#own!.decoder.decode(task.start, task.end, new Uint8Array(buffer)),
      };
    } catch {
      task.reply = null; // The feed meets the same error when it gets there, and knows how to report it.
    }
  }

  /** The members from the one at `offset` on. If there is none, the guess was wrong and all are dropped. */
  #batchFrom(offset: number, { members, buffer }: RangeReply): Batch | undefined {
    let first = -1;
    let skipped = 0;
    let total = 0;
    for (let i = 0; i + 1 < members.length; i += 2) {
      if (members[i] === offset) {
        first = i;
        skipped = total;
      }
      total += members[i + 1]!;
    }
    if (first < 0) return undefined;
    const fitting = (BATCH * (members.at(-1)! - members[0]!)) / (total + 1);
    this.#rangeSize = Math.ceil(Math.max(16 * KIB, Math.min(fitting, 2 * this.#rangeSize, 2 * MIB)));
    return { bytes: new Uint8Array(buffer, skipped, total - skipped), members: members.subarray(first) };
  }
}
