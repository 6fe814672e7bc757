import { existsSync, type Stats, statSync } from "node:fs";

/** An output that would destroy something. */
export class OutputRefused extends Error {
  override readonly name = "OutputRefused";
}

function stat(path: unknown): Stats | undefined {
  return (typeof path === "string" || path instanceof URL) && existsSync(path) ? statSync(path) : undefined;
}

/** Refuses an output that exists, unless it may be replaced, and one that is an input under any name. */
export function checkOutput(
  path: string,
  overwrite: boolean | undefined,
  inputs: Iterable<unknown> = [],
): void {
  const output = stat(path);
  if (!output) return;
  if (output.isDirectory()) throw new OutputRefused(`${path} is a folder`);
  if (!output.isFile()) return;
  for (const input of inputs) {
    const other = stat(input);
    if (other?.ino === output.ino && other.dev === output.dev) {
      throw new OutputRefused(`${path} is also an input; choose another name for the output`);
    }
  }
  if (!overwrite) throw new OutputRefused(`${path} already exists`, { cause: "exists" });
}

/** Whether a path names a pipe or a device, which is written in place. */
export function isSpecialFile(path: string): boolean {
  return stat(path)?.isFile() === false;
}
