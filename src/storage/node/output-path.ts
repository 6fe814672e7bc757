import { existsSync, type Stats, statSync } from "node:fs";
import { type FailureCode, WarcsmithError } from "../../message/error.js";
import { isS3Url } from "../s3/address.js";

/** An output that would destroy something. */
export class OutputRefused extends WarcsmithError {
  override readonly name = "OutputRefused";

  constructor(message: string, code: FailureCode = "output-refused") {
    super(code, message);
  }
}

function stat(path: unknown): Stats | undefined {
  return (typeof path === "string" || path instanceof URL) && existsSync(path) ? statSync(path) : undefined;
}

export function isSameFile(input: unknown, path: string): boolean {
  const a = stat(input);
  const b = stat(path);
  return a !== undefined && a.ino === b?.ino && a.dev === b.dev;
}

/** For work that keeps its state beside its output, or that makes a tree of files. */
export function refuseS3(path: string): void {
  if (isS3Url(path))
    throw new OutputRefused(
      `this cannot write straight to ${path}; name a local output, and copy that there`,
    );
}

/** Refuses an output that exists, unless it may be replaced, and one that is an input under any name. */
export function checkOutput(path: string, overwrite: boolean | undefined, inputs: readonly unknown[]): void {
  const output = stat(path);
  if (!output) return;
  if (output.isDirectory()) throw new OutputRefused(`${path} is a folder`);
  if (!output.isFile()) return;
  if (inputs.some((input) => isSameFile(input, path))) {
    throw new OutputRefused(`${path} is also an input; choose another name for the output`);
  }
  if (!overwrite) throw new OutputRefused(`${path} already exists`, "output-exists");
}

/** Whether a path names a pipe or a device, which is written in place. */
export function isSpecialFile(path: string): boolean {
  return stat(path)?.isFile() === false;
}

export function isRegularFile(path: string): boolean {
  return stat(path)?.isFile() === true;
}
