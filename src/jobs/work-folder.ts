// Bulky results pass between tasks as files. Each has a name of its own, so a task that runs twice doubles nothing.
import { randomUUID } from "node:crypto";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { unfinished } from "../io/node/pending-file.js";
import { inside } from "../io/node/places.js";
import { MIB } from "../message/bytes.js";
import { systemReason } from "../message/problem.js";

/** A folder that every task of a job can reach. */
export class WorkFolder {
  readonly path: string;

  constructor(path: string) {
    this.path = path;
  }

  static temporary(): WorkFolder {
    const path = mkdtempSync(join(tmpdir(), "warcsmith-"));
    unfinished.add(path);
    return new WorkFolder(path);
  }

  locate(name: string): string {
    return inside(this.path, name);
  }

  /** Returns the name. */
  async put(data: Uint8Array | string, name: string = randomUUID()): Promise<string> {
    try {
      writeFileSync(this.locate(name), data);
    } catch (cause) {
      throw new Error(`cannot write temporary data in ${this.path}: ${systemReason(cause)}`, { cause });
    }
    return name;
  }

  async find(name: string): Promise<Buffer | undefined> {
    return existsSync(this.locate(name)) ? readFileSync(this.locate(name)) : undefined;
  }

  /** Reads a file for the last time. */
  async take(name: string): Promise<Buffer> {
    const bytes = await this.find(name);
    if (!bytes) throw new Error(`the temporary file ${this.locate(name)} is missing`);
    rmSync(this.locate(name));
    return bytes;
  }

  async remove(): Promise<void> {
    rmSync(this.path, { recursive: true, force: true });
    unfinished.delete(this.path);
  }
}

/** Lines on their way into files of a work folder. */
export class Spill {
  readonly #work: WorkFolder;
  readonly #onPart: (name: string) => void;
  #text = "";

  constructor(work: WorkFolder, onPart: (name: string) => void) {
    this.#work = work;
    this.#onPart = onPart;
  }

  /** A promise comes back when there is something to wait for. */
  add(line: string): Promise<void> | undefined {
    return (this.#text += `${line}\n`).length >= 8 * MIB ? this.flush() : undefined;
  }

  async flush(): Promise<void> {
    const text = this.#text;
    this.#text = "";
    if (text !== "") this.#onPart(await this.#work.put(text));
  }
}
