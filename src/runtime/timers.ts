// Timers for durations that come from users or servers, and so can be of any length.
import { setTimeout as sleepOnce } from "node:timers/promises";

/** The longest delay that Node's timers take, which is almost 25 days. They treat a longer one as 1 ms. */
export const MAX_TIMER_MS: number = 2 ** 31 - 1;

/** A timer that has been started. */
export interface Timer {
  /** Stops the timer, if it has not fired yet. */
  cancel(): void;
}

/** Calls `onTime` after a delay of any length. */
export function startTimer(onTime: () => void, delayMs: number): Timer {
  let timeout: NodeJS.Timeout;
  const wait = (remainingMs: number): void => {
    if (remainingMs <= MAX_TIMER_MS) timeout = setTimeout(onTime, remainingMs);
    else timeout = setTimeout(() => wait(remainingMs - MAX_TIMER_MS), MAX_TIMER_MS);
  };
  wait(delayMs);
  return { cancel: () => clearTimeout(timeout) };
}

/** Waits for a delay of any length. If the signal aborts first, it throws an `AbortError` whose cause is the reason. */
export async function sleep(delayMs: number, signal?: AbortSignal): Promise<void> {
  for (let remainingMs = delayMs; remainingMs > 0; remainingMs -= MAX_TIMER_MS)
    await sleepOnce(Math.min(remainingMs, MAX_TIMER_MS), undefined, { signal });
}
