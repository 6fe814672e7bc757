// What a job runner asks of the threads in its pool.
import { defineTasks, type TaskSet } from "../threads/task.js";
import { type FileRange, type JobSetup, type RangeResult, runGuessedRange } from "./guessed-range.js";
import type { Job, JobRow } from "./job.js";

type JobTasks = TaskSet<{ range: (setup: JobSetup, range: FileRange) => Promise<RangeResult<JobRow>> }>;

/** Defines the task that runs a job on one range of a file. Jobs live in higher layers, so `findJob` looks them up. */
export function jobTasks(findJob: (name: string) => Promise<Job<unknown, JobRow>>): JobTasks {
  return defineTasks("jobs", {
    async range(setup: JobSetup, range: FileRange) {
      const job = await findJob(setup.job);
      return runGuessedRange(job, setup, range);
    },
  });
}
