import { webChunks } from "../storage/source.js";
import { type Block, memoryBlock } from "../message/block.js";
import { concat, MIB, plainBytes, utf8 } from "../message/bytes.js";
import type { BodyInit } from "./new-record.js";

/** Temporary space outside memory. */
export interface Scratch {
  readonly size: number;
  append(bytes: Uint8Array): void;
  read(position: number, into: Uint8Array): number;
  close(): void;
}

/** A block that a writer owns, and frees when it is written. */
export interface OwnedBlock extends Block {
  readonly free?: () => void;
}

/** Beyond this, a streamed body goes to disk. */
const IN_MEMORY = 4 * MIB;

/** A body's bytes, if they are at hand. */
export function bytesOf(body: BodyInit | undefined): Uint8Array | undefined {
  if (body === undefined || typeof body === "string") return utf8(body ?? "");
  if (body instanceof Uint8Array) return plainBytes(body);
  return body instanceof ArrayBuffer ? new Uint8Array(body) : undefined;
}

export function chunksOf(body: unknown): AsyncIterable<Uint8Array | string> {
  if (typeof body === "object" && body !== null) {
    if (body instanceof Blob) return webChunks(body.stream());
    if ("getReader" in body) return webChunks(body as ReadableStream<Uint8Array>);
    if (Symbol.asyncIterator in body) return body as AsyncIterable<Uint8Array>;
  }
  throw new TypeError("a body must be bytes, text, a Blob or a stream");
}

/** Ends the stream of a record that is refused, and keeps its failure from ending the process. */
export function discardBody(body: unknown): void {
  const stream = body as
    | { on?(event: string, listener: () => void): unknown; destroy?(): void; cancel?(): Promise<void> }
    | undefined;
  stream?.on?.("error", () => undefined);
  stream?.destroy?.();
  stream?.cancel?.().catch(() => undefined);
}

/** A character may be split between two strings of a stream. */
async function* withWholeCharacters(
  chunks: AsyncIterable<Uint8Array | string>,
): AsyncIterable<Uint8Array | string> {
  let half = "";
  for await (const chunk of chunks) {
    const text = half + (typeof chunk === "string" ? chunk : "");
    half = typeof chunk === "string" && /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : "";
    if (text !== half) yield text.slice(0, text.length - half.length);
    if (typeof chunk !== "string") yield chunk;
  }
  if (half) yield half;
}

/** Gathers a stream, since a header has to state its length and digest. Without `scratch` it stays in memory. */
export async function spool(
  prefix: Uint8Array,
  chunks: AsyncIterable<Uint8Array | string>,
  scratch: (() => Scratch) | undefined,
): Promise<OwnedBlock> {
  const held = [prefix];
  let size = prefix.length;
  let file: Scratch | undefined;
  try {
    for await (const chunk of withWholeCharacters(chunks)) {
      if (typeof chunk !== "string" && !(chunk instanceof Uint8Array))
        throw new TypeError("a body's stream must give bytes or text");
      const bytes = bytesOf(chunk)!;
      size += bytes.length;
      if (!file && scratch && size > IN_MEMORY) {
        file = scratch();
        for (const earlier of held.splice(0)) file.append(earlier);
      }
      if (file) file.append(bytes);
      else held.push(bytes.slice()); // The stream may reuse its buffer.
    }
  } catch (error) {
    file?.close();
    throw error;
  }
  return file ? { ...scratchBlock(file, 0, size), free: () => file.close() } : memoryBlock(concat(held));
}

/** Part of a scratch file as a block. */
export function scratchBlock(file: Scratch, start: number, size: number): Block {
  const read = (from: number, length: number): Uint8Array => {
    const bytes = new Uint8Array(Math.min(length, size - from));
    if (file.read(start + from, bytes) < bytes.length) throw new Error("a temporary file became shorter");
    return bytes;
  };
  return {
    size,
    peek: (length) => read(0, length),
    async *chunks(from) {
      for (let at = from; at < size; at += MIB) yield read(at, MIB);
    },
    hold: (work) => work,
  };
}
