// How the driver learns why a task failed.
//
// Spark quotes the end of a failed task's standard error in its own log. So an executor prints marks there that say
// which file it is on and what went wrong, and the driver looks for them in the log.
import { type ErrorCode, WarcsmithError } from "../../message/error.js";
import type { ClusterFile } from "../cluster.js";
import type { RemoteFailure } from "../failure.js";
import type { FileShare } from "./steps.js";

const FILE_MARK = /\[warcsmith at (?<fileIndex>\d+)\]/g;
const FAILURE_MARK = /\[warcsmith failed (?<code>[\w-]+) (?<message>[\w-]*)\]/g;
/** What Spark logs when it gives up on a task. */
const LAST_ATTEMPT = /Task (?<taskNumber>\d+) in stage \S+ failed (?<attempts>\d+) times/g;

/** Spark quotes only the last few kilobytes, and the whole mark has to be among them. */
const MAX_MESSAGE_BYTES = 1000;
const MAX_CAUSE_LENGTH = 600;
/** The exit status with which a shell says that it did not find a program. */
const COMMAND_NOT_FOUND = "127";

/** Returns the line that an executor prints before it works on a file. */
export function fileMark(fileIndex: number): string {
  return `[warcsmith at ${fileIndex}]\n`;
}

/** Returns the line that an executor prints when it fails. The message is encoded, so that Spark's log cannot alter it. */
export function failureMark({ code, message }: RemoteFailure): string {
  const encoded = Buffer.from(message).subarray(0, MAX_MESSAGE_BYTES).toString("base64url");
  return `[warcsmith failed ${code} ${encoded}]\n`;
}

/** A statement failed, or Spark itself ended. */
export class SparkFailure extends WarcsmithError {
  override readonly name = "SparkFailure";
  /** What Spark logged while the statement ran. */
  readonly log: string;

  constructor(log: string) {
    super("spark-failed", `Spark failed: ${likeliestCause(log).trim().slice(0, MAX_CAUSE_LENGTH)}`);
    this.log = log;
  }
}

/** Picks the line of Spark's log that best explains a failure. */
function likeliestCause(log: string): string {
  const stackFrameOrRoutine = /^\s+(?:at |\.\.\. )| (?:INFO|WARN) /;
  const lines = log.split("\n").filter((line) => /\S/.test(line) && !stackFrameOrRoutine.test(line));
  return (
    lines.findLast((line) => line.includes("most recent failure")) ??
    lines.find((line) => /error|exception/i.test(line)) ??
    lines.at(-1) ??
    "it ended without a message"
  );
}

/** If Spark gave up on a task, returns an error that names the task's file, with the executor's reason and code. */
export function explainFailure(
  failure: SparkFailure,
  files: readonly ClusterFile[],
  tasks: readonly FileShare[][],
): WarcsmithError {
  const lastAttempt = lastMatch(failure.log, LAST_ATTEMPT);
  if (!lastAttempt) return failure;
  const { taskNumber, attempts } = lastAttempt.groups!;
  const log = failure.log.slice(lastAttempt.index);
  const fileIndex = lastMatch(log, FILE_MARK)?.groups!.fileIndex;
  const file = files[Number(fileIndex)] ?? tasks[Number(taskNumber)]?.[0]?.file;
  const reason = executorFailure(log);
  if (!file && !reason) return failure;
  const { code, message } = reason ?? failure;
  const onFile = file && !message.includes(file.name) ? ` on ${file.name}` : "";
  return new WarcsmithError(code, `a task failed ${attempts} times${onFile}: ${message}`, { cause: failure });
}

/** Reads an executor's failure mark, or else the exit status of its program. */
function executorFailure(log: string): RemoteFailure | undefined {
  const mark = lastMatch(log, FAILURE_MARK)?.groups;
  if (mark)
    return { code: mark.code as ErrorCode, message: Buffer.from(mark.message!, "base64url").toString() };
  const status = /exited with status (\d+)/.exec(log)?.[1];
  if (status === undefined) return undefined;
  const message =
    status === COMMAND_NOT_FOUND ? "an executor has no node on its PATH" : `Node ended with status ${status}`;
  return { code: "spark-failed", message };
}

function lastMatch(text: string, pattern: RegExp): RegExpExecArray | undefined {
  return [...text.matchAll(pattern)].at(-1);
}
