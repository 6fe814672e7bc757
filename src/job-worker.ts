// The thread that runs a job on ranges of a file.
import { serve } from "./io/node/threads.js";
import { type JobSetup, runGuessedRange } from "./jobs/guessed-range.js";
import type { Job, Range, Row } from "./jobs/job.js";
import { recordChecks } from "./tools/validate/checks.js";

const JOBS = [recordChecks] as Job<unknown, Row>[];

void serve(async (setup: JobSetup) => {
  const job = JOBS.find(({ name }) => name === setup.job)!;
  return (range: Range) => runGuessedRange(job, setup, range);
});
