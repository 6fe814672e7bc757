// The thread that runs a job on ranges of a file.
import { serve } from "./io/node/threads.js";
import { jobNamed } from "./job-list.js";
import { type JobSetup, type RangeTask, runGuessedRange } from "./jobs/guessed-range.js";

void serve(async (setup: JobSetup) => {
  const job = await jobNamed(setup.job);
  return (task: RangeTask) => runGuessedRange(job, setup, task);
});
