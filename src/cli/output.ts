import { closeSync, fsyncSync, openSync, renameSync, rmSync, writeSync } from "node:fs";
import { checkOutput, isSpecialFile } from "../io/node/output-path.js";
import { KIB } from "../message/bytes.js";
import { escapeProse } from "../message/escape.js";
import { messageOf } from "../message/problem.js";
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
  readonly #descriptor: number;
  readonly #name: string;
  readonly #session: Session;
  #decoder: InstanceType<typeof TextDecoder> | undefined;
  #text = "";
  #due = Date.now() + FLUSH_MS;

  constructor(descriptor: number, name: string, session: Session) {
    this.#descriptor = descriptor;
    this.#name = name;
    this.#session = session;
    this.isTerminal = descriptor === 1 && isTerminal(1);
  }

  /** Adds a line. A promise comes back when there is something to wait for. */
  line(text: string): Promise<void> | undefined {
    this.#text += `${text}\n`;
    return this.#text.length >= 64 * KIB || Date.now() >= this.#due ? this.flush() : undefined;
  }

  async write(bytes: Uint8Array): Promise<void> {
    if (this.isTerminal) {
      this.#session.progress.clear();
      process.stdout.write(
        escapeProse((this.#decoder ??= new TextDecoder()).decode(bytes, { stream: true })),
      );
      return;
    }
    for (let at = 0; at < bytes.length;) {
      try {
        at += writeSync(this.#descriptor, bytes, at);
      } catch (cause) {
        const { code } = cause as NodeJS.ErrnoException;
        if (code === "EPIPE" || code === "EOF" || code === "ECONNRESET") throw new ReaderGone();
        if (code !== "EAGAIN") throw new Error(`cannot write ${this.#name}: ${messageOf(cause)}`, { cause });
        await new Promise((resolve) => setTimeout(resolve, 1));
      }
    }
  }

  flush(): Promise<void> {
    const bytes = Buffer.from(this.#text);
    this.#text = "";
    this.#due = Date.now() + FLUSH_MS;
    return this.write(bytes);
  }
}

/** Runs some work with its output open. A file gets its name only once all of it is written. */
export async function withOutput(
  { output: path, force }: OutputFlags,
  inputs: Iterable<unknown>,
  session: Session,
  work: (output: Output) => Promise<void>,
): Promise<void> {
  const run = async (output: Output): Promise<void> => {
    await work(output);
    await output.flush();
  };
  if (path === undefined || path === "-") return run(new Output(1, "the output", session));
  checkOutput(path, force, inputs);
  if (isSpecialFile(path)) return run(new Output(openSync(path, "w"), path, session));

  const partial = `${path}.${process.pid}.part`;
  const discard = (): void => rmSync(partial, { force: true });
  let descriptor: number;
  try {
    descriptor = openSync(partial, "wx");
  } catch (cause) {
    throw new Error(`cannot write ${path}: ${messageOf(cause).split(",")[0]}`, { cause });
  }
  process
    .once("exit", discard)
    .once("SIGINT", () => process.exit(130))
    .once("SIGTERM", () => process.exit(143));
  await run(new Output(descriptor, path, session));
  fsyncSync(descriptor);
  closeSync(descriptor);
  renameSync(partial, path);
}
