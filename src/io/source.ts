import { plainBytes } from "../message/bytes.js";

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

function streamSource(chunks: AsyncIterable<unknown>, name: string): StreamSource {
  return {
    kind: "stream",
    name,
    async *chunks() {
      for await (const chunk of chunks) {
        if (!(chunk instanceof Uint8Array))
          throw new TypeError("the stream gives text or objects, not bytes");
        yield plainBytes(chunk);
      }
    },
    close: () => undefined,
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

export function dataSource(data: Data, name: string | undefined): Source {
  if (data instanceof Uint8Array) return bytesSource(plainBytes(data), name);
  if (data instanceof ArrayBuffer) return bytesSource(new Uint8Array(data), name);
  if (typeof data === "object" && data !== null) {
    if ("getReader" in data) return streamSource(webChunks(data), name ?? "<stream>");
    if (Symbol.asyncIterator in data)
      return streamSource(data, name ?? (data as { name?: string }).name ?? "<stream>");
    if ("slice" in data) return blobSource(data, name ?? (data as Partial<File>).name ?? "<blob>");
    if ("bodyUsed" in data)
      return streamSource(responseChunks(data), name ?? (data.url.split("?")[0] || "<response>"));
  }
  throw new TypeError("the source must be a path, a URL, bytes, a Blob, a Response or a stream");
}

async function* responseChunks(response: Response): AsyncIterable<Uint8Array> {
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  if (response.body) yield* webChunks(response.body);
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
