import { WarcsmithError } from "../message/error.js";
import { type Task, type TaskReply, type TaskRequest, unpackError } from "./task.js";
import { WorkerThread } from "./thread.js";

type TaskThread = WorkerThread<TaskRequest, TaskReply>;

export interface PoolOptions {
  /** The most threads that run at once. */
  readonly size: number;
  /** How many tasks may wait for one thread before more are refused with the code `busy`. By default, any number. */
  readonly maxQueued?: number;
}

/** A task that has been sent to a thread. */
export interface StartedTask<Result> {
  /** Waits for the task. Until this is called, the task does not keep the process alive. */
  result(): Promise<Result>;
}

/** After this many deaths with no answer between them, the fault is in the threads' program, so no more are started. */
const MAX_DEATHS_IN_A_ROW = 8;

/**
 * Runs tasks in worker threads, which start when they are first needed. Jobs, the server and the crawler all use it.
 *
 * If a thread dies, that is reported (see `WorkerThread`), its tasks fail with the code `thread-died`, and the next
 * task gets a new thread. Where no threads can be had, as in a bundled program, tasks run on the calling thread.
 */
export class ThreadPool {
  readonly #options: PoolOptions;
  #threads: TaskThread[] = [];
  #deathsInARow = 0;

  constructor(options: PoolOptions) {
    this.#options = options;
  }

  /** Runs a task on the least busy thread. */
  async run<Args extends unknown[], Result>(task: Task<Args, Result>, ...args: Args): Promise<Result> {
    return this.start(task, ...args).result();
  }

  /** Like `run`, but if the thread dies, the task is done again on the calling thread. */
  async runOrRedo<Args extends unknown[], Result>(task: Task<Args, Result>, ...args: Args): Promise<Result> {
    try {
      return await this.run(task, ...args);
    } catch (error) {
      if (isThreadDeath(error)) return task.run(...args);
      throw error;
    }
  }

  /** Starts a task whose result is wanted later, or perhaps never. */
  start<Args extends unknown[], Result>(task: Task<Args, Result>, ...args: Args): StartedTask<Result> {
    const thread = this.#leastBusyThread();
    if (!thread) return { result: async () => task.run(...args) };
    if (thread.load >= (this.#options.maxQueued ?? Infinity))
      throw new WarcsmithError("busy", "too many tasks are waiting for a thread; try again soon");
    const asked = thread.ask({ group: task.group, name: task.name, args }, []);
    const result = async (): Promise<Result> => {
      const reply = await thread.wait(asked);
      if (!reply) throw thread.death;
      this.#deathsInARow = 0;
      if ("error" in reply) throw unpackError(reply.error);
      return reply.value as Result;
    };
    return { result };
  }

  /** Lets the threads finish their tasks and end. */
  async close(): Promise<void> {
    await Promise.all(this.#threads.splice(0).map((thread) => thread.close()));
  }

  #leastBusyThread(): TaskThread | undefined {
    const alive = this.#threads.filter((thread) => thread.alive);
    this.#deathsInARow += this.#threads.filter((thread) => !thread.alive && thread.death).length;
    this.#threads = alive;
    const best = alive.toSorted((a, b) => a.load - b.load)[0];
    const mayGrow = alive.length < this.#options.size && this.#deathsInARow < MAX_DEATHS_IN_A_ROW;
    if (best?.load === 0 || !mayGrow) return best;
    const added: TaskThread = new WorkerThread("task-worker", {});
    this.#threads.push(added);
    return added.alive ? added : best;
  }
}

export function isThreadDeath(error: unknown): boolean {
  return error instanceof WarcsmithError && error.code === "thread-died";
}
