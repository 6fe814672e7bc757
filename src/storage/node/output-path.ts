// Checks that writing to a path will destroy nothing.
import { existsSync, type Stats, statSync } from "node:fs";
import { ArgumentError, type FailureCode, WarcsmithError } from "../../message/error.js";
import { isS3Url } from "../s3/address.js";
import { isBeingWritten } from "./live-files.js";

/** The names of the files that a running command keeps open beside its output. */
const WORKING_FILE = /\.(?:open|frontier(?:-wal)?)$/;

/** The error for an output that is not written, usually because that would destroy an existing file. */
export class OutputRefused extends WarcsmithError {
  override readonly name = "OutputRefused";

  constructor(message: string, code: FailureCode = "output-refused") {
    super(code, message);
  }
}

/** The error for a file that a running program is writing. */
export function stillWritten(path: string): OutputRefused {
  return new OutputRefused(
    `${path} exists, and a running program is still writing it; choose another name for the output`,
  );
}

/** Call this before removing, truncating or renaming a file that an earlier run seems to have left. */
export function refuseLiveFile(path: string): void {
  if (isBeingWritten(path)) throw stillWritten(path);
}

/** Takes any source. One that is not a path, such as a stream, gives `undefined`. */
function statIfExists(source: unknown): Stats | undefined {
  const isPath = typeof source === "string" || source instanceof URL;
  return isPath && existsSync(source) ? statSync(source) : undefined;
}

/** Whether an input is the file at `path`, even under another name or through a link. */
export function isSameFile(input: unknown, path: string): boolean {
  const inputStats = statIfExists(input);
  const pathStats = statIfExists(path);
  if (!inputStats || !pathStats) return false;
  return inputStats.ino === pathStats.ino && inputStats.dev === pathStats.dev;
}

/** Refuses an S3 URL as the output of work that keeps its state beside its output, or that makes a tree of files. */
export function refuseS3(path: string): void {
  if (!isS3Url(path)) return;
  throw new OutputRefused(`this cannot write straight to ${path}; name a local output, and copy that there`);
}

/** Refuses an output that is a folder, an input or a running command's file, or that exists and may not be overwritten. */
export function checkOutput(path: string, overwrite: boolean | undefined, inputs: readonly unknown[]): void {
  const output = statIfExists(path);
  if (!output) return;
  if (output.isDirectory()) throw new OutputRefused(`${path} is a folder`);
  if (!output.isFile()) return;
  refuseInputAsOutput(path, inputs);
  if (WORKING_FILE.test(path)) refuseLiveFile(path);
  if (!overwrite) throw new OutputRefused(`${path} already exists`, "output-exists");
}

/** Refuses an output that is one of the inputs, under any name. */
export function refuseInputAsOutput(path: string | undefined, inputs: readonly unknown[]): void {
  if (path !== undefined && isRegularFile(path) && inputs.some((input) => isSameFile(input, path)))
    throw new OutputRefused(`${path} is also an input; choose another name for the output`);
}

/** Whether a path names a pipe or a device, which is written in place. */
export function isSpecialFile(path: string): boolean {
  return statIfExists(path)?.isFile() === false;
}

/** Whether a path names an existing ordinary file. */
export function isRegularFile(path: string): boolean {
  return statIfExists(path)?.isFile() === true;
}

/** Throws at once if a program has left out an output's path, and not after all the work is done. */
export function requirePath(path: unknown): void {
  if (typeof path !== "string" || path === "") throw new ArgumentError("the output must be a path");
}
