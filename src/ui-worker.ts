// The thread that answers the web UI's slow questions.
import { serve } from "./io/node/threads.js";
import { messageOf, OptionError } from "./message/problem.js";
import { type TaskReply, type TaskRequest, TASKS } from "./ui/tasks.js";

void serve(async () => ({ task, args }: TaskRequest): TaskReply => {
  try {
    return { value: (TASKS[task] as (...given: unknown[]) => unknown)(...args) };
  } catch (error) {
    return { error: messageOf(error), isUsage: error instanceof OptionError };
  }
});
