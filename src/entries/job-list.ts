import type { Job, JobRow } from "../jobs/job.js";

/** Every job, by its name. A thread or an executor is sent the name, and loads only that job. */
const JOBS: Record<string, () => Promise<unknown>> = {
  checks: async () => (await import("../tools/validate/checks.js")).recordChecks,
  captures: async () => (await import("../store/capture-job.js")).captureJob,
  text: async () => (await import("../store/text/job.js")).textJob,
  cdx: async () => (await import("../cdx/cluster-job.js")).cdxJob,
  stats: async () => (await import("../tools/stats.js")).statsJob,
  own: async () => (await import("../analysis/user-job.js")).userJob,
  tables: async () => (await import("../analysis/tables/job.js")).tableJob,
  graph: async () => (await import("../analysis/graph/job.js")).graphJob,
};

/** Loads the job of that name. */
export async function jobNamed(name: string): Promise<Job<unknown, JobRow>> {
  return (await JOBS[name]!()) as Job<unknown, JobRow>;
}
