import { writeSync } from "node:fs";
import { openOutput } from "../write/node/outputs.js";
import { KIB } from "../message/bytes.js";
import { escapeProse } from "../message/escape.js";
import { messageOf } from "../message/error.js";
import type { Session } from "./session.js";
import { isTerminal } from "./terminal.js";

export interface OutputFlags {
  readonly output?: string;
  readonly force?: boolean;
}

/** Whoever was reading stdout has stopped, as `head` does. That is no failure. */
export class ReaderGone extends Error {}

const FLUSH_MS = 100;

/** A command's data, going to stdout or to a file. On a terminal, control characters are escaped. */
export class Output {
  readonly isTerminal: boolean;
  readonly #send: (bytes: Uint8Array) => void | Promise<void>;
  #text = "";
  #due = Date.now() + FLUSH_MS;

  constructor(send: (bytes: Uint8Array) => void | Promise<void>, terminal: boolean) {
    this.#send = send;
    this.isTerminal = terminal;
  }

  static stdout(session: Session): Output {
    if (!isTerminal(1)) return new Output(toPipe, false);
    const decoder = new TextDecoder();
    return new Output((bytes) => {
      session.progress.clear();
      process.stdout.write(escapeProse(decoder.decode(bytes, { stream: true })));
    }, true);
  }

  /** Adds a line. A promise comes back when there is something to wait for. */
  line(text: string): Promise<void> | undefined {
    this.#text += `${text}\n`;
    return this.#text.length >= 64 * KIB || Date.now() >= this.#due ? this.flush() : undefined;
  }

  async write(bytes: Uint8Array): Promise<void> {
    await this.#send(bytes);
  }

  flush(): Promise<void> {
    const bytes = Buffer.from(this.#text);
    this.#text = "";
    this.#due = Date.now() + FLUSH_MS;
    return this.write(bytes);
  }
}

/** `process.stdout` would load the stream classes, which takes longer than listing a small file. */
async function toPipe(bytes: Uint8Array): Promise<void> {
  for (let at = 0; at < bytes.length;) {
    try {
      at += writeSync(1, bytes, at);
    } catch (cause) {
      const { code } = cause as NodeJS.ErrnoException;
      if (code === "EPIPE" || code === "EOF" || code === "ECONNRESET") throw new ReaderGone();
      if (code !== "EAGAIN") throw new Error(`cannot write the output: ${messageOf(cause)}`, { cause });
      await new Promise((resolve) => setTimeout(resolve, 1));
    }
  }
}

/** Runs some work with its output open. A file gets its name only once all of it is written. */
export async function withOutput(
  { output: path, force }: OutputFlags,
  inputs: readonly unknown[],
  session: Session,
  work: (output: Output) => Promise<void>,
): Promise<void> {
  const file =
    path === undefined || path === "-" ? undefined : openOutput(path, { overwrite: force, inputs });
  const output = file ? new Output((bytes) => file.write(bytes), false) : Output.stdout(session);
  try {
    await file?.write(new Uint8Array());
    await work(output);
    await output.flush();
    // With every input unreadable there is no result, and an incomplete one does not replace an earlier file.
    await (session.failedInputs >= (file?.replaces ? 1 : Math.max(1, inputs.length)) ||
    (session.failed && inputs.length === 0)
      ? file?.abort(undefined)
      : file?.close());
  } catch (error) {
    await file?.abort(undefined);
    throw error;
  }
}
