import { parentPort, workerData } from "node:worker_threads";
import { RangeDecoder } from "../range.js";
import { descriptorSource } from "./file-source.js";
import { nodePlatform } from "./platform.js";
import type { InflateSetup, RangeReply, RangeRequest } from "./read-ahead.js";

/** Answers one request. The reply's buffer is moved to the other thread, not copied. */
type Job<Request> = (request: Request) => { readonly buffer: ArrayBuffer };

async function inflateJob(setup: InflateSetup): Promise<Job<RangeRequest>> {
  const { container, dictionary, descriptor, start, size } = setup;
  const decompressor = await nodePlatform.decompressor(container.format, { dictionary, bulk: true });
  const decoder = new RangeDecoder(
    descriptorSource(descriptor, start, size, "", () => undefined),
    container,
    decompressor!,
  );
  return ({ start: from, end, buffer }): RangeReply => ({
    buffer,
    members: decoder.decode(from, end, new Uint8Array(buffer)),
  });
}

const port = parentPort!;
void inflateJob(workerData as InflateSetup).then((job) => {
  port.on("message", (request: RangeRequest | null) => {
    if (request === null) return port.close();
    const reply = job(request);
    port.postMessage(reply, [reply.buffer]);
  });
  port.postMessage("ready");
});
