// An external merge sort for lines of text.
import { decodeByteString, KIB, MIB } from "../message/bytes.js";
import { WarcsmithError } from "../message/error.js";
import { ScratchFile } from "../storage/node/scratch-file.js";

/** The position of some sorted lines in the temporary file. */
interface SortedRun {
  readonly start: number;
  readonly end: number;
}

/** How many runs are merged at once. Each takes one read buffer. */
const FAN_IN = 256;
const READ_SIZE = 16 * KIB;
const WRITE_SIZE = 64 * KIB;
const LINES_PER_BATCH = 500;
const LINE_FEED = 0x0a;
/** One UTF-16 code unit of a string takes at most this many bytes in UTF-8. */
const MAX_BYTES_PER_UNIT = 3;

/** Sorts any number of lines by their UTF-8 bytes, as `LC_ALL=C sort` does, in a fixed amount of memory. */
export class LineSorter {
  /** The lines that are not yet in a run, in UTF-8. */
  #buffer: Buffer;
  #bufferedBytes = 0;
  #isAllAscii = true;
  #file: ScratchFile | undefined;
  readonly #runs: SortedRun[] = [];

  /** `runSize` is how many bytes of lines are sorted in memory at a time. */
  constructor(runSize: number = 4 * MIB) {
    this.#buffer = Buffer.allocUnsafeSlow(runSize);
  }

  /** Adds a line, which must not contain a line feed. */
  add(line: string): void {
    const maxSize = MAX_BYTES_PER_UNIT * line.length + 1;
    if (this.#bufferedBytes + maxSize > this.#buffer.length) {
      if (this.#bufferedBytes > 0) this.#writeRun(this.#sortBuffer());
      if (maxSize > this.#buffer.length) this.#buffer = Buffer.allocUnsafeSlow(maxSize);
    }
    const size = this.#buffer.write(line, this.#bufferedBytes);
    if (size !== line.length) this.#isAllAscii = false;
    this.#buffer[this.#bufferedBytes + size] = LINE_FEED;
    this.#bufferedBytes += size + 1;
  }

  /** Yields all the lines in order. */
  *sorted(): Iterable<string> {
    const bufferedLines = this.#sortBuffer();
    while (this.#runs.length > FAN_IN) {
      const oldestRuns = this.#runs.splice(0, FAN_IN);
      this.#writeRun(merge(oldestRuns.map((run) => this.#readRun(run))));
    }
    const sequences = [bufferedLines.values(), ...this.#runs.map((run) => this.#readRun(run))];
    for (const line of merge(sequences)) yield this.#isAllAscii ? line : decodeByteString(line);
  }

  /** Yields all the lines in order, in batches. */
  *batches(): Iterable<string[]> {
    const batch: string[] = [];
    for (const line of this.sorted()) {
      batch.push(line);
      if (batch.length === LINES_PER_BATCH) yield batch.splice(0);
    }
    if (batch.length > 0) yield batch;
  }

  /** Removes the temporary file. */
  close(): void {
    this.#file?.close();
    this.#file = undefined;
  }

  /** Empties the buffer and returns its lines sorted. They have one character for each byte, so they sort by bytes. */
  #sortBuffer(): string[] {
    if (this.#bufferedBytes === 0) return [];
    const lines = this.#buffer.toString("latin1", 0, this.#bufferedBytes - 1).split("\n");
    this.#bufferedBytes = 0;
    return lines.sort();
  }

  #writeRun(lines: Iterable<string>): void {
    this.#file ??= new ScratchFile();
    const file = this.#file;
    const start = file.size;
    let text = "";
    for (const line of lines) {
      text += `${line}\n`;
      if (text.length < WRITE_SIZE) continue;
      file.append(Buffer.from(text, "latin1"));
      text = "";
    }
    file.append(Buffer.from(text, "latin1"));
    this.#runs.push({ start, end: file.size });
  }

  *#readRun({ start, end }: SortedRun): Iterator<string> {
    const buffer = Buffer.allocUnsafeSlow(READ_SIZE);
    let unfinishedLine = "";
    let position = start;
    while (position < end) {
      const size = this.#file!.read(position, buffer.subarray(0, end - position));
      if (size === 0) throw new WarcsmithError("io-failed", "the temporary file of a sort became shorter");
      position += size;
      const lines = buffer.toString("latin1", 0, size).split("\n");
      lines[0] = unfinishedLine + lines[0];
      unfinishedLine = lines.pop()!;
      yield* lines;
    }
  }
}

/** Merges sorted sequences, as a balanced tree of two-way merges. */
function* merge(sequences: readonly Iterator<string>[]): Generator<string> {
  const middle = Math.floor(sequences.length / 2);
  const leftLines = asOneSequence(sequences.slice(0, middle));
  const rightLines = asOneSequence(sequences.slice(middle));
  let left = leftLines.next();
  let right = rightLines.next();
  while (!left.done || !right.done) {
    if (right.done || (!left.done && left.value <= right.value)) {
      yield left.value as string;
      left = leftLines.next();
    } else {
      yield right.value;
      right = rightLines.next();
    }
  }
}

function asOneSequence(sequences: readonly Iterator<string>[]): Iterator<string> {
  if (sequences.length > 1) return merge(sequences);
  return sequences[0] ?? [].values();
}
