import { defineTasks, type TaskSet } from "../threads/task.js";
import { type JobSetup, type RangeResult, type RangeTask, runGuessedRange } from "./guessed-range.js";
import type { Job, Row } from "./job.js";

type JobTasks = TaskSet<{ range: (setup: JobSetup, range: RangeTask) => Promise<RangeResult<Row>> }>;

/** The task that runs a job on one range of a file. The jobs live in higher layers, so `findJob` looks them up by name. */
export function jobTasks(findJob: (name: string) => Promise<Job<unknown, Row>>): JobTasks {
  return defineTasks("jobs", {
    range: async (setup: JobSetup, range: RangeTask) =>
      runGuessedRange(await findJob(setup.job), setup, range),
  });
}
