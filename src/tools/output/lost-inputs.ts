// Decides whether a run lacks one of its inputs. Such a run must not leave a result.
import { WarcsmithError } from "../../message/error.js";
import type { Damage, Problem } from "../../message/problem.js";

type WarningListener = (problem: Problem) => void;

/** Counts the inputs that a run could not read. Damage that was skipped does not make an input lost. */
export class LostInputs {
  count = 0;
  readonly #damagedFromStart = new Set<string>();
  readonly #withoutRecords = new Set<string>();
  #isEveryInputEmpty = false;

  /** Notes an input that could not be read, or not to its end. */
  add(): void {
    this.count++;
  }

  /** Notes damage that the reader skipped. */
  noteDamage({ file, offset }: Damage): void {
    if (offset === 0) this.#damagedFromStart.add(file);
  }

  /**
   * Returns the `onWarning` to read with. If the run may replace a file, it also notes the inputs that hold no records,
   * since a failed download or copy often leaves such a file.
   */
  watchWarnings(
    mayReplace: boolean | undefined,
    onWarning: WarningListener | undefined,
  ): WarningListener | undefined {
    if (!mayReplace) return onWarning;
    return (problem) => {
      if (problem.code === "empty-file") this.#withoutRecords.add(problem.file);
      onWarning?.(problem);
    };
  }

  /** Notes that the result is empty. If every input is empty or damaged from its first byte, all are lost. */
  noteEmptyResult(inputCount: number): void {
    if (this.count > 0 || this.#damagedFromStart.size + this.#withoutRecords.size < inputCount) return;
    this.count = inputCount;
    this.#isEveryInputEmpty = this.#damagedFromStart.size === 0;
  }

  /** Throws `inputs-unreadable` if any input is lost. */
  throwIfAny(): void {
    if (this.count === 0) return;
    const subject = this.count === 1 ? "an input" : `${this.count} inputs`;
    const reason = this.#isEveryInputEmpty ? "no input holds a record" : `${subject} could not be read`;
    throw new WarcsmithError("inputs-unreadable", `nothing was written, since ${reason}`);
  }
}
