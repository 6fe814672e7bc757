import { writeSync } from "node:fs";

import type { Cluster } from "../jobs/cluster.js";
import { escapeControls } from "../message/escape.js";
import { type Damage, describeProblem, type Problem, WarcError } from "../message/problem.js";
import type { SourceOptions } from "../tools/sources.js";
import { Progress } from "./progress.js";

/** The options of every command that reads archives. */
export interface ReadingFlags {
  readonly threads?: number;
  readonly strict?: boolean;
  readonly quiet?: boolean;
  readonly filter?: string;
  readonly maxDecodedSize?: number;
  readonly spark?: string;
  readonly sparkConf?: Record<string, string>;
  readonly sparkWork?: string;
}

/** How many problems of one kind are shown in full. The rest are counted. */
const SHOWN = { warning: 1, error: 10 };

/** One run of a command: what it tells the user on stderr, and how it exits. */
export class Session {
  failed = false;
  /** How many inputs could not be read at all, or not to their end. */
  failedInputs = 0;
  spark: Cluster | undefined;
  readonly progress: Progress;
  readonly #flags: ReadingFlags;
  readonly #counts = new Map<string, { count: number; severity: keyof typeof SHOWN; code: string }>();

  constructor(flags: ReadingFlags) {
    this.#flags = flags;
    this.progress = new Progress(!flags.quiet);
  }

  /** Options that make a reader resume after damage and report to this session. */
  get reading(): SourceOptions {
    const { threads, strict, quiet, filter, maxDecodedSize } = this.#flags;
    return {
      threads,
      spark: this.spark,
      strict,
      filter,
      limits: maxDecodedSize === undefined ? undefined : { decodedBytes: maxDecodedSize },
      onError: (error) => this.inputFailed(error),
      onWarning: quiet ? undefined : (problem) => this.warning(problem),
      onDamage: (damage) => this.damage(damage),
      onProgress: this.progress.enabled ? (progress) => this.progress.reading(progress) : undefined,
    };
  }

  /** In a log, where there is no status line, a long job shows its progress once a minute. */
  async startSpark(master: string): Promise<void> {
    const { openSpark } = await import("../jobs/spark/spark.js");
    let due = Date.now() + 60_000;
    this.spark = openSpark(master, {
      conf: this.#flags.sparkConf,
      work: this.#flags.sparkWork,
      onWait: () => this.note("waiting for Spark to give this job an executor"),
      onProgress: ({ stage, done, total }) => {
        const line = `Spark: stage ${stage}, ${done} of ${total} tasks done`;
        this.progress.show(line);
        if (this.progress.enabled || Date.now() < due) return;
        due = Date.now() + 60_000;
        this.note(line);
      },
    });
  }

  warning(problem: Problem): void {
    if (!this.#flags.quiet && this.#isNew("warning", problem.code))
      this.say(`warning: ${describeProblem(problem)}`);
  }

  damage(damage: Damage): void {
    const skipped = damage.end > damage.offset ? `; skipped bytes ${damage.offset} to ${damage.end}` : "";
    this.error({ ...damage, detail: damage.detail + skipped });
  }

  error(problem: Problem): void {
    this.failed = true;
    if (this.#isNew("error", problem.code)) this.say(`error: ${describeProblem(problem)}`);
  }

  /** A failure that is about no place in an archive. */
  fail(message: string): void {
    this.failed = true;
    this.say(`error: ${message}`);
  }

  inputFailed(problem: Problem): void {
    this.failedInputs++;
    this.error(problem);
  }

  /** Does the work on one input. If that input fails, the others still get their turn. */
  async attempt(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (!(error instanceof WarcError)) throw error;
      this.inputFailed(error);
    }
  }

  /** A line for the user that `--quiet` leaves out. */
  note(message: string): void {
    if (!this.#flags.quiet) this.say(message);
  }

  say(message: string): void {
    this.progress.clear();
    printError(`${escapeControls(message)}\n`);
  }

  /** Sums up the problems that were not shown. */
  end(): void {
    this.progress.clear();
    for (const { count, severity, code } of this.#counts.values()) {
      if (count > SHOWN[severity]) this.say(`${severity}: ${count - SHOWN[severity]} more of [${code}]`);
    }
  }

  #isNew(severity: keyof typeof SHOWN, code: string): boolean {
    const key = severity === "warning" ? code : `!${code}`;
    const tally = this.#counts.get(key) ?? { count: 0, severity, code };
    if (tally.count === 0) this.#counts.set(key, tally);
    return ++tally.count <= SHOWN[severity];
  }
}

/** `process.stderr` would load the stream classes, which takes longer than listing a small file. */
function printError(text: string): void {
  const bytes = Buffer.from(text);
  let at = 0;
  try {
    if (process.platform !== "win32") at = writeSync(2, bytes);
  } catch {
    // A full pipe. The stream knows how to wait for it.
  }
  if (at < bytes.length) process.stderr.on("error", () => undefined).write(bytes.subarray(at));
}
