// Collects a streamed body in memory or in a temporary file, because a header has to state the block's length and digest.
import { type Block, memoryBlock } from "../message/block.js";
import { concat, MIB, plainBytes, utf8 } from "../message/bytes.js";
import { ArgumentError, WarcsmithError } from "../message/error.js";
import { webChunks } from "../storage/source.js";
import type { BodyInit } from "./new-record.js";

/** Temporary space outside memory. */
export interface ScratchSpace {
  readonly size: number;
  append(bytes: Uint8Array): void;
  read(position: number, into: Uint8Array): number;
  close(): void;
}

/** A block whose owner must call `free` when it is no longer needed, to remove its temporary file. */
export interface OwnedBlock extends Block {
  readonly free?: (() => void) | undefined;
}

/** The methods with which a Node stream or a web stream is stopped. */
interface StoppableStream {
  on?(event: string, listener: () => void): unknown;
  destroy?(): void;
  cancel?(): Promise<void>;
}

/** A streamed body that is larger than this goes to a temporary file. */
const MAX_IN_MEMORY = 4 * MIB;
const READ_SIZE = MIB;
const HIGH_SURROGATE = /[\ud800-\udbff]/;

/** A body's bytes, or `undefined` if it has to be streamed. */
export function bodyBytes(body: BodyInit | undefined): Uint8Array | undefined {
  if (body === undefined || typeof body === "string") return utf8(body ?? "");
  if (body instanceof Uint8Array) return plainBytes(body);
  return body instanceof ArrayBuffer ? new Uint8Array(body) : undefined;
}

/** The chunks of a body that is a `Blob` or a stream. */
export function bodyChunks(body: unknown): AsyncIterable<Uint8Array | string> {
  if (typeof body === "object" && body !== null) {
    if (body instanceof Blob) return webChunks(body.stream());
    if ("getReader" in body) return webChunks(body as ReadableStream<Uint8Array>);
    if (Symbol.asyncIterator in body) return body as AsyncIterable<Uint8Array>;
  }
  throw new ArgumentError("a body must be bytes, text, a Blob or a stream");
}

/** Stops the stream of a refused record. A later error in that stream is ignored, so that it cannot end the process. */
export function discardBody(body: unknown): void {
  const stream = body as StoppableStream | undefined;
  stream?.on?.("error", () => undefined);
  stream?.destroy?.();
  stream?.cancel?.().catch(() => undefined);
}

/** Encodes the strings of a stream as UTF-8. A surrogate pair that is split between two strings is rejoined first. */
async function* asBytes(chunks: AsyncIterable<Uint8Array | string>): AsyncIterable<Uint8Array> {
  let firstHalf = "";
  for await (const chunk of chunks) {
    if (typeof chunk === "string") {
      const text = firstHalf + chunk;
      firstHalf = HIGH_SURROGATE.test(text.slice(-1)) ? text.slice(-1) : "";
      yield utf8(text.slice(0, text.length - firstHalf.length));
      continue;
    }
    if (!(chunk instanceof Uint8Array)) throw new ArgumentError("a body's stream must give bytes or text");
    if (firstHalf) yield utf8(firstHalf);
    firstHalf = "";
    yield plainBytes(chunk);
  }
  if (firstHalf) yield utf8(firstHalf);
}

/** Collects `prefix` and a stream into one block. Without `createScratch`, the block stays in memory whatever its size. */
export async function spool(
  prefix: Uint8Array,
  chunks: AsyncIterable<Uint8Array | string>,
  createScratch: (() => ScratchSpace) | undefined,
): Promise<OwnedBlock> {
  const inMemory = [prefix];
  let size = prefix.length;
  let file: ScratchSpace | undefined;
  try {
    for await (const bytes of asBytes(chunks)) {
      size += bytes.length;
      if (!file && createScratch && size > MAX_IN_MEMORY) {
        file = createScratch();
        for (const earlier of inMemory.splice(0)) file.append(earlier);
      }
      if (file) file.append(bytes);
      // The bytes are copied because the stream may reuse its buffer.
      else inMemory.push(bytes.slice());
    }
  } catch (error) {
    file?.close();
    throw error;
  }
  return file ? { ...scratchBlock(file, 0, size), free: () => file.close() } : memoryBlock(concat(inMemory));
}

/** A block that reads part of a temporary file. */
export function scratchBlock(file: ScratchSpace, start: number, size: number): Block {
  const read = (from: number, length: number): Uint8Array => {
    const bytes = new Uint8Array(Math.min(length, size - from));
    const count = file.read(start + from, bytes);
    if (count < bytes.length) throw new WarcsmithError("io-failed", "a temporary file became shorter");
    return bytes;
  };
  return {
    size,
    peek: (length) => read(0, length),
    async *chunks(from) {
      for (let position = from; position < size; position += READ_SIZE) yield read(position, READ_SIZE);
    },
    hold: (work) => work,
  };
}
