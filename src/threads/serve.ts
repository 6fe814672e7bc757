import type * as Threads from "node:worker_threads";
import { BUSY_SERVERS_KEY, onServerBusy, useBusyServersMemory } from "../runtime/busy-servers.js";
import { require } from "../runtime/require.js";

/**
 * The worker's side of `WorkerThread`. `start` gets the thread's setup, and returns the function that answers requests.
 * If a reply has a `buffer`, that is moved to the asking thread and not copied. A failure ends the thread.
 */
export async function serveRequests<Setup>(
  start: (setup: Setup) => Promise<(request: never) => object | Promise<object>>,
): Promise<void> {
  const { getEnvironmentData, parentPort, workerData } = require("node:worker_threads") as typeof Threads;
  useBusyServersMemory(getEnvironmentData(BUSY_SERVERS_KEY) as SharedArrayBuffer);
  onServerBusy((serverBusy) => parentPort!.postMessage({ serverBusy }));
  const answer = await start(workerData as Setup);
  let previous = Promise.resolve();
  parentPort!.on("message", (request: unknown) => {
    previous = previous.then(async () => {
      // In a worker this ends only the thread. Deno has no `parentPort.close`.
      if (request === null) process.exit();
      const reply = (await answer(request as never)) as { buffer?: ArrayBuffer };
      parentPort!.postMessage(reply, reply.buffer ? [reply.buffer] : []);
    });
  });
  parentPort!.postMessage("ready");
}
