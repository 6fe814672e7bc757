// Where a command's data goes: to standard output, or to the file that `--output` names.
import { KIB } from "../message/bytes.js";
import { escapeProse } from "../message/escape.js";
import { openOutput } from "../write/node/outputs.js";
import type { CommandSession } from "./session.js";
import { writeToStdout } from "./standard-streams.js";
import { isTerminal } from "./terminal.js";

/** The flags that choose a command's output. */
export interface OutputFlags {
  readonly output?: string;
  readonly force?: boolean;
}

/** Buffered lines are flushed when they reach this size, or when a line is added after this much time. */
const FLUSH_SIZE = 64 * KIB;
const FLUSH_INTERVAL_MS = 100;

/** Writes a command's data as lines or as bytes. */
export class CommandOutput {
  readonly isTerminal: boolean;
  readonly #writeBytes: (bytes: Uint8Array) => void | Promise<void>;
  #bufferedText = "";
  #nextFlushTime = Date.now() + FLUSH_INTERVAL_MS;

  constructor(writeBytes: (bytes: Uint8Array) => void | Promise<void>, toTerminal: boolean) {
    this.#writeBytes = writeBytes;
    this.isTerminal = toTerminal;
  }

  /** Returns an output that writes to standard output. On a terminal, it escapes control characters. */
  static stdout(session: CommandSession): CommandOutput {
    if (!isTerminal(1)) return new CommandOutput(writeToStdout, false);
    const decoder = new TextDecoder();
    const writeToTerminal = (bytes: Uint8Array): void => {
      session.progress.clear();
      process.stdout.write(escapeProse(decoder.decode(bytes, { stream: true })));
    };
    return new CommandOutput(writeToTerminal, true);
  }

  /** Adds a line to the buffer. It returns a promise only when it flushes the buffer. */
  line(text: string): Promise<void> | undefined {
    this.#bufferedText += `${text}\n`;
    const isFlushDue = this.#bufferedText.length >= FLUSH_SIZE || Date.now() >= this.#nextFlushTime;
    return isFlushDue ? this.flush() : undefined;
  }

  /** Writes bytes at once, ahead of any lines that are still buffered. */
  async write(bytes: Uint8Array): Promise<void> {
    await this.#writeBytes(bytes);
  }

  /** Writes the buffered lines. */
  flush(): Promise<void> {
    const bytes = Buffer.from(this.#bufferedText);
    this.#bufferedText = "";
    this.#nextFlushTime = Date.now() + FLUSH_INTERVAL_MS;
    return this.write(bytes);
  }
}

/** Opens a command's output, runs `work`, and closes the output. A file gets its name only once it is complete. */
export async function withOutput(
  { output: path, force }: OutputFlags,
  inputs: readonly unknown[],
  session: CommandSession,
  work: (output: CommandOutput) => Promise<void>,
): Promise<void> {
  if (path === undefined || path === "-") {
    const stdout = CommandOutput.stdout(session);
    await work(stdout);
    await stdout.flush();
    return;
  }
  const file = openOutput(path, { overwrite: force, inputs });
  const output = new CommandOutput((bytes) => file.write(bytes), false);
  try {
    // S3 reports an existing object on the first write, so make that write before the work starts.
    await file.write(new Uint8Array());
    await work(output);
    await output.flush();
    if (isWorthKeeping(session, inputs.length, file.replaces)) await file.close();
    else await file.abort(undefined);
  } catch (error) {
    await file.abort(undefined);
    throw error;
  }
}

/** There is no result if no input could be read, and an incomplete result never replaces an earlier file. */
function isWorthKeeping(
  session: CommandSession,
  inputCount: number,
  replacesFile: boolean | undefined,
): boolean {
  if (inputCount === 0) return !session.failed;
  return replacesFile ? session.failedInputs === 0 : session.failedInputs < inputCount;
}
