import { ScratchFile } from "../../storage/node/scratch-file.js";

const CHUNK = 3 * 65_536;

/** Edges on disk, as source, target and weight, so that memory grows only with the nodes. */
export class EdgeFile {
  count = 0;
  readonly inDegrees: Uint32Array;
  readonly outDegrees: Uint32Array;
  readonly #file = new ScratchFile();
  readonly #pending = new Uint32Array(CHUNK);
  #used = 0;

  constructor(nodes: number) {
    [this.inDegrees, this.outDegrees] = [new Uint32Array(nodes), new Uint32Array(nodes)];
  }

  add(source: number, target: number, weight: number): void {
    if (this.#used === CHUNK) this.#flush();
    this.#pending[this.#used++] = source;
    this.#pending[this.#used++] = target;
    this.#pending[this.#used++] = weight;
    this.outDegrees[source]!++;
    this.inDegrees[target]!++;
    this.count++;
  }

  /** Three numbers for each edge. A chunk is valid until the next is asked for. */
  *chunks(): Iterable<Uint32Array> {
    this.#flush();
    const chunk = new Uint32Array(CHUNK);
    for (let at = 0; at < this.#file.size; at += chunk.byteLength)
      yield chunk.subarray(0, this.#file.read(at, new Uint8Array(chunk.buffer)) / 4);
  }

  close(): void {
    this.#file.close();
  }

  #flush(): void {
    this.#file.append(new Uint8Array(this.#pending.buffer, 0, 4 * this.#used));
    this.#used = 0;
  }
}
