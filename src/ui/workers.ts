import { defaultThreads, Helper } from "../io/node/threads.js";
import { OptionError } from "../message/problem.js";
import { Refusal } from "../replay/http.js";
import type { TaskReply, TaskRequest, TASKS } from "./tasks.js";

type Tasks = typeof TASKS;

const MAX_QUEUED = 100;

/** Threads for `tasks.ts`, started as they are needed. */
export class Workers {
  readonly #helpers = new Set<Helper<TaskRequest, TaskReply>>();
  readonly #most = Math.max(2, defaultThreads() >> 1);

  async run<Task extends keyof Tasks>(
    task: Task,
    ...args: Parameters<Tasks[Task]>
  ): Promise<ReturnType<Tasks[Task]>> {
    let [helper] = [...this.#helpers].sort((a, b) => a.load - b.load);
    if (!helper || (helper.load > 0 && this.#helpers.size < this.#most))
      this.#helpers.add((helper = new Helper("ui-worker", {})));
    if (helper.load >= MAX_QUEUED) throw new Refusal(503, "too many queries are waiting; try again soon");
    const reply = await helper.wait(helper.ask({ task, args }, []));
    if (!reply) {
      this.#helpers.delete(helper);
      throw new Error(`the thread for ${task} ended before it had answered`);
    }
    if ("error" in reply) throw new (reply.isUsage ? OptionError : Error)(reply.error);
    return reply.value as ReturnType<Tasks[Task]>;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#helpers].map((helper) => helper.close()));
  }
}
