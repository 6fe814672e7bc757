// Decompresses a large local file on several threads. The file is cut into byte ranges, which the threads decode in advance.
// If a range is unusable for any reason, the feed decompresses it itself, so a failure here never loses a record.
import { nodePlatform } from "../../codecs/node/platform.js";
import { KIB, MIB } from "../../message/bytes.js";
import type { Decompressor } from "../../message/platform.js";
import { yieldToEventLoop } from "../../runtime/concurrency.js";
import type { LocalSource } from "../../storage/source.js";
import { defaultThreads, WorkerThread } from "../../threads/thread.js";
import type { ArchiveCompression } from "../detect-compression.js";
import type { MemberBatch, MemberTable, ReadAhead } from "../member-feed.js";
import { RangeDecoder } from "../range-decoder.js";

/** What a decompressing thread is told when it starts. */
export interface DecompressSetup extends ArchiveCompression {
  readonly job: "decompress";
  /** The open file, which the threads share. */
  readonly descriptor: number;
  /** Where the archive starts in that file. It is not 0 for an archive inside a WACZ package. */
  readonly start: number;
  readonly size: number;
}

/** Asks a thread to decompress the members that start between two offsets into `buffer`. */
export interface DecompressRequest {
  readonly start: number;
  readonly end: number;
  readonly buffer: ArrayBuffer;
}

export interface DecompressReply {
  readonly members: MemberTable;
  readonly buffer: ArrayBuffer;
}

type DecompressThread = WorkerThread<DecompressRequest, DecompressReply>;

/** A byte range that has been given to a thread or decoded on this one. */
interface ScheduledRange {
  readonly start: number;
  readonly end: number;
  /** The result is `failed` if the thread died or the file could not be read. */
  result: DecompressReply | "pending" | "failed";
  /** Waits for the result. It is set only if another thread is decoding the range. */
  wait?: () => Promise<void>;
}

// Threads take about 40 ms to start. So they start only after the caller has read some of the file, and only for a large file.
const START_THREADS_AFTER = 256 * KIB;
const MIN_SIZE_FOR_THREADS = 4 * MIB;

/** The size of a range adapts, so that it decompresses to about this much. */
const TARGET_CONTENT_SIZE = 2 * MIB;
const MIN_RANGE_SIZE = 16 * KIB;
const FIRST_RANGE_SIZE = 512 * KIB;
const MAX_RANGE_SIZE = 2 * MIB;
/** The size of the output buffer for a range. Only the pages that are written to take up memory. */
const BUFFER_SIZE = 8 * MIB;
const MAX_RANGES_PER_THREAD = 3;

/** Has worker threads decompress the next ranges. While the calling thread would have to wait, it decodes ranges too. */
export class ThreadedReadAhead implements ReadAhead {
  readonly #source: LocalSource;
  readonly #compression: ArchiveCompression;
  readonly #end: number;
  readonly #threadCount: number | undefined;
  #threads: DecompressThread[] = [];
  /** The calling thread's own decoder. It is `undefined` until the threads have been started. */
  #local: { readonly decoder: RangeDecoder; readonly decompressor: Decompressor } | undefined;
  /** The scheduled ranges, in file order. */
  readonly #ranges: ScheduledRange[] = [];
  readonly #freeBuffers: ArrayBuffer[] = [];
  /** The buffer of the last batch, which the feed uses until it calls `take` again. */
  #bufferInUse: ArrayBuffer | undefined;
  /** The offset from which `take` may have a new batch. */
  #nextBatchOffset: number | undefined;
  /** The offset at which the next range to be scheduled starts. */
  #scheduledUpTo = 0;
  #rangeSize = FIRST_RANGE_SIZE;

  constructor(
    source: LocalSource,
    compression: ArchiveCompression,
    end: number,
    threadCount: number | undefined,
  ) {
    this.#source = source;
    this.#compression = compression;
    this.#end = end;
    this.#threadCount = threadCount;
  }

  mayHave(offset: number): boolean {
    this.#nextBatchOffset ??=
      this.#end - offset < MIN_SIZE_FOR_THREADS ? Infinity : offset + START_THREADS_AFTER;
    return offset >= this.#nextBatchOffset && offset < this.#end;
  }

  async take(offset: number): Promise<MemberBatch | undefined> {
    if (!this.#local) await this.#start();
    if (this.#threads.length === 0) {
      this.#nextBatchOffset = Infinity;
      return undefined;
    }
    if (this.#bufferInUse) this.#freeBuffers.push(this.#bufferInUse);
    this.#bufferInUse = undefined;
    this.#scheduledUpTo = Math.max(this.#scheduledUpTo, offset);
    for (;;) {
      // The threads' replies arrive only when the event loop runs.
      await yieldToEventLoop();
      if (this.#ranges.length === 0) this.#decodeLocally();
      this.#assignRanges();
      const { end, result, wait } = this.#ranges[0]!;
      if (result === "pending") {
        if (this.#canSchedule()) this.#decodeLocally();
        else await wait!();
        continue;
      }
      this.#ranges.shift();
      if (offset >= end) {
        // The feed has already passed this range, in the course of one large member.
        if (result !== "failed") this.#freeBuffers.push(result.buffer);
        continue;
      }
      this.#nextBatchOffset = end;
      if (result === "failed") return undefined;
      this.#bufferInUse = result.buffer;
      return this.#batchFrom(offset, result);
    }
  }

  async close(): Promise<void> {
    this.#local?.decompressor.close();
    await Promise.all(this.#threads.map((thread) => thread.close()));
  }

  async #start(): Promise<void> {
    const { container, dictionary } = this.#compression;
    const setup: DecompressSetup = {
      job: "decompress",
      container,
      dictionary,
      ...this.#source.shared!,
      size: this.#end,
    };
    const workerCount = (this.#threadCount ?? defaultThreads()) - 1;
    this.#threads = Array.from({ length: workerCount }, () => new WorkerThread("codec-worker", setup));
    const decompressor = (await nodePlatform.decompressor(container.format, { dictionary, bulk: true }))!;
    const read = (offset: number, into: Uint8Array): number =>
      this.#source.read(offset, into.subarray(0, Math.max(0, this.#end - offset)));
    this.#local = { decompressor, decoder: new RangeDecoder({ read }, container, decompressor) };
  }

  #canSchedule(): boolean {
    const maxRanges = MAX_RANGES_PER_THREAD * (this.#threads.length + 1);
    return this.#scheduledUpTo < this.#end && this.#ranges.length < maxRanges;
  }

  #scheduleRange(): ScheduledRange {
    const start = this.#scheduledUpTo;
    const range: ScheduledRange = {
      start,
      end: Math.min(start + this.#rangeSize, this.#end),
      result: "pending",
    };
    this.#scheduledUpTo = range.end;
    this.#ranges.push(range);
    return range;
  }

  #takeBuffer(): ArrayBuffer {
    return this.#freeBuffers.pop() ?? new ArrayBuffer(BUFFER_SIZE);
  }

  /** Fills the threads' queues evenly: every thread gets its first range before any gets a second. */
  #assignRanges(): void {
    for (let load = 1; load <= MAX_RANGES_PER_THREAD; load++) {
      for (const thread of this.#threads) {
        if (thread.ready && thread.load < load && this.#canSchedule()) this.#decodeIn(thread);
      }
    }
  }

  #decodeIn(thread: DecompressThread): void {
    const range = this.#scheduleRange();
    const buffer = this.#takeBuffer();
    const answered = thread.ask({ start: range.start, end: range.end, buffer }, [buffer]).then((reply) => {
      range.result = reply ?? "failed";
    });
    range.wait = () => thread.wait(answered);
  }

  #decodeLocally(): void {
    const range = this.#scheduleRange();
    const buffer = this.#takeBuffer();
    try {
      const members = this.#local!.decoder.decode(range.start, range.end, new Uint8Array(buffer));
      range.result = { buffer, members };
    } catch {
      // The feed will get the same error when it reaches this range, and it knows how to report it.
      range.result = "failed";
    }
  }

  /** The members from the one at `offset` on. If none starts there, the decoder guessed wrong and its result is dropped. */
  #batchFrom(offset: number, { members, buffer }: DecompressReply): MemberBatch | undefined {
    let firstIndex = -1;
    let skippedSize = 0;
    let contentSize = 0;
    for (let i = 0; i + 1 < members.length; i += 2) {
      if (members[i] === offset) {
        firstIndex = i;
        skippedSize = contentSize;
      }
      contentSize += members[i + 1]!;
    }
    if (firstIndex < 0) return undefined;
    this.#adaptRangeSize(members.at(-1)! - members[0]!, contentSize);
    const content = new Uint8Array(buffer, skippedSize, contentSize - skippedSize);
    return { content, members: members.subarray(firstIndex) };
  }

  /** Sizes the next ranges by the compression ratio of the last one. The size at most doubles each time. */
  #adaptRangeSize(storedSize: number, contentSize: number): void {
    const idealSize = (TARGET_CONTENT_SIZE * storedSize) / (contentSize + 1);
    this.#rangeSize = Math.ceil(
      Math.max(MIN_RANGE_SIZE, Math.min(idealSize, 2 * this.#rangeSize, MAX_RANGE_SIZE)),
    );
  }
}
