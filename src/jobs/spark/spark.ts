// Spark as a cluster for jobs. This is the driver's side, and `src/entries/executor.ts` is the executors'.
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { deserialize, serialize } from "node:v8";
import { WarcsmithError } from "../../message/error.js";
import { absoluteLocation } from "../../storage/node/files.js";
import { interruptCleanups } from "../../storage/node/pending-file.js";
import { isS3Url } from "../../storage/s3/address.js";
import type { Cluster, ClusterFile, ClusterTaskKind } from "../cluster.js";
import type { SqlEngine } from "../engine.js";
import { WorkFolder } from "../work-folder.js";
import { writeBundle } from "./bundle.js";
import { executorQuery, type SparkApplication, SparkEngine } from "./engine.js";
import type { ExecutorS3Access } from "./s3-access.js";
import { findSparkSubmit, SparkSession } from "./session.js";
import {
  type FileShare,
  resultFileName,
  type SparkStep,
  stepFileName,
  TASKS_PER_STEP_FILE,
  WORK_VARIABLE,
} from "./steps.js";
import { explainFailure, SparkFailure } from "./task-failure.js";
import { planTasks } from "./task-plan.js";

/** The options of `openSpark`. */
export interface SparkOptions {
  /** Spark's own properties, such as `spark.executor.memory`. */
  readonly conf?: Readonly<Record<string, string>> | undefined;
  /** A folder or an S3 prefix that every executor can read and write. The default is a local temporary folder. */
  readonly work?: string | undefined;
  /** Called with the number of finished tasks in Spark's current stage. */
  readonly onProgress?: ((progress: { stage: number; done: number; total: number }) => void) | undefined;
  /** Called when Spark warns that the job has no executors yet. */
  readonly onWait?: (() => void) | undefined;
}

/** How often Spark tries a task on a cluster, unless `spark.task.maxFailures` says otherwise. */
const DEFAULT_ATTEMPTS = 4;

/** Spark makes one partition for each core by default, so this query counts the cores. */
const COUNT_CORES =
  "SELECT count(DISTINCT part) AS line FROM (SELECT spark_partition_id() AS part FROM range(100000))";

/** Spark's progress bar, such as `[Stage 3:====>    (5 + 2) / 9]`. */
const PROGRESS_BAR = /\[Stage (?<stage>\d+):[^(]*\((?<done>\d+) \+ \d+\) \/ (?<total>\d+)\]/g;

/**
 * Opens a Spark application, to pass to a job as the option `spark`. `master` is a master URL as `spark-submit` takes
 * it. Spark starts when the first job needs it, and runs until `close` is called.
 */
export function openSpark(master: string, options: SparkOptions = {}): Cluster {
  // Fail now, and not in the middle of a job, if Spark is not installed.
  findSparkSubmit();
  return new SparkCluster(master, options);
}

class SparkCluster implements Cluster, SparkApplication {
  readonly work: WorkFolder;
  readonly #master: string;
  readonly #options: SparkOptions;
  /** Holds the files that only the driver needs. */
  readonly #localFolder = WorkFolder.temporary();
  readonly #userModules = new Set<string>();
  readonly #closeOnSignal = (): Promise<void> => this.close();
  #session: Promise<SparkSession> | undefined;
  #usesS3: boolean;
  #s3Access: ExecutorS3Access | undefined;
  #stepCount = 0;
  #lastEngineClosed: Promise<void> = Promise.resolve();

  constructor(master: string, options: SparkOptions) {
    this.#master = withRetries(master, options.conf?.["spark.task.maxFailures"] ?? DEFAULT_ATTEMPTS);
    this.#options = options;
    const parent =
      options.work === undefined ? this.#localFolder : new WorkFolder(absoluteLocation(options.work));
    this.work = parent.child();
    this.#usesS3 = isS3Url(options.work);
    interruptCleanups.add(this.#closeOnSignal);
  }

  folder(): WorkFolder {
    return this.work.child();
  }

  async sendModule(module: string): Promise<void> {
    this.#userModules.add(resolve(module));
    // Executors get their files when they start, so a running session has to be replaced.
    await this.#stopSession();
  }

  async run<Result>(
    kind: ClusterTaskKind,
    setup: unknown,
    files: readonly ClusterFile[],
  ): Promise<(fileIndex: number, start: number) => Promise<Result>> {
    // Executors get the S3 keys only if they need them, and can get them only when they start.
    if (!this.#usesS3 && files.some(({ path }) => isS3Url(path))) {
      this.#usesS3 = true;
      await this.#stopSession();
    }
    const [cores] = await this.query([], COUNT_CORES);
    // A checksum covers a whole file, so one task has to read all of it.
    const plannedFiles =
      kind === "checksum" ? files.map((file) => ({ ...file, isSplittable: false })) : files;
    const tasks = planTasks(plannedFiles, Number(cores));
    const stepNumber = this.#stepCount;
    const stepQuery = await this.addStep({ kind, setup, tasks }, ["line"]);
    // Each task prints one row when it has finished.
    const finished = await this.query([], stepQuery, files, tasks);
    if (finished.length !== tasks.length)
      throw new WarcsmithError("spark-failed", `Spark ran ${finished.length} of ${tasks.length} tasks`);
    return async (fileIndex, start) => {
      const bytes = await this.work.take(resultFileName(stepNumber, fileIndex, start));
      return deserialize(bytes) as Result;
    };
  }

  /** Tables have fixed names, so only one engine is open at a time. */
  async engine(work: WorkFolder): Promise<SqlEngine> {
    const previousClosed = this.#lastEngineClosed;
    let onClose!: () => void;
    this.#lastEngineClosed = new Promise((settle) => {
      onClose = settle;
    });
    await previousClosed;
    return new SparkEngine(this, work, onClose);
  }

  async addStep(step: SparkStep, columns: readonly string[]): Promise<string> {
    const stepNumber = this.#stepCount;
    this.#stepCount++;
    const taskCount = step.tasks.length;
    for (let first = 0; first < taskCount; first += TASKS_PER_STEP_FILE) {
      const tasks = step.tasks.slice(first, first + TASKS_PER_STEP_FILE);
      await this.work.put(serialize({ ...step, tasks }), stepFileName(stepNumber, first));
    }
    // This table has the number of each task, in a partition of its own.
    const taskNumbers = `range(0, ${taskCount}, 1, ${Math.max(1, taskCount)})`;
    return executorQuery("id", stepNumber, columns, taskNumbers);
  }

  /** If the query runs a step, `files` and `tasks` let a failure name its file. */
  async query(
    statements: readonly string[],
    query: string,
    files: readonly ClusterFile[] = [],
    tasks: readonly FileShare[][] = [],
  ): Promise<string[]> {
    this.#session ??= this.#startSession();
    const session = await this.#session;
    try {
      return await session.query(statements, query);
    } catch (error) {
      throw error instanceof SparkFailure ? explainFailure(error, files, tasks) : error;
    }
  }

  async close(): Promise<void> {
    await this.#stopSession();
    try {
      await this.work.remove();
    } finally {
      await this.#localFolder.remove();
    }
    interruptCleanups.delete(this.#closeOnSignal);
  }

  async #startSession(): Promise<SparkSession> {
    const { conf = {} } = this.#options;
    const bundlePath = this.#localFolder.locate("warcsmith.zip");
    if (this.#usesS3) {
      const { shareS3Access } = await import("./s3-access.js");
      this.#s3Access = await shareS3Access(this.#master, conf);
    }
    await writeBundle(bundlePath, this.#userModules, this.#s3Access?.ca);
    // Spark unpacks the bundle into each executor's working folder, under the name after the `#`.
    const archives = [conf["spark.archives"], `${pathToFileURL(bundlePath).href}#warcsmith`].filter(Boolean);
    return new SparkSession({
      folder: this.#localFolder.path,
      master: this.#master,
      properties: { ...conf, "spark.archives": archives.join() },
      executorVariables: { ...this.#s3Access?.variables, [WORK_VARIABLE]: this.work.path },
      onLog: (text) => this.#reportProgress(text),
    });
  }

  #reportProgress(log: string): void {
    const { onProgress, onWait } = this.#options;
    if (log.includes("Initial job has not accepted any resources")) onWait?.();
    const bar = [...log.matchAll(PROGRESS_BAR)].at(-1)?.groups;
    if (bar) onProgress?.({ stage: Number(bar.stage), done: Number(bar.done), total: Number(bar.total) });
  }

  async #stopSession(): Promise<void> {
    const starting = this.#session;
    this.#session = undefined;
    // If the session failed to start, the query that started it has thrown that error, and there is nothing to stop.
    const session = await starting?.catch(() => undefined);
    this.#s3Access?.close();
    await session?.close();
  }
}

/** A local master tries each task only once, unless its URL gives the number of attempts. This adds that number. */
function withRetries(master: string, attempts: string | number): string {
  return master.replace(
    /^local(?:\[([\d*]+)\])?$/,
    (_, cores: string = "1") => `local[${cores},${attempts}]`,
  );
}
