// Shares the event loop between replay and the requests that read much of the index, such as TimeMaps and CDX queries.
import { Slots } from "../runtime/slots.js";

/** A request's first turns go in a queue of their own, so that a short query does not wait behind long ones. */
const EARLY_TURNS = 4;
/** How many reads of a remote index may be under way, so that their answers do not all arrive at once. */
const MAX_RUNNING = 16;
/** How many iterations of the event loop in a row may be left to new connections. */
const MAX_POSTPONED = 16;

/**
 * Gives out one turn in each iteration of the event loop, however many requests want one. Replay takes no turns, so at
 * each of its steps it waits for at most one small read of the index.
 */
export class Turns {
  readonly #running = new Slots(MAX_RUNNING);
  readonly #early: (() => void)[] = [];
  readonly #late: (() => void)[] = [];
  #wasLastEarly = false;
  #isScheduled = false;
  #hasNewConnection = false;
  #postponed = 0;

  /** Node accepts one connection in each iteration, so turns wait while more connections may be queued. */
  noteConnection(): void {
    this.#hasNewConnection = true;
  }

  /** Returns the function with which one request does each piece of its work in a turn. */
  forRequest(): <T>(work: () => Promise<T>) => Promise<T> {
    let taken = 0;
    return async (work) => {
      const queue = taken < EARLY_TURNS ? this.#early : this.#late;
      taken++;
      await new Promise<void>((resolve) => {
        queue.push(resolve);
        this.#schedule();
      });
      try {
        return await work();
      } finally {
        this.#running.release();
        this.#schedule();
      }
    };
  }

  #schedule(): void {
    if (this.#isScheduled || this.#early.length + this.#late.length === 0) return;
    this.#isScheduled = true;
    setImmediate(() => this.#giveTurn());
  }

  #giveTurn(): void {
    this.#isScheduled = false;
    const isPostponed = this.#hasNewConnection && this.#postponed < MAX_POSTPONED;
    this.#hasNewConnection = false;
    this.#postponed = isPostponed ? this.#postponed + 1 : 0;
    if (!isPostponed) {
      // The next turn that ends schedules this again.
      if (!this.#running.tryTake()) return;
      this.#nextQueue().shift()!();
    }
    this.#schedule();
  }

  /** The two queues alternate while both have requests in them. */
  #nextQueue(): (() => void)[] {
    const isEarly = this.#late.length === 0 || (this.#early.length > 0 && !this.#wasLastEarly);
    this.#wasLastEarly = isEarly;
    return isEarly ? this.#early : this.#late;
  }
}
