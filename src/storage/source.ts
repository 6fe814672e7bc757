// The interfaces through which stored bytes are read, and the sources for data that a program already holds.
import { MIB, plainBytes } from "../message/bytes.js";
import { ArgumentError } from "../message/error.js";
import { WarcError } from "../message/problem.js";

/** Stored bytes that can be read synchronously at any position: a file, or memory. */
export interface LocalSource {
  readonly kind: "local";
  readonly name: string;
  readonly size: number;
  /** Fills `into` from a position, as far as there are bytes, and returns how many it read. */
  read(position: number, into: Uint8Array): number;
  /** Whether synchronous reading has blocked the event loop for long enough that it should get a turn. */
  shouldYield(): boolean;
  /** If the event loop should get a turn, returns a promise that gives it one. */
  yieldIfDue(): Promise<void> | undefined;
  /** The file descriptor and start position with which another thread can read the same bytes. */
  readonly shared?: { readonly descriptor: number; readonly start: number } | undefined;
  close(): void;
}

/** Stored bytes that arrive in order. A `remote` source can start again at any position; a `stream` is read once. */
export interface StreamSource {
  readonly kind: "remote" | "stream";
  readonly name: string;
  /** Returns the size of a remote source. That may take a request. */
  size?(): Promise<number>;
  /** Yields the bytes from `start` up to `end`. For a stream, this may be called only once, with a `start` of 0. */
  chunks(start: number, end: number): AsyncIterable<Uint8Array>;
  close(): void;
}

/** An open input of any kind. */
export type Source = (LocalSource | StreamSource) & {
  /** The path of one file inside a WACZ, if the input was named as `FILE.wacz#PATH`. */
  readonly entry?: string | undefined;
};

/** Archive data that a program already holds, as opposed to a path or a URL. */
export type ArchiveData =
  Uint8Array | ArrayBuffer | Blob | Response | ReadableStream<Uint8Array> | AsyncIterable<Uint8Array>;

/** Makes the source for any kind of data that a program holds. */
export function dataSource(
  data: ArchiveData,
  { name, signal }: { readonly name?: string | undefined; readonly signal?: AbortSignal | undefined },
): Source {
  if (data instanceof Uint8Array) return bytesSource(plainBytes(data), name);
  if (data instanceof ArrayBuffer) return bytesSource(new Uint8Array(data), name);
  // The other kinds are recognized by their members, because they may come from another realm or library.
  if (typeof data === "object" && data !== null) {
    const knownName = name ?? (data as { name?: string }).name;
    if ("getReader" in data || Symbol.asyncIterator in data) {
      return streamSource(data, knownName ?? "<stream>", signal);
    }
    if ("stream" in data) return blobSource(data, knownName ?? "<blob>");
    if ("bodyUsed" in data) return responseSource(data, name, signal);
  }
  throw new ArgumentError("the source must be a path, a URL, bytes, a Blob, a Response or a stream");
}

/** Makes the source for bytes in memory. */
export function bytesSource(bytes: Uint8Array, name = "<bytes>"): LocalSource {
  return {
    kind: "local",
    name,
    size: bytes.length,
    read(position, into) {
      const available = bytes.subarray(position, position + into.length);
      into.set(available);
      return available.length;
    },
    shouldYield: () => false,
    yieldIfDue: () => undefined,
    close: () => undefined,
  };
}

function blobSource(blob: Blob, name: string): StreamSource {
  return {
    kind: "remote",
    name,
    size: () => Promise.resolve(blob.size),
    chunks: (start, end) => webChunks(blob.slice(start, Math.min(end, blob.size)).stream()),
    close: () => undefined,
  };
}

function responseSource(
  response: Response,
  name: string | undefined,
  signal: AbortSignal | undefined,
): StreamSource {
  // The query is left out of the name, because it may hold a signature.
  const file = name ?? (response.url.split("?")[0] || "<response>");
  if (!response.ok) {
    const detail = `cannot read: the server answered ${response.status}`;
    throw new WarcError({ code: "unreadable", file, offset: 0, detail });
  }
  return streamSource(response.body ?? new Blob([]).stream(), file, signal);
}

interface StreamResult {
  readonly done?: boolean | undefined;
  readonly value?: unknown;
}

/** Reads a web stream, a Node stream or any async iterable. */
interface StreamReader {
  next(): Promise<StreamResult>;
  /** Stops the stream, even while a call of `next` is pending. */
  stop(): unknown;
}

function readerOf(stream: ReadableStream<Uint8Array> | AsyncIterable<unknown>): StreamReader {
  if ("getReader" in stream) {
    const reader = stream.getReader();
    return { next: () => reader.read(), stop: () => reader.cancel() };
  }
  const chunks = stream[Symbol.asyncIterator]();
  return {
    next: () => chunks.next(),
    // An iterator's `return` waits for a pending `next`, so a Node stream is destroyed instead.
    stop: () => (stream as { destroy?(): unknown }).destroy?.() ?? chunks.return?.(),
  };
}

function streamSource(
  stream: ReadableStream<Uint8Array> | AsyncIterable<unknown>,
  name: string,
  signal: AbortSignal | undefined,
): StreamSource {
  const reader = readerOf(stream);
  let rejectPendingRead: ((reason: unknown) => void) | undefined;
  const onAbort = (): void => rejectPendingRead?.(signal!.reason);
  signal?.addEventListener("abort", onAbort);

  const nextUnlessAborted = (): Promise<StreamResult> =>
    new Promise((resolve, reject) => {
      rejectPendingRead = reject;
      reader.next().then(resolve, reject);
    });

  return {
    kind: "stream",
    name,
    async *chunks() {
      for (;;) {
        signal?.throwIfAborted();
        const { done, value } = await nextUnlessAborted();
        if (done) return;
        if (!(value instanceof Uint8Array))
          throw new ArgumentError("the stream gives text or objects, not bytes");
        yield plainBytes(value);
      }
    },
    close() {
      signal?.removeEventListener("abort", onAbort);
      Promise.resolve(reader.stop()).catch(() => undefined);
    },
  };
}

/** Iterates over a web stream, which not every browser can do by itself. */
export async function* webChunks(stream: ReadableStream<Uint8Array>): AsyncIterable<Uint8Array> {
  const reader = stream.getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    await reader.cancel().catch(() => undefined);
  }
}

const LOCAL_CHUNK_SIZE = MIB;

/** Yields the bytes of any source from `start` up to `end`, in chunks that the caller may keep. */
export async function* sourceChunks(source: Source, start: number, end: number): AsyncIterable<Uint8Array> {
  if (source.kind !== "local") {
    yield* source.chunks(start, end);
    return;
  }
  const stop = Math.min(end, source.size);
  for (let position = start; position < stop;) {
    const chunk = new Uint8Array(Math.min(stop - position, LOCAL_CHUNK_SIZE));
    const count = source.read(position, chunk);
    if (count === 0) return;
    position += count;
    yield chunk.subarray(0, count);
    await source.yieldIfDue();
  }
}
