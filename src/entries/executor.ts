// The program that Spark runs for each task: `executor.cjs STEP` for a step, or `executor.cjs store` to keep rows.
import { once } from "node:events";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { linesIn } from "../storage/node/files.js";
import { builtFile } from "../runtime/require.js";
import { jobNamed } from "./job-list.js";
import type { Item } from "../jobs/cluster.js";
import { type JobSetup, runGuessedRange } from "../jobs/guessed-range.js";
import { CELL } from "../jobs/job.js";
import { GROUPS_A_FILE, resultFile, type Step, stepFile, WORK_VARIABLE } from "../jobs/spark/steps.js";
import { Spill, spilled, WorkFolder } from "../jobs/work-folder.js";
import { messageOf } from "../message/error.js";

const work = new WorkFolder(process.env[WORK_VARIABLE]!);
const send = process.stdout.write.bind(process.stdout);
// Spark takes standard output for rows, so what a user's job prints goes to the log.
process.stdout.write = process.stderr.write.bind(process.stderr);
process.env.WARCSMITH_SHIPPED = join(builtFile(), "../../../job");

// Spark leaves its tasks' programs running when it is stopped.
const parent = process.ppid;
setInterval(() => process.ppid === parent || process.exit(1), 1000).unref();

async function print(text: string | Uint8Array): Promise<void> {
  if (!send(text)) await once(process.stdout, "drain");
}

async function resultOf(
  task: "range" | "checksum",
  setup: unknown,
  item: Item,
  start: number,
): Promise<unknown> {
  if (task === "checksum") return (await import("../store/checksum.js")).fingerprintOf(item.path, {});
  const job = await jobNamed((setup as JobSetup).job);
  const result = await runGuessedRange(job, setup as JobSetup, {
    ...item,
    start,
    end: item.isWhole ? Infinity : start + CELL,
  });
  if (result.unreadable) throw new Error(result.unreadable);
  return result;
}

async function runGroup(number: number, group: number): Promise<void> {
  const described = await work.find(stepFile(number, group));
  if (!described)
    throw new Error(
      `an executor cannot read ${work.path}; name a shared folder or an S3 prefix with --spark-work`,
    );
  const step = deserialize(described) as Step;
  if (step.task === "load") {
    for (const { path, firstId } of step.groups[group % GROUPS_A_FILE]!) {
      const bytes = await new WorkFolder(path.slice(0, path.lastIndexOf("/"))).read(
        path.slice(path.lastIndexOf("/") + 1),
      );
      await print(
        firstId === undefined
          ? bytes
          : spilled(bytes)
              .map((line, i) => `${line}\t${firstId + i}\n`)
              .join(""),
      );
    }
    return;
  }
  for (const { at, item, start, end } of step.groups[group % GROUPS_A_FILE]!) {
    for (let from = start; from < end; from = item.isWhole ? end : from + CELL) {
      process.stderr.write(`[warcsmith at ${at}]\n`);
      await work.put(
        serialize(await resultOf(step.task, step.setup, item, from)),
        resultFile(number, at, from),
      );
    }
  }
  await print("done\n");
}

/** Each line starts with the number of its partition. It prints that, and the position, name and length of each file. */
async function store(): Promise<void> {
  let partition = "";
  let parts = 0;
  const spill = new Spill(work, (name, count) => void send(`${partition} ${parts++} ${name} ${count}\n`));
  for await (const lines of linesIn(process.stdin)) {
    partition ||= lines[0]!.split("\t", 1)[0]!;
    for (const line of lines) {
      const full = spill.add(line.slice(partition.length + 1));
      if (full) await full;
    }
  }
  await spill.flush();
}

async function main(step: string): Promise<void> {
  if (step === "store") return store();
  for await (const lines of linesIn(process.stdin))
    for (const group of lines) await runGroup(Number(step), Number(group));
  return undefined;
}

/** It exits by itself, since a user's job may have left a timer running. */
function exit(status: number): void {
  send("", () => process.stderr.write("", () => process.exit(status)));
}

main(process.argv[2]!).then(
  () => exit(0),
  (error: unknown) => {
    const message = Buffer.from(messageOf(error)).subarray(0, 1000);
    process.stderr.write(`${messageOf(error)}\n[warcsmith failed ${message.toString("base64url")}]\n`);
    exit(1);
  },
);
