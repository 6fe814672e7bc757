// Decides whether a run lacks one of its inputs. Such a run must not leave a result.
import { WarcsmithError } from "../../message/error.js";
import type { Damage } from "../../message/problem.js";

/** Counts the inputs that a run could not read. Damage that was skipped does not make an input lost. */
export class LostInputs {
  count = 0;
  readonly #damagedFromStart = new Set<string>();

  /** Notes an input that could not be read, or not to its end. */
  add(): void {
    this.count++;
  }

  /** Notes damage that the reader skipped. */
  noteDamage({ file, offset }: Damage): void {
    if (offset === 0) this.#damagedFromStart.add(file);
  }

  /** Notes that the result is empty. If every input is damaged from its first byte, nothing was read, so all are lost. */
  noteEmptyResult(inputCount: number): void {
    if (this.count === 0 && this.#damagedFromStart.size >= inputCount) this.count = inputCount;
  }

  /** Throws `inputs-unreadable` if any input is lost. */
  throwIfAny(): void {
    if (this.count === 0) return;
    const subject = this.count === 1 ? "an input" : `${this.count} inputs`;
    throw new WarcsmithError("inputs-unreadable", `nothing was written, since ${subject} could not be read`);
  }
}
