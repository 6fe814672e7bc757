// Writes to standard output and standard error, either of which may be a pipe that its reader has closed.
//
// Data and messages go straight to the file descriptors. Using `process.stdout` or `process.stderr` loads Node's
// stream classes, which takes longer than listing a small file.
import { writeSync } from "node:fs";
import { messageOf, WarcsmithError } from "../message/error.js";

const STDOUT = 1;
const STDERR = 2;

/** The system's error codes for a pipe or socket that has no reader any more. Windows gives `EOF`. */
const CLOSED_PIPE_CODES = new Set(["EPIPE", "EOF", "ECONNRESET"]);

/** The program that was reading standard output has stopped, as `head` does. The command ends quietly. */
export class StdoutClosed extends WarcsmithError {
  override readonly name = "StdoutClosed";

  constructor() {
    super("closed", "standard output is closed");
  }
}

/** Writes a command's data to standard output. It throws `StdoutClosed` if nothing reads that any more. */
export async function writeToStdout(bytes: Uint8Array): Promise<void> {
  let written = 0;
  while (written < bytes.length) {
    try {
      written += writeSync(STDOUT, bytes, written);
    } catch (cause) {
      if (isClosedPipe(cause)) throw new StdoutClosed();
      if (!isFullPipe(cause)) throw unwritableStdout(cause);
      await new Promise((resolve) => setTimeout(resolve, 1));
    }
  }
}

/** Prints a short text, such as the help, on standard output. If nothing reads that any more, the text is dropped. */
export function printToStdout(text: string): void {
  try {
    print(STDOUT, text);
  } catch (cause) {
    if (!isClosedPipe(cause)) throw unwritableStdout(cause);
  }
}

/** Prints a message on standard error. */
export function printToStderr(text: string): void {
  try {
    print(STDERR, text);
  } catch {
    // There is nowhere left to report that standard error cannot be written.
  }
}

function print(descriptor: typeof STDOUT | typeof STDERR, text: string): void {
  const bytes = Buffer.from(text);
  let written = 0;
  try {
    // A Windows console shows UTF-8 properly only through the stream.
    if (process.platform !== "win32") written = writeSync(descriptor, bytes);
  } catch (error) {
    if (!isFullPipe(error)) throw error;
  }
  if (written === bytes.length) return;
  // The stream waits until the pipe has room for the rest. The reader may close the pipe instead.
  const stream = descriptor === STDOUT ? process.stdout : process.stderr;
  if (stream.listenerCount("error") === 0) stream.on("error", () => undefined);
  stream.write(bytes.subarray(written));
}

function isClosedPipe(error: unknown): boolean {
  return CLOSED_PIPE_CODES.has((error as NodeJS.ErrnoException).code ?? "");
}

function isFullPipe(error: unknown): boolean {
  return (error as NodeJS.ErrnoException).code === "EAGAIN";
}

function unwritableStdout(cause: unknown): WarcsmithError {
  return new WarcsmithError("io-failed", `cannot write the output: ${messageOf(cause)}`, { cause });
}
