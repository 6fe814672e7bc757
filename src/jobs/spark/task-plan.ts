// Divides input files among Spark's tasks.
import { KIB, MIB } from "../../message/bytes.js";
import type { ClusterFile } from "../cluster.js";
import { UNKNOWN_SIZE } from "../file-layout.js";
import { RANGE_SIZE } from "../job.js";
import type { FileShare } from "./steps.js";

/** Starting Node and warming it up takes a second, so a task is large enough to take many seconds. */
const MAX_TASK_BYTES = 256 * MIB;
/** Opening a file takes time too, so a smaller file counts as this many bytes. */
const MIN_FILE_BYTES = 256 * KIB;

/** Returns the shares of each task. A task gets several small files, or some consecutive ranges of a large one. */
export function planTasks(files: readonly ClusterFile[], cores: number): FileShare[][] {
  const taskBytes = bytesPerTask(files, cores);
  const tasks: FileShare[][] = [];
  let room = 0;
  for (const [fileIndex, file] of files.entries()) {
    let start = 0;
    while (start < file.size) {
      if (room <= 0) {
        tasks.push([]);
        room = taskBytes;
      }
      const end = file.isSplittable ? Math.min(file.size, start + roundUpToRanges(room)) : file.size;
      tasks.at(-1)!.push({ fileIndex, file, start, end });
      // A file of unknown size may be large, so it fills its task.
      room -= file.size === UNKNOWN_SIZE ? taskBytes : Math.max(end - start, MIN_FILE_BYTES);
      start = end;
    }
  }
  return tasks;
}

/** Chooses a task size that gives every core the same number of tasks. */
function bytesPerTask(files: readonly ClusterFile[], cores: number): number {
  const totalBytes = files.reduce((sum, { size }) => sum + Math.max(size, MIN_FILE_BYTES), 0);
  const tasksPerCore = Math.ceil(totalBytes / cores / MAX_TASK_BYTES);
  return roundUpToRanges(totalBytes / (cores * tasksPerCore));
}

function roundUpToRanges(bytes: number): number {
  return RANGE_SIZE * Math.ceil(bytes / RANGE_SIZE);
}
