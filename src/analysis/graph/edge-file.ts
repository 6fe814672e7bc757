import { ScratchFile } from "../../storage/node/scratch-file.js";

/** An edge is three 32-bit numbers: its source, its target and its weight. */
export const NUMBERS_PER_EDGE = 3;
const CHUNK_LENGTH = 65_536 * NUMBERS_PER_EDGE;

/** Keeps a graph's edges in a temporary file, so that memory grows only with the number of nodes. */
export class EdgeFile {
  count = 0;
  readonly inDegrees: Uint32Array;
  readonly outDegrees: Uint32Array;
  readonly #file = new ScratchFile();
  readonly #buffer = new Uint32Array(CHUNK_LENGTH);
  #buffered = 0;

  constructor(nodeCount: number) {
    this.inDegrees = new Uint32Array(nodeCount);
    this.outDegrees = new Uint32Array(nodeCount);
  }

  add(source: number, target: number, weight: number): void {
    if (this.#buffered === CHUNK_LENGTH) this.#flush();
    this.#buffer[this.#buffered] = source;
    this.#buffer[this.#buffered + 1] = target;
    this.#buffer[this.#buffered + 2] = weight;
    this.#buffered += NUMBERS_PER_EDGE;
    this.outDegrees[source]!++;
    this.inDegrees[target]!++;
    this.count++;
  }

  /** Reads the edges as plain numbers, for loops that must be fast. Each chunk is overwritten by the next. */
  *chunks(): Iterable<Uint32Array> {
    this.#flush();
    const chunk = new Uint32Array(CHUNK_LENGTH);
    for (let offset = 0; offset < this.#file.size; offset += chunk.byteLength) {
      const size = this.#file.read(offset, new Uint8Array(chunk.buffer));
      yield chunk.subarray(0, size / chunk.BYTES_PER_ELEMENT);
    }
  }

  /** Reads the edges in the order in which they were added. */
  *[Symbol.iterator](): Iterator<{ source: number; target: number; weight: number }> {
    for (const chunk of this.chunks()) {
      for (let at = 0; at < chunk.length; at += NUMBERS_PER_EDGE)
        yield { source: chunk[at]!, target: chunk[at + 1]!, weight: chunk[at + 2]! };
    }
  }

  close(): void {
    this.#file.close();
  }

  #flush(): void {
    this.#file.append(
      new Uint8Array(this.#buffer.buffer, 0, this.#buffered * this.#buffer.BYTES_PER_ELEMENT),
    );
    this.#buffered = 0;
  }
}
