// One run of a command: the problems and progress that it prints on standard error, and whether it failed.
import type { Cluster } from "../jobs/cluster.js";
import { escapeControls } from "../message/escape.js";
import { type Damage, describeProblem, type Problem, WarcError } from "../message/problem.js";
import { compileFilter } from "../read/node/environment.js";
import type { SourceOptions } from "../tools/sources.js";
import { EXIT_FAILURE, UsageError } from "./exit-status.js";
import { ProgressLine } from "./progress.js";
import { remedyFor } from "./remedies.js";
import { printToStderr } from "./standard-streams.js";
import { LostInputs } from "../tools/output/lost-inputs.js";

/** The flags of every command that reads archives. */
export interface ReadingFlags {
  readonly force?: boolean;
  readonly threads?: number;
  readonly strict?: boolean;
  readonly quiet?: boolean;
  readonly filter?: string;
  readonly maxDecodedSize?: number;
  readonly spark?: string;
  readonly sparkConf?: Record<string, string>;
  readonly sparkWork?: string;
}

type Severity = "warning" | "error";

interface ProblemCount {
  readonly severity: Severity;
  readonly code: string;
  count: number;
}

/** How many problems with the same code are printed in full. The rest are only counted. */
const MAX_PRINTED: Record<Severity, number> = { warning: 1, error: 10 };

/** When standard error is not a terminal, Spark's progress is printed as an ordinary line this often. */
const SPARK_LOG_INTERVAL_MS = 60_000;

/** Runs a command's work in a new session, then sums up its problems and sets the exit status. */
export async function inSession(
  flags: ReadingFlags,
  work: (session: CommandSession) => Promise<void>,
): Promise<void> {
  // Compile the filter now, so that a syntax error is reported before any output.
  if (flags.filter !== undefined) compileFilter(flags.filter);
  if (flags.spark === undefined && (flags.sparkConf || flags.sparkWork))
    throw new UsageError("--spark-conf and --spark-work need --spark");
  const session = new CommandSession(flags);
  try {
    if (flags.spark !== undefined) await session.startSpark(flags.spark);
    await work(session);
  } finally {
    await session.spark?.close();
    session.end();
    if (session.failed) process.exitCode = EXIT_FAILURE;
  }
}

/** Returns a problem's detail, followed by the remedy for the error behind it if there is one. */
export function detailWithRemedy({ detail }: Problem, error: unknown): string {
  const remedy = remedyFor(error);
  return remedy ? `${detail}; ${remedy}` : detail;
}

/** Prints the problems and progress of one run of a command, and remembers whether it failed. */
export class CommandSession {
  /** Whether the command will exit with status 1. */
  failed = false;
  /** The inputs that could not be read at all, or not to their end. */
  readonly lostInputs: LostInputs = new LostInputs();
  /** The Spark application, if the command runs on Spark. */
  spark: Cluster | undefined;
  readonly progress: ProgressLine;
  readonly #flags: ReadingFlags;
  readonly #problemCounts = new Map<string, ProblemCount>();

  constructor(flags: ReadingFlags) {
    this.#flags = flags;
    this.progress = new ProgressLine(!flags.quiet);
  }

  /** How many inputs could not be read at all, or not to their end. */
  get failedInputs(): number {
    return this.lostInputs.count;
  }

  /** The reader options that follow the flags, resume after damage, and report to this session. */
  get reading(): SourceOptions {
    const { threads, strict, quiet, filter, maxDecodedSize, force } = this.#flags;
    const printWarning = (problem: Problem): void => this.warning(problem);
    return {
      threads,
      spark: this.spark,
      strict,
      filter,
      limits: maxDecodedSize === undefined ? undefined : { decodedBytes: maxDecodedSize },
      onError: (error) => this.inputFailed(error),
      onWarning: this.lostInputs.watchWarnings(force, quiet ? undefined : printWarning),
      onDamage: (damage) => this.damage(damage),
      onProgress: this.progress.enabled ? (progress) => this.progress.showReading(progress) : undefined,
    };
  }

  /** Opens a Spark application that reports its progress to this session. */
  async startSpark(master: string): Promise<void> {
    const { openSpark } = await import("../jobs/spark/spark.js");
    let nextLogTime = Date.now() + SPARK_LOG_INTERVAL_MS;
    this.spark = openSpark(master, {
      conf: this.#flags.sparkConf,
      work: this.#flags.sparkWork,
      onWait: () => this.note("waiting for Spark to give this job an executor"),
      onProgress: ({ stage, done, total }) => {
        const line = `Spark: stage ${stage}, ${done} of ${total} tasks done`;
        if (this.progress.enabled) {
          this.progress.show(line);
        } else if (Date.now() >= nextLogTime) {
          nextLogTime = Date.now() + SPARK_LOG_INTERVAL_MS;
          this.note(line);
        }
      },
    });
  }

  /** Reports a problem that loses nothing. */
  warning(problem: Problem): void {
    if (!this.#flags.quiet) this.#report("warning", problem);
  }

  /** Reports a problem that makes the command fail. */
  error(problem: Problem): void {
    this.failed = true;
    this.#report("error", problem);
  }

  /** Reports damage, with the bytes that the reader skipped. */
  damage(damage: Damage): void {
    const skipped = damage.end > damage.offset ? `; skipped bytes ${damage.offset} to ${damage.end}` : "";
    this.lostInputs.noteDamage(damage);
    this.error({ ...damage, detail: damage.detail + skipped });
  }

  /** Reports that an input could not be read, or not to its end. */
  inputFailed(problem: Problem): void {
    this.lostInputs.add();
    this.error(problem);
  }

  /** Reports a problem with a record of a collection. If its whole file is missing or changed, that is a lost input. */
  recordFailed(problem: Problem): void {
    if (problem.code === "unreadable" || problem.code === "file-changed") this.inputFailed(problem);
    else this.error(problem);
  }

  /** Reports a failure that has no position in an archive. For an error, pass `withRemedy(error)`. */
  fail(message: string): void {
    this.failed = true;
    this.say(`error: ${message}`);
  }

  /** Does the work on one input. If the input cannot be read, that is reported, so that the caller can go on. */
  async attempt(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (!(error instanceof WarcError) || error.code === "unwritable") throw error;
      this.inputFailed(error);
    }
  }

  /** Prints a line on standard error, unless `--quiet` is set. */
  note(message: string): void {
    if (!this.#flags.quiet) this.say(message);
  }

  /** Prints a line on standard error, even with `--quiet`. */
  say(message: string): void {
    this.progress.clear();
    printToStderr(`${escapeControls(message)}\n`);
  }

  /** Removes the status line, and prints how many problems of each code were left out. */
  end(): void {
    this.progress.clear();
    for (const { severity, code, count } of this.#problemCounts.values()) {
      const omitted = count - MAX_PRINTED[severity];
      if (omitted > 0) this.say(`${severity}: ${omitted} more of [${code}]`);
    }
  }

  #report(severity: Severity, problem: Problem): void {
    const { code, file, offset } = problem;
    const key = `${severity} ${code}`;
    const seen = this.#problemCounts.get(key) ?? { severity, code, count: 0 };
    this.#problemCounts.set(key, seen);
    seen.count++;
    if (seen.count > MAX_PRINTED[severity]) return;
    // A problem that was thrown is an error too, and its cause may have a remedy.
    const detail = detailWithRemedy(problem, problem);
    this.say(`${severity}: ${describeProblem({ code, detail, file, offset })}`);
  }
}
