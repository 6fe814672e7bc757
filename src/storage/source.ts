import { plainBytes } from "../message/bytes.js";
import { WarcError } from "../message/problem.js";

/** Stored bytes that can be read at any position without waiting: a file, or memory. */
export interface LocalSource {
  readonly kind: "local";
  readonly name: string;
  readonly size: number;
  /** Fills `into` as far as there are bytes, and returns how many there were. */
  read(position: number, into: Uint8Array): number;
  /** Whether reading has kept the event loop waiting long enough. */
  isDue(): boolean;
  /** A promise to await if the event loop is due a turn. */
  pause(): Promise<void> | undefined;
  /** How another thread can read the same bytes. */
  readonly shared?: { readonly descriptor: number; readonly start: number } | undefined;
  close(): void;
}

/** Stored bytes that arrive in order. A `remote` source can start anew anywhere; a `stream` is read once. */
export interface StreamSource {
  readonly kind: "remote" | "stream";
  readonly name: string;
  /** Of a remote source. It may take a request. */
  size?(): Promise<number>;
  /** The bytes from `start` up to `end`. A stream is asked once, from 0. */
  chunks(start: number, end: number): AsyncIterable<Uint8Array>;
  close(): void;
}

export type Source = (LocalSource | StreamSource) & {
  /** The file inside a WACZ that the name pointed to. */
  readonly entry?: string | undefined;
};

export function bytesSource(bytes: Uint8Array, name = "<bytes>"): LocalSource {
  return {
    kind: "local",
    name,
    size: bytes.length,
    read(position, into) {
      const piece = bytes.subarray(position, position + into.length);
      into.set(piece);
      return piece.length;
    },
    isDue: () => false,
    pause: () => undefined,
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

/** A stream's next chunk, and a way to stop it even while that is awaited. */
interface Pull {
  next(): Promise<{ done?: boolean | undefined; value?: unknown }>;
  stop(): unknown;
}

function pullOf(stream: ReadableStream<Uint8Array> | AsyncIterable<unknown>): Pull {
  if ("getReader" in stream) {
    const reader = stream.getReader();
    return { next: () => reader.read(), stop: () => reader.cancel() };
  }
  const chunks = stream[Symbol.asyncIterator]();
  return {
    next: () => chunks.next(),
    stop: () => (stream as { destroy?(): unknown }).destroy?.() ?? chunks.return?.(),
  };
}

function streamSource(
  stream: ReadableStream<Uint8Array> | AsyncIterable<unknown>,
  name: string,
  signal: AbortSignal | undefined,
): StreamSource {
  const pull = pullOf(stream);
  let interrupt: ((reason: unknown) => void) | undefined;
  const onAbort = (): void => interrupt?.(signal!.reason);
  signal?.addEventListener("abort", onAbort);
  return {
    kind: "stream",
    name,
    async *chunks() {
      for (;;) {
        signal?.throwIfAborted();
        const { done, value } = await new Promise<Awaited<ReturnType<Pull["next"]>>>((resolve, reject) => {
          interrupt = reject;
          pull.next().then(resolve, reject);
        });
        if (done) return;
        if (!(value instanceof Uint8Array))
          throw new TypeError("the stream gives text or objects, not bytes");
        yield plainBytes(value);
      }
    },
    close() {
      signal?.removeEventListener("abort", onAbort);
      Promise.resolve(pull.stop()).catch(() => undefined);
    },
  };
}

/** Not every browser can iterate a web stream. */
export async function* webChunks(stream: ReadableStream<Uint8Array>): AsyncIterable<Uint8Array> {
  const reader = stream.getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    await reader.cancel().catch(() => undefined);
  }
}

/** Archive data that the program already holds. */
export type Data =
  Uint8Array | ArrayBuffer | Blob | Response | ReadableStream<Uint8Array> | AsyncIterable<Uint8Array>;

export function dataSource(
  data: Data,
  { name, signal }: { readonly name?: string | undefined; readonly signal?: AbortSignal | undefined },
): Source {
  if (data instanceof Uint8Array) return bytesSource(plainBytes(data), name);
  if (data instanceof ArrayBuffer) return bytesSource(new Uint8Array(data), name);
  if (typeof data === "object" && data !== null) {
    const own = (data as { name?: string }).name;
    if ("getReader" in data || Symbol.asyncIterator in data)
      return streamSource(data, name ?? own ?? "<stream>", signal);
    if ("stream" in data) return blobSource(data, name ?? own ?? "<blob>");
    if ("bodyUsed" in data) {
      const file = name ?? (data.url.split("?")[0] || "<response>");
      if (data.ok) return streamSource(data.body ?? new Blob([]).stream(), file, signal);
      throw new WarcError({
        code: "unreadable",
        file,
        offset: 0,
        detail: `cannot read: the server answered ${data.status}`,
      });
    }
  }
  throw new TypeError("the source must be a path, a URL, bytes, a Blob, a Response or a stream");
}

/** The bytes of a source from `start` up to `end`, in chunks that the caller may keep. */
export async function* sourceChunks(source: Source, start: number, end: number): AsyncIterable<Uint8Array> {
  if (source.kind !== "local") {
    yield* source.chunks(start, end);
    return;
  }
  for (let at = start, stop = Math.min(end, source.size); at < stop;) {
    const chunk = new Uint8Array(Math.min(stop - at, 1 << 20));
    const count = source.read(at, chunk);
    if (count === 0) return;
    at += count;
    yield chunk.subarray(0, count);
    await source.pause();
  }
}
