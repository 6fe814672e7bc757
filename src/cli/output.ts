// Where a command's data goes: to standard output, or to the file that `--output` names.
import { KIB } from "../message/bytes.js";
import { escapeProse } from "../message/escape.js";
import { type OutputFile, type OutputFileOptions, withOutputFile } from "../tools/output/file.js";
import type { CommandSession } from "./session.js";
import { writeToStdout } from "./standard-streams.js";
import { isTerminal } from "./terminal.js";

/** The flags that choose a command's output. */
export interface OutputFlags {
  readonly output?: string;
  readonly force?: boolean;
}

/** Whether the flags name a file, and not standard output. */
export function namesFile<Flags extends OutputFlags>(
  flags: Flags,
): flags is Flags & { readonly output: string } {
  return flags.output !== undefined && flags.output !== "-";
}

/** Buffered lines are flushed when they reach this size, or when a line is added after this much time. */
const FLUSH_SIZE = 64 * KIB;
const FLUSH_INTERVAL_MS = 100;

type Destination = Pick<OutputFile, "write"> & Partial<OutputFile>;

/** Writes a command's data as lines or as bytes. */
export class CommandOutput {
  readonly isTerminal: boolean;
  /** Whether no line has been added yet. */
  hasNoLines = true;
  readonly #destination: Destination;
  #bufferedText = "";
  #nextFlushTime = Date.now() + FLUSH_INTERVAL_MS;

  constructor(destination: Destination, toTerminal: boolean) {
    this.#destination = destination;
    this.isTerminal = toTerminal;
  }

  /** Returns an output that writes to standard output. On a terminal, it escapes control characters. */
  static stdout(session: CommandSession): CommandOutput {
    if (!isTerminal(1)) return new CommandOutput({ write: writeToStdout }, false);
    const decoder = new TextDecoder();
    const writeToTerminal = (bytes: Uint8Array): void => {
      session.progress.clear();
      process.stdout.write(escapeProse(decoder.decode(bytes, { stream: true })));
    };
    return new CommandOutput({ write: writeToTerminal }, true);
  }

  /** Adds a line to the buffer. It returns a promise only when it flushes the buffer. */
  line(text: string): Promise<void> | undefined {
    this.hasNoLines = false;
    this.#bufferedText += `${text}\n`;
    const isFlushDue = this.#bufferedText.length >= FLUSH_SIZE || Date.now() >= this.#nextFlushTime;
    return isFlushDue ? this.flush() : undefined;
  }

  /** Writes bytes at once, ahead of any lines that are still buffered. */
  async write(bytes: Uint8Array): Promise<void> {
    await this.#destination.write(bytes);
  }

  /** If the output is compressed, makes what follows start a new gzip member or zstd frame. */
  async endMember(): Promise<void> {
    await this.#destination.endMember?.();
  }

  /** Writes the buffered lines. */
  flush(): Promise<void> {
    const bytes = Buffer.from(this.#bufferedText);
    this.#bufferedText = "";
    this.#nextFlushTime = Date.now() + FLUSH_INTERVAL_MS;
    return this.write(bytes);
  }
}

/**
 * Opens a command's output, runs `work`, and closes the output. A file gets its name only once it is complete, and only
 * if no input was lost.
 */
export async function withOutput(
  flags: OutputFlags & Pick<OutputFileOptions, "isPayload">,
  inputs: readonly unknown[],
  session: CommandSession,
  work: (output: CommandOutput) => Promise<void>,
): Promise<void> {
  if (!namesFile(flags)) {
    const stdout = CommandOutput.stdout(session);
    await work(stdout);
    await stdout.flush();
    return;
  }
  await withOutputFile(
    flags.output,
    { overwrite: flags.force, inputs, isPayload: flags.isPayload },
    async (file) => {
      // An empty folder is known to be lost already, and then the work would be wasted.
      session.lostInputs.throwIfAny();
      const output = new CommandOutput(file, false);
      await work(output);
      await output.flush();
      session.lostInputs.throwIfAny();
    },
  );
}
