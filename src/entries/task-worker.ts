// The program of a `ThreadPool`'s threads. It loads each group of tasks when one of them is first asked for.
import { serveRequests } from "../threads/serve.js";
import { packError, type Task, type TaskGroup, type TaskReply, type TaskRequest } from "../threads/task.js";

const GROUPS: Record<TaskGroup, () => Promise<object>> = {
  jobs: async () => (await import("../jobs/tasks.js")).jobTasks((await import("./job-list.js")).jobNamed),
  store: async () => (await import("../store/tasks.js")).storeTasks,
  crawl: async () => (await import("../crawl/tasks.js")).crawlTasks,
  server: async () => (await import("../server/tasks.js")).serverTasks,
};

async function answer({ group, name, args }: TaskRequest): Promise<TaskReply> {
  const tasks = (await GROUPS[group]()) as Record<string, Task<unknown[], unknown>>;
  try {
    return { value: await tasks[name]!.run(...args) };
  } catch (error) {
    return { error: packError(error) };
  }
}

void serveRequests(async () => answer);
