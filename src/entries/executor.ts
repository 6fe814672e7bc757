// The program that Spark runs for each task. `src/jobs/spark/steps.ts` describes the protocol.
//
//   executor.cjs STEP    runs the tasks of that step whose numbers are on standard input
//   executor.cjs store   writes the rows on standard input to parts in the work folder
import { once } from "node:events";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import type { ClusterFile } from "../jobs/cluster.js";
import { toRemoteFailure } from "../jobs/failure.js";
import { type JobSetup, runGuessedRange } from "../jobs/guessed-range.js";
import { RANGE_SIZE, type RecordRange } from "../jobs/job.js";
import {
  type FileShare,
  type FileStep,
  type PartToLoad,
  resultFileName,
  type SparkStep,
  stepFileName,
  TASKS_PER_STEP_FILE,
  WORK_VARIABLE,
} from "../jobs/spark/steps.js";
import { failureMark, fileMark } from "../jobs/spark/task-failure.js";
import { PartWriter, linesOfPart, WorkFolder } from "../jobs/work-folder.js";
import { WarcsmithError } from "../message/error.js";
import { builtFile } from "../runtime/require.js";
import { readLineBatches } from "../storage/node/files.js";
import { jobNamed } from "./job-list.js";

const PARENT_CHECK_INTERVAL_MS = 1000;

const work = new WorkFolder(process.env[WORK_VARIABLE]!);

// Spark reads standard output as rows, so whatever a user's job prints is sent to the log instead.
const writeToSpark = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write.bind(process.stderr);

// This program is in the bundle's node_modules/warcsmith/dist, and users' modules are in the bundle's folder `job`.
process.env.WARCSMITH_SHIPPED = join(builtFile(), "../../../job");

/** Spark leaves its tasks' programs running when it is stopped, so this one exits when its parent has gone. */
function exitWithParent(): void {
  const parentId = process.ppid;
  const timer = setInterval(() => {
    if (process.ppid !== parentId) process.exit(1);
  }, PARENT_CHECK_INTERVAL_MS);
  timer.unref();
}

async function printRows(rows: string | Uint8Array): Promise<void> {
  const hasRoom = writeToSpark(rows);
  if (!hasRoom) await once(process.stdout, "drain");
}

async function runTask(stepNumber: number, taskNumber: number): Promise<void> {
  const description = await work.find(stepFileName(stepNumber, taskNumber));
  if (!description)
    throw new WarcsmithError("spark-work-unreachable", `an executor cannot read ${work.path}`);
  const step = deserialize(description) as SparkStep;
  const taskIndex = taskNumber % TASKS_PER_STEP_FILE;
  if (step.kind === "load") {
    for (const part of step.tasks[taskIndex]!) await printPart(part);
  } else {
    for (const share of step.tasks[taskIndex]!) await runShare(stepNumber, step, share);
    await printRows("done\n");
  }
}

async function printPart({ path, firstId }: PartToLoad): Promise<void> {
  const lastSlash = path.lastIndexOf("/");
  const bytes = await new WorkFolder(path.slice(0, lastSlash)).read(path.slice(lastSlash + 1));
  if (firstId === undefined) {
    await printRows(bytes);
  } else {
    const numberedLines = linesOfPart(bytes).map((line, index) => `${line}\t${firstId + index}\n`);
    await printRows(numberedLines.join(""));
  }
}

/** Writes a result file for each range of a task's share of a file. */
async function runShare(stepNumber: number, step: FileStep, share: FileShare): Promise<void> {
  const { fileIndex, file } = share;
  const rangeSize = file.isSplittable ? RANGE_SIZE : Infinity;
  for (let start = share.start; start < share.end; start += rangeSize) {
    process.stderr.write(fileMark(fileIndex));
    const result = await resultOf(step, file, { start, end: start + rangeSize });
    await work.put(serialize(result), resultFileName(stepNumber, fileIndex, start));
  }
}

async function resultOf(step: FileStep, file: ClusterFile, range: RecordRange): Promise<unknown> {
  if (step.kind === "checksum") {
    const { fingerprintOf } = await import("../store/checksum.js");
    return fingerprintOf(file.path, {});
  }
  const setup = step.setup as JobSetup;
  const result = await runGuessedRange(await jobNamed(setup.job), setup, { ...file, ...range });
  // Failing the task makes Spark try it again, perhaps on another machine.
  if (result.kind === "failed") throw new WarcsmithError(result.failure.code, result.failure.message);
  return result;
}

/**
 * Writes one partition of a sorted result to parts. Each input line starts with the partition's number and a tab. For
 * each part, it prints that number, the part's position in the partition, its name, and how many lines it has.
 */
async function storeRows(): Promise<void> {
  let partition: string | undefined;
  let position = 0;
  const writer = new PartWriter(work, (name, lineCount) => {
    writeToSpark(`${partition} ${position} ${name} ${lineCount}\n`);
    position++;
  });
  for await (const lines of readLineBatches(process.stdin)) {
    for (const line of lines) {
      partition ??= line.split("\t", 1)[0]!;
      const writing = writer.add(line.slice(partition.length + 1));
      if (writing) await writing;
    }
  }
  await writer.flush();
}

async function runTasks(stepNumber: number): Promise<void> {
  for await (const lines of readLineBatches(process.stdin)) {
    for (const line of lines) await runTask(stepNumber, Number(line));
  }
}

/** Exits once both streams are flushed. The program may not end by itself, since a user's job can leave a timer running. */
function flushAndExit(status: number): void {
  writeToSpark("", () => process.stderr.write("", () => process.exit(status)));
}

async function main(argument: string): Promise<void> {
  exitWithParent();
  try {
    if (argument === "store") await storeRows();
    else await runTasks(Number(argument));
    flushAndExit(0);
  } catch (error) {
    const failure = toRemoteFailure(error);
    process.stderr.write(`${failure.message}\n${failureMark(failure)}`);
    flushAndExit(1);
  }
}

void main(process.argv[2]!);
