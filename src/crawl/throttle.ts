// Spaces out the requests to one host.
import { sleep } from "../runtime/timers.js";

export class HostThrottle {
  #concurrency: number;
  #delayMs: number;
  /** No request that has yet to reserve its start may begin before this time. */
  #nextStart = 0;
  /** No request at all may begin before this time. */
  #pausedUntil = 0;

  constructor(concurrency: number, delayMs: number) {
    this.#concurrency = concurrency;
    this.#delayMs = delayMs;
  }

  /** How many requests may be in progress at once. */
  get concurrency(): number {
    return this.#concurrency;
  }

  /** Whether a request could start now without waiting. */
  get isReady(): boolean {
    return this.#nextStart <= Date.now();
  }

  /** Waits until a request may start. If the host is paused meanwhile, it waits for the end of that too. */
  async waitForTurn(signal: AbortSignal): Promise<void> {
    do {
      const waitMs = this.#reserveStart();
      if (waitMs <= 0) return;
      await sleep(waitMs, signal);
    } while (this.#pausedUntil > Date.now());
  }

  /** Holds back every request, including those that are already waiting for their turn. */
  pause(milliseconds: number): void {
    this.#pausedUntil = Math.max(this.#pausedUntil, Date.now() + milliseconds);
    this.#nextStart = Math.max(this.#nextStart, this.#pausedUntil);
  }

  /** Obeys a `Crawl-delay` that is longer than the present delay: one request at a time, counting from the last. */
  applyCrawlDelay(delayMs: number): void {
    if (delayMs <= this.#delayMs) return;
    this.#nextStart += delayMs - this.#delayMs;
    this.#delayMs = delayMs;
    this.#concurrency = 1;
  }

  /** Reserves the next time at which a request may start, and returns how many milliseconds away that is. */
  #reserveStart(): number {
    const now = Date.now();
    const start = Math.max(now, this.#nextStart);
    this.#nextStart = start + this.#delayMs;
    return start - now;
  }
}
