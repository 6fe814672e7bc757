import type { Job, Row } from "./jobs/job.js";

/** Every job, by the name under which a thread is asked for it. */
const JOBS: Record<string, () => Promise<unknown>> = {
  checks: async () => (await import("./tools/validate/checks.js")).recordChecks,
  captures: async () => (await import("./archive/capture-job.js")).captureJob,
  text: async () => (await import("./archive/text/job.js")).textJob,
  tables: async () => (await import("./analysis/tables/job.js")).tableJob,
  graph: async () => (await import("./analysis/graph/job.js")).graphJob,
};

export async function jobNamed(name: string): Promise<Job<unknown, Row>> {
  return (await JOBS[name]!()) as Job<unknown, Row>;
}
