// The protocol between the driver and the executors.
//
// A step is a list of tasks of one kind. The driver describes it in files in the work folder, and tells Spark only its
// number. Each task then gets its own number on standard input, and looks up its input in those files.
import type { ClusterFile, ClusterTaskKind } from "../cluster.js";

/** The bytes of one file that a task works on. */
export interface FileShare {
  /** The file's index in the driver's list. */
  readonly fileIndex: number;
  readonly file: ClusterFile;
  readonly start: number;
  readonly end: number;
}

/** A step whose tasks read shares of input files, and write one result file for each range. */
export interface FileStep {
  readonly kind: ClusterTaskKind;
  readonly setup: unknown;
  readonly tasks: FileShare[][];
}

/** A file of lines that a task passes to Spark as rows. */
export interface PartToLoad {
  readonly path: string;
  /** If this is set, each line gets one more field, a number that counts up from here. */
  readonly firstId?: number;
}

/** A step whose tasks print the lines of some parts. */
interface LoadStep {
  readonly kind: "load";
  readonly tasks: PartToLoad[][];
}

export type SparkStep = FileStep | LoadStep;

/** A step's description is split into files of this many tasks, so that no task has to read all of a large one. */
export const TASKS_PER_STEP_FILE = 256;

/** The environment variable that gives executors the work folder. */
export const WORK_VARIABLE = "WARCSMITH_SPARK_WORK";

/** Returns the name of the file that describes a task. */
export function stepFileName(stepNumber: number, taskNumber: number): string {
  return `step-${stepNumber}-${Math.floor(taskNumber / TASKS_PER_STEP_FILE)}`;
}

/** Returns the name of the file with the result of the range that starts at `start`. */
export function resultFileName(stepNumber: number, fileIndex: number, start: number): string {
  return `result-${stepNumber}-${fileIndex}-${start}`;
}

/** Returns the path that a local module has under the executors' folder `job`: forward slashes, and no drive letter. */
export function shippedPath(path: string): string {
  return path.replace(/^\w:/, "").replaceAll("\\", "/");
}
