// Keeps trying a server that says it is busy, as Common Crawl asks: for minutes, and at most once a second.
import { retryAfterMs } from "../http/retry-after.js";
import { announceServerBusy, busyServerCells } from "../runtime/busy-servers.js";
import { FinalFailure, type HttpReply } from "./http-source.js";

const TRY_INTERVAL_MS = 1000;
const PATIENCE_MINUTES = 15;
const PATIENCE_MS = PATIENCE_MINUTES * 60_000;
/** The longest time for which one `Retry-After` keeps all requests from a server. */
const MAX_POSTPONEMENT_MS = 60 * 60_000;

/** The cell that holds the earliest time of the next try. */
const NEXT_TRY_CELL = 0;
/** The cell that holds 1 from a refusal until a later try gets another answer. Meanwhile, first tries wait too. */
const IS_BUSY_CELL = 1;

/** Waits for some time, or until a signal is aborted. */
export async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  await new Promise<void>((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, ms);
    signal?.addEventListener("abort", wake);
  });
  signal?.throwIfAborted();
}

/** Whether a response asks the client to come back later. */
export function isBusyReply(reply: HttpReply): boolean {
  const { status } = reply;
  return status === 503 || status === 429 || (status >= 500 && reply.header("retry-after") !== undefined);
}

/**
 * Calls `send` until the server gives an answer other than "busy", and returns that. If the server stays busy for too
 * long, its last refusal is returned. All the requests to one origin, from any thread, take turns.
 */
export async function sendPaced<Reply extends HttpReply>(
  origin: string,
  send: () => Promise<Reply>,
  signal: AbortSignal | undefined,
): Promise<Reply> {
  const cells = busyServerCells(origin);
  let deadline: number | undefined;
  for (;;) {
    const takesTurn = deadline !== undefined || Atomics.load(cells, IS_BUSY_CELL) === 1n;
    if (takesTurn) {
      deadline ??= Date.now() + PATIENCE_MS;
      await waitForTurn(cells, deadline, signal);
    }
    const reply = await send();
    if (!isBusyReply(reply)) {
      // A request that was sent before the refusal says nothing about the server now.
      if (takesTurn) Atomics.store(cells, IS_BUSY_CELL, 0n);
      return reply;
    }
    const delayMs = Math.max(TRY_INTERVAL_MS, retryAfterMs(reply.header("retry-after")));
    postponeTries(cells, Date.now() + Math.min(delayMs, MAX_POSTPONEMENT_MS));
    deadline ??= Date.now() + PATIENCE_MS;
    const remainingMs = deadline - Date.now();
    if (delayMs > remainingMs) return reply;
    reply.cancel();
    announceServerBusy({ origin, status: reply.status, delayMs, remainingMs });
  }
}

/** Like `sendPaced`, but throws if the server stays busy. */
export async function getPaced(
  url: URL,
  get: (url: URL) => Promise<HttpReply>,
  signal: AbortSignal | undefined,
): Promise<HttpReply> {
  const reply = await sendPaced(url.origin, () => get(url), signal);
  if (!isBusyReply(reply)) return reply;
  reply.cancel();
  throw new FinalFailure("network-failed", `the server answered ${reply.status}; ${whyGivenUp(reply)}`);
}

/** Explains a refusal that `sendPaced` returned. */
export function whyGivenUp(reply: HttpReply): string {
  const askedMs = retryAfterMs(reply.header("retry-after"));
  if (askedMs < PATIENCE_MS) return `it stayed busy for ${PATIENCE_MINUTES} minutes`;
  return `it asks for a wait of ${Math.ceil(askedMs / 60_000)} minutes`;
}

async function waitForTurn(
  cells: BigInt64Array,
  deadline: number,
  signal: AbortSignal | undefined,
): Promise<void> {
  for (;;) {
    const nextTry = Atomics.load(cells, NEXT_TRY_CELL);
    const now = Date.now();
    if (nextTry > deadline) {
      throw new FinalFailure(
        "network-failed",
        `the server is busy for more than ${PATIENCE_MINUTES} minutes`,
      );
    }
    if (now < nextTry) {
      await sleep(Number(nextTry) - now, signal);
      continue;
    }
    // The turn goes to whichever thread changes the cell first.
    const previous = Atomics.compareExchange(cells, NEXT_TRY_CELL, nextTry, BigInt(now + TRY_INTERVAL_MS));
    if (previous === nextTry) return;
  }
}

function postponeTries(cells: BigInt64Array, time: number): void {
  let nextTry = Atomics.load(cells, NEXT_TRY_CELL);
  while (nextTry < time) nextTry = Atomics.compareExchange(cells, NEXT_TRY_CELL, nextTry, BigInt(time));
  Atomics.store(cells, IS_BUSY_CELL, 1n);
}
