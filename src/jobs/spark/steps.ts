// What the driver asks of executors. A step is described in files of the work folder, and Spark is told only its number.
import type { Item } from "../cluster.js";

/** Each of Spark's tasks gets one number on its standard input: that of a group. */
export type Step =
  /** Each result goes to a file. A group is some ranges of files, and `at` is a file's position in the driver's list. */
  | {
      readonly task: "range" | "checksum";
      readonly setup: unknown;
      readonly groups: { at: number; item: Item; start: number; end: number }[][];
    }
  /** Prints the lines of files. With `firstId`, each line is followed by its number. */
  | { readonly task: "load"; readonly groups: { path: string; firstId?: number }[][] };

/** A step's groups are stored this many to a file, so that no task reads all of a large one. */
export const GROUPS_A_FILE = 256;

export const stepFile = (step: number, group: number): string =>
  `step-${step}-${Math.floor(group / GROUPS_A_FILE)}`;
export const resultFile = (step: number, at: number, start: number): string =>
  `result-${step}-${at}-${start}`;

/** The variable that gives executors the work folder. */
export const WORK_VARIABLE = "WARCSMITH_SPARK_WORK";

/** Spark quotes the end of a failed task's standard error. These marks in it say where the task was, and why it failed. */
export const AT_MARK = /\[warcsmith at (\d+)\]/g;
export const FAILURE_MARK = /\[warcsmith failed ([\w-]+)\]/g;

/** Where a module of this machine is among an executor's files, after `job`. */
export function shippedPath(path: string): string {
  return path.replace(/^\w:/, "").replaceAll("\\", "/");
}
