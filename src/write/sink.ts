/** Where a writer's bytes go: one file, or a stream. */
export interface Sink {
  readonly name: string;
  /** How many bytes it already holds. */
  readonly start?: number;
  /** Settles once the bytes are out of this process. */
  write(bytes: Uint8Array): void | Promise<void>;
  /** Makes what is written so far survive a power cut. */
  sync?(): Promise<void>;
  /** Completes the output. */
  close(): Promise<void>;
  /** Gives up. The first `keep` bytes are whole records; `undefined` keeps nothing. */
  abort(keep: number | undefined, reason: unknown): Promise<void>;
}

export function webSink(stream: WritableStream<Uint8Array>, name: string, end: boolean): Sink {
  const writer = stream.getWriter();
  return {
    name,
    write: (bytes) => writer.write(bytes),
    close: async () => (end ? writer.close() : writer.releaseLock()),
    abort: async (_, reason) => (end ? writer.abort(reason) : writer.releaseLock()),
  };
}
