// Lets API calls use the server's worker threads.
import { departureSignal } from "../../replay/client.js";
import { HttpError } from "../../replay/http.js";
import type { ThreadPool } from "../../threads/pool.js";
import type { RequestContext } from "../context.js";

const MAX_WAITING = 200;

/**
 * Does some work when a thread is free. Calls wait here and not in a thread's own queue, so that one whose client has
 * gone can be dropped, and so that a waiting call has not yet read its input into memory.
 */
export function withThreads<T>(
  { server, exchange }: RequestContext,
  work: (threads: ThreadPool) => Promise<T>,
): Promise<T> {
  if (server.threadSlots.waiting >= MAX_WAITING)
    throw new HttpError(503, "too many calls are waiting for a thread; try again soon");
  return server.threadSlots.run(() => work(server.threads), departureSignal(exchange));
}
