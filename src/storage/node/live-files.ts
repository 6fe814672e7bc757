// Tells a file that a running program is writing from one that a dead program left. It asks the operating system, so
// there is no lock file that could go stale. Programs on other machines, in other containers or of other users are unseen.
import type * as ChildProcess from "node:child_process";
import {
  closeSync,
  constants,
  existsSync,
  lstatSync,
  openSync,
  readdirSync,
  readlinkSync,
  statSync,
} from "node:fs";
import { basename, resolve } from "node:path";
import { require } from "../../runtime/require.js";

/** libuv's flag for opening a file on Windows only if nobody else has it open. */
const UV_FS_O_EXLOCK = 0x1000_0000;

/** Whether any process, including this one, has a file open for writing. */
export function isBeingWritten(path: string): boolean {
  if (!existsSync(path)) return false;
  if (process.platform === "linux") return isWrittenOnLinux(path);
  return process.platform === "win32" ? isOpenOnWindows(path) : isWrittenAccordingToLsof(path);
}

function isWrittenOnLinux(path: string): boolean {
  const processIds = readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  return processIds.some((id) => descriptorsOf(id).some((descriptor) => writesTo(descriptor, path)));
}

function descriptorsOf(processId: string): string[] {
  const folder = `/proc/${processId}/fd`;
  try {
    return readdirSync(folder).map((name) => `${folder}/${name}`);
  } catch {
    // The process has ended, or belongs to another user.
    return [];
  }
}

/** In `/proc`, a descriptor is a link to its file, and the link's permissions say how the file was opened. */
function writesTo(descriptor: string, path: string): boolean {
  try {
    // Names are compared first, because asking about an unrelated file on a dead network drive would hang.
    if (basename(readlinkSync(descriptor)) !== basename(path)) return false;
    const opened = statSync(descriptor);
    const file = statSync(path);
    const isWritable = (lstatSync(descriptor).mode & constants.S_IWUSR) !== 0;
    return isWritable && opened.ino === file.ino && opened.dev === file.dev;
  } catch {
    // The descriptor has just been closed.
    return false;
  }
}

function isOpenOnWindows(path: string): boolean {
  try {
    closeSync(openSync(path, constants.O_RDONLY | UV_FS_O_EXLOCK));
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EBUSY";
  }
}

/** `lsof -F a` prints a line for each descriptor: `ar` for reading, `aw` for writing, and `au` for both. */
function isWrittenAccordingToLsof(path: string): boolean {
  const { spawnSync } = require("node:child_process") as typeof ChildProcess;
  const { stdout, error } = spawnSync("lsof", ["-F", "a", resolve(path)], { encoding: "utf8" });
  return !error && /^a[wu]$/m.test(stdout);
}
