import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { deserialize, serialize } from "node:v8";
import { undoings } from "../../storage/node/pending-file.js";
import { absolute } from "../../storage/node/files.js";
import { isS3Url } from "../../storage/s3/address.js";
import { MIB } from "../../message/bytes.js";
import type { Cluster, Item } from "../cluster.js";
import type { Engine } from "../engine.js";
import { CELL } from "../job.js";
import { WorkFolder } from "../work-folder.js";
import { writeBundle } from "./bundle.js";
import { type Application, SparkEngine, transform } from "./engine.js";
import { findSpark, type Properties, SparkFailure, SparkSession } from "./session.js";
import {
  AT_MARK,
  FAILURE_MARK,
  GROUPS_A_FILE,
  resultFile,
  type Step,
  stepFile,
  WORK_VARIABLE,
} from "./steps.js";

export interface SparkOptions {
  /** Spark's own settings, such as `spark.executor.memory`. */
  readonly conf?: Readonly<Record<string, string>> | undefined;
  /** A folder or an S3 prefix that every executor can read and write. By default it is a temporary folder of this machine. */
  readonly work?: string | undefined;
  /** Told how many tasks of Spark's current stage are done. */
  readonly onProgress?: ((progress: { stage: number; done: number; total: number }) => void) | undefined;
  /** Told of Spark's warning that it has no executors yet. */
  readonly onWait?: (() => void) | undefined;
}

type Group = Extract<Step, { task: "range" | "checksum" }>["groups"][number];

/** Starting Node and warming it up takes a second, so a task should take many. A small file counts as this much. */
const MAX_TASK = 256 * MIB;
const FILE_COST = 256 * 1024;

function groupsOf(items: readonly Item[], cores: number): Group[] {
  const total = items.reduce((sum, { size }) => sum + Math.max(size, FILE_COST), 0);
  const share = CELL * Math.ceil(total / (cores * Math.ceil(total / cores / MAX_TASK)) / CELL);
  const groups: Group[] = [];
  let room = 0;
  for (const [at, item] of items.entries()) {
    for (let start = 0, end; start < item.size; start = end) {
      if (room <= 0) [room] = [share, groups.push([])];
      end = item.isWhole ? item.size : Math.min(item.size, start + CELL * Math.ceil(room / CELL));
      groups.at(-1)!.push({ at, item, start, end });
      room -= item.size === 1 ? share : Math.max(end - start, FILE_COST);
    }
  }
  return groups;
}

/** Names the file of the task that Spark gave up on, and the reason that the executor gave. */
function explained(failure: SparkFailure, items: readonly Item[], groups: readonly Group[]): Error {
  const verdict = [...failure.log.matchAll(/Task (\d+) in stage \S+ failed (\d+) times/g)].at(-1);
  if (!verdict) return failure;
  const [, task, times] = verdict;
  const last = failure.log.slice(verdict.index);
  const [at, reason] = [AT_MARK, FAILURE_MARK].map((mark) => [...last.matchAll(mark)].at(-1)?.[1]);
  const name = (items[Number(at)] ?? groups[Number(task)]?.[0]?.item)?.name;
  const status = /exited with status (\d+)/.exec(last)?.[1];
  const why = reason
    ? Buffer.from(reason, "base64url").toString()
    : status === "127"
      ? "an executor has no node on its PATH"
      : status && `Node ended with status ${status}`;
  if (!name && !why) return failure;
  const place = name && !why?.includes(name) ? ` on ${name}` : "";
  return new Error(`a task failed ${times} times${place}: ${why ?? failure.message}`, {
    cause: failure,
  });
}

class Spark implements Cluster, Application {
  readonly work: WorkFolder;
  readonly #master: string;
  readonly #options: SparkOptions;
  readonly #local = WorkFolder.temporary();
  readonly #modules = new Set<string>();
  readonly #undo = (): Promise<void> => this.close();
  #session: Promise<SparkSession> | undefined;
  #usesS3: boolean;
  #steps = 0;
  #engines: Promise<void> = Promise.resolve();

  constructor(master: string, options: SparkOptions) {
    // A local master tries a task only once, unless it is told otherwise.
    const attempts = options.conf?.["spark.task.maxFailures"] ?? 4;
    this.#master = master.replace(
      /^local(?:\[([\d*]+)\])?$/,
      (_, cores: string = "1") => `local[${cores},${attempts}]`,
    );
    this.#options = options;
    this.work = (options.work === undefined ? this.#local : new WorkFolder(absolute(options.work))).child();
    this.#usesS3 = isS3Url(options.work);
    undoings.add(this.#undo);
  }

  folder(): WorkFolder {
    return this.work.child();
  }

  async ship(module: string): Promise<void> {
    this.#modules.add(resolve(module));
    await this.#stop();
  }

  async run<Result>(
    task: "range" | "checksum",
    setup: unknown,
    items: readonly Item[],
  ): Promise<(item: number, start: number) => Promise<Result>> {
    // Executors get the keys only if they need them, and only as they start.
    if (!this.#usesS3 && (this.#usesS3 = items.some(({ path }) => isS3Url(path)))) await this.#stop();
    const [cores] = await this.ask(
      [],
      "SELECT count(DISTINCT part) AS line FROM (SELECT spark_partition_id() AS part FROM range(100000))",
    );
    const groups = groupsOf(items, Number(cores));
    const number = this.#steps;
    const query = await this.rowsOf({ task, setup, groups }, ["line"]);
    const done = await this.#ask([], query).catch((error: unknown) =>
      Promise.reject(error instanceof SparkFailure ? explained(error, items, groups) : error),
    );
    if (done.length !== groups.length) throw new Error(`Spark ran ${done.length} of ${groups.length} tasks`);
    return async (at, start) => deserialize(await this.work.take(resultFile(number, at, start))) as Result;
  }

  /** Tables have fixed names, so analyses take turns. */
  async engine(work: WorkFolder): Promise<Engine> {
    const earlier = this.#engines;
    let release!: () => void;
    this.#engines = new Promise((done) => (release = done));
    await earlier;
    return new SparkEngine(this, work, release);
  }

  async rowsOf(step: Step, columns: readonly string[]): Promise<string> {
    const number = this.#steps++;
    const count = step.groups.length;
    for (let first = 0; first < count; first += GROUPS_A_FILE)
      await this.work.put(
        serialize({ ...step, groups: step.groups.slice(first, first + GROUPS_A_FILE) }),
        stepFile(number, first),
      );
    return transform("id", number, columns, `range(0, ${count}, 1, ${Math.max(1, count)})`);
  }

  ask(statements: readonly string[], query: string): Promise<string[]> {
    return this.#ask(statements, query).catch((error: unknown) =>
      Promise.reject(error instanceof SparkFailure ? explained(error, [], []) : error),
    );
  }

  async close(): Promise<void> {
    await this.#stop();
    await this.work.remove().finally(() => this.#local.remove());
    undoings.delete(this.#undo);
  }

  async #ask(statements: readonly string[], query: string): Promise<string[]> {
    return (await (this.#session ??= this.#start())).ask(statements, query);
  }

  async #start(): Promise<SparkSession> {
    const { conf = {}, onProgress, onWait } = this.#options;
    const bundle = this.#local.locate("warcsmith.zip");
    await writeBundle(bundle, this.#modules);
    const s3: Properties = this.#usesS3 ? (await import("../../storage/s3/settings.js")).s3Variables() : {};
    const archives = [conf["spark.archives"], `${pathToFileURL(bundle).href}#warcsmith`]
      .filter(Boolean)
      .join();
    return new SparkSession(
      this.#local.path,
      this.#master,
      { ...conf, "spark.archives": archives },
      { ...s3, [WORK_VARIABLE]: this.work.path },
      (text) => {
        if (text.includes("Initial job has not accepted any resources")) onWait?.();
        const [, stage, done, total] =
          [...text.matchAll(/\[Stage (\d+):[^(]*\((\d+) \+ \d+\) \/ (\d+)\]/g)].at(-1) ?? [];
        if (stage) onProgress?.({ stage: Number(stage), done: Number(done), total: Number(total) });
      },
    );
  }

  async #stop(): Promise<void> {
    const session = this.#session;
    this.#session = undefined;
    await (await session?.catch(() => undefined))?.close();
  }
}

/** A Spark application, to pass as the option `spark`. It starts when it is first used. `master` is as `spark-submit` takes it. */
export function openSpark(master: string, options: SparkOptions = {}): Cluster {
  findSpark();
  return new Spark(master, options);
}
