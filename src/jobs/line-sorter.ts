import { ScratchFile } from "../storage/node/scratch-file.js";
import { decodeByteString, KIB, MIB } from "../message/bytes.js";

interface Run {
  readonly start: number;
  readonly end: number;
}

/** How many runs are merged at once. Each takes one read buffer. */
const FAN_IN = 256;
const READ_SIZE = 16 * KIB;

/** Sorts any number of lines by their UTF-8 bytes, as `LC_ALL=C sort` does, in a fixed amount of memory. */
export class LineSorter {
  #buffer: Buffer;
  #used = 0;
  #ascii = true;
  #file: ScratchFile | undefined;
  readonly #runs: Run[] = [];

  constructor(runSize: number = 4 * MIB) {
    this.#buffer = Buffer.allocUnsafeSlow(runSize);
  }

  /** The line must not contain a line feed. */
  add(line: string): void {
    const most = 3 * line.length + 1;
    if (this.#used + most > this.#buffer.length) {
      if (this.#used > 0) this.#spill(this.#takeSorted());
      if (most > this.#buffer.length) this.#buffer = Buffer.allocUnsafeSlow(most);
    }
    const size = this.#buffer.write(line, this.#used);
    this.#ascii &&= size === line.length;
    this.#used += size;
    this.#buffer[this.#used++] = 0x0a;
  }

  *sorted(): Iterable<string> {
    const last = this.#takeSorted();
    while (this.#runs.length > FAN_IN)
      this.#spill(merge(this.#runs.splice(0, FAN_IN).map((run) => this.#read(run))));
    for (const line of merge([last.values(), ...this.#runs.map((run) => this.#read(run))]))
      yield this.#ascii ? line : decodeByteString(line);
  }

  /** The same, many at a time. */
  *batches(): Iterable<string[]> {
    const batch: string[] = [];
    for (const line of this.sorted()) if (batch.push(line) === 500) yield batch.splice(0);
    if (batch.length > 0) yield batch;
  }

  close(): void {
    this.#file?.close();
    this.#file = undefined;
  }

  /** Lines are byte strings from here on, and those compare in byte order. */
  #takeSorted(): string[] {
    const lines = this.#used === 0 ? [] : this.#buffer.toString("latin1", 0, this.#used - 1).split("\n");
    this.#used = 0;
    return lines.sort();
  }

  #spill(lines: Iterable<string>): void {
    const file = (this.#file ??= new ScratchFile());
    const start = file.size;
    let text = "";
    for (const line of lines) {
      if ((text += `${line}\n`).length < 64 * KIB) continue;
      file.append(Buffer.from(text, "latin1"));
      text = "";
    }
    file.append(Buffer.from(text, "latin1"));
    this.#runs.push({ start, end: file.size });
  }

  *#read({ start, end }: Run): Iterator<string> {
    const buffer = Buffer.allocUnsafeSlow(READ_SIZE);
    let partial = "";
    for (let at = start; at < end;) {
      const count = this.#file!.read(at, buffer.subarray(0, end - at));
      if (count === 0) throw new Error("the temporary file of a sort became shorter");
      at += count;
      const lines = buffer.toString("latin1", 0, count).split("\n");
      lines[0] = partial + lines[0];
      partial = lines.pop()!;
      yield* lines;
    }
  }
}

/** Merges sorted sequences, as a balanced tree of two-way merges. */
function* merge(sequences: readonly Iterator<string>[]): Generator<string> {
  const side = (part: readonly Iterator<string>[]): Iterator<string> =>
    part.length === 1 ? part[0]! : merge(part);
  const half = sequences.length >> 1;
  const left = half === 0 ? [].values() : side(sequences.slice(0, half));
  const right = side(sequences.slice(half));
  for (let a = left.next(), b = right.next(); !a.done || !b.done;) {
    if (b.done || (!a.done && a.value <= b.value)) {
      yield a.value as string;
      a = left.next();
    } else {
      yield b.value;
      b = right.next();
    }
  }
}
