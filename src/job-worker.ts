// The thread that runs a job on ranges of a file.
import { captureJob } from "./archive/capture-job.js";
import { serve } from "./io/node/threads.js";
import { type JobSetup, type RangeTask, runGuessedRange } from "./jobs/guessed-range.js";
import type { Job, Row } from "./jobs/job.js";
import { recordChecks } from "./tools/validate/checks.js";

const JOBS = [recordChecks, captureJob] as Job<unknown, Row>[];

void serve(async (setup: JobSetup) => {
  const job = JOBS.find(({ name }) => name === setup.job)!;
  return (task: RangeTask) => runGuessedRange(job, setup, task);
});
