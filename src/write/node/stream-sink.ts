import type { Writable } from "node:stream";
import { type Sink, STREAM_NAME } from "../sink.js";
import { WarcsmithError } from "../../message/error.js";

type StreamCallback = (error?: Error | null) => void;

/** A sink for a Node stream. If `end` is false, closing or aborting leaves the stream open. */
export function nodeStreamSink(stream: Writable, end: boolean): Sink {
  // Each error reaches a callback below. Without a listener, the same error would also end the process.
  const ignoreError = (): void => undefined;
  stream.on("error", ignoreError);

  const promisify = (start: (callback: StreamCallback) => void): Promise<void> =>
    new Promise((resolve, reject) => {
      // An HTTP response whose client has gone may never call back.
      const onClose = (): void =>
        reject(stream.errored ?? new WarcsmithError("closed", "the stream was closed early"));
      stream.once("close", onClose);
      start((error) => {
        stream.off("close", onClose);
        if (error) reject(stream.errored ?? error);
        else resolve();
      });
    });

  return {
    name: STREAM_NAME,
    write: (bytes) => promisify((callback) => stream.write(bytes, callback)),
    async close() {
      if (end) await promisify((callback) => stream.end(callback));
      else stream.off("error", ignoreError);
    },
    async abort(_, reason) {
      if (end) stream.destroy(reason as Error);
    },
  };
}
