// The interface between a writer and its destination.

/** Where a writer's bytes go: a file, an S3 object or a stream. */
export interface Sink {
  readonly name: string;
  /** How many bytes it already holds, if an earlier run is being continued. */
  readonly start?: number;
  /** Writes bytes. When it returns or resolves, they have left this process. */
  write(bytes: Uint8Array): void | Promise<void>;
  /** Syncs what has been written to the disk, so that it survives a power cut. */
  sync?(): Promise<void>;
  /** Completes the output. */
  close(): Promise<void>;
  /** Leaves the output unfinished. Its first `keep` bytes are whole records. If `keep` is `undefined`, nothing is kept. */
  abort(keep: number | undefined, reason: unknown): Promise<void>;
}

/** What messages and `Written.file` call a destination that is a stream. */
export const STREAM_NAME = "<stream>";

/** A sink for a web stream. If `end` is false, closing or aborting only releases the stream. */
export function webSink(stream: WritableStream<Uint8Array>, end: boolean): Sink {
  const writer = stream.getWriter();
  return {
    name: STREAM_NAME,
    write: (bytes) => writer.write(bytes),
    close: async () => (end ? writer.close() : writer.releaseLock()),
    abort: async (_, reason) => (end ? writer.abort(reason) : writer.releaseLock()),
  };
}
