import { MIB } from "../message/bytes.js";
import { WarcError } from "../message/problem.js";
import { messageOf } from "../message/error.js";
import type { Files, Written } from "./files.js";
import type { Unit } from "./units.js";

interface Entry {
  readonly weight: number;
  /** An exchange's records stay in one file. Segments need not. */
  readonly together: boolean;
  outcome: { readonly units: Unit[] } | { readonly error: unknown } | undefined;
  written: Written[];
  resolve(written: Written[]): void;
  reject(error: unknown): void;
}

/** How much may be waiting before `ready` holds a producer back. */
const MAX_WEIGHT = 12 * MIB;
const ENTRY_WEIGHT = 4096;

/** Writes records in the order in which they were handed in, however long each takes to get ready. */
export class WriteQueue {
  /** What ended all writing. */
  failure: { readonly error: unknown } | undefined;
  readonly #files: Files;
  readonly #turn: () => Promise<void>;
  readonly #sync: boolean;
  #entries: Entry[] = [];
  #weight = 0;
  #running = false;
  #waiters: (() => void)[] = [];

  constructor(files: Files, turn: () => Promise<void>, sync: boolean) {
    this.#files = files;
    this.#turn = turn;
    this.#sync = sync;
  }

  get isFull(): boolean {
    return this.#weight > MAX_WEIGHT;
  }

  add(units: Promise<Unit[]>, size: number, together: boolean): Promise<Written[]> {
    return new Promise((resolve, reject) => {
      const entry: Entry = {
        weight: size + ENTRY_WEIGHT,
        together,
        outcome: undefined,
        written: [],
        resolve,
        reject,
      };
      this.#entries.push(entry);
      this.#weight += entry.weight;
      const settle = (outcome: Entry["outcome"]): void => {
        entry.outcome = outcome;
        if (this.failure) free(entry);
        else if (!this.#running && this.#entries[0]?.outcome) void this.#run();
      };
      units.then(
        (ready) => settle({ units: ready }),
        (error: unknown) => settle({ error }),
      );
    });
  }

  /** Waits until there is room, or until nothing is left to write. */
  async until(state: "room" | "idle"): Promise<void> {
    while (state === "room" ? this.isFull : this.#entries.length > 0 || this.#running) {
      await new Promise<void>((resolve) => this.#waiters.push(resolve));
    }
  }

  /** Rejects everything that is not yet written. */
  fail(error: unknown): void {
    this.failure ??= { error };
    if (!this.#running) this.#rejectAll();
  }

  async #run(): Promise<void> {
    this.#running = true;
    const files = this.#files;
    const placed: Entry[] = [];
    const commit = async (): Promise<void> => {
      await files.commit(this.#sync);
      this.#entries.splice(0, placed.length);
      for (const entry of placed.splice(0)) this.#finish(entry);
    };
    try {
      await this.#turn();
      while (!this.failure && this.#entries[0]?.outcome) {
        for (
          let entry: Entry | undefined = this.#entries[0];
          entry?.outcome;
          entry = this.#entries[placed.length]
        ) {
          const units = "units" in entry.outcome ? entry.outcome.units : [];
          for (const [i, unit] of units.entries()) {
            const size = !entry.together
              ? unit.size
              : i === 0
                ? units.reduce((sum, one) => sum + one.size, 0)
                : -Infinity;
            while (!files.hasRoom(size)) {
              await commit();
              await files.makeRoom();
            }
            const written = files.add(unit);
            entry.written.push(written instanceof Promise ? await written : written);
          }
          placed.push(entry);
        }
        await commit();
      }
    } catch (cause) {
      const problem = {
        code: "unwritable",
        file: files.name,
        offset: files.committed,
        detail: `cannot write: ${messageOf(cause)}`,
      } as const;
      this.failure ??= { error: cause instanceof WarcError ? cause : new WarcError(problem, { cause }) };
      await files.abort(false, cause).catch(() => undefined);
    }
    this.#running = false;
    if (this.failure) this.#rejectAll();
    this.#wake();
  }

  #rejectAll(): void {
    for (const entry of this.#entries.splice(0)) {
      free(entry);
      entry.reject(this.failure!.error);
    }
    this.#weight = 0;
    this.#wake();
  }

  #finish(entry: Entry): void {
    free(entry);
    this.#weight -= entry.weight;
    if ("error" in entry.outcome!) entry.reject(entry.outcome.error);
    else entry.resolve(entry.written);
    this.#wake();
  }

  #wake(): void {
    if (this.#waiters.length > 0) for (const waiter of this.#waiters.splice(0)) waiter();
  }
}

function free({ outcome }: Entry): void {
  if (outcome && "units" in outcome) for (const unit of outcome.units) unit.free?.();
}
