// Bulky results pass between tasks as files. Each has a name of its own, so a task that runs twice doubles nothing.
import { randomUUID } from "node:crypto";
import { existsSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { unfinished } from "../storage/node/pending-file.js";
import { inside, makeFolder } from "../storage/node/files.js";
import { isS3Url } from "../storage/s3/address.js";
import { MIB } from "../message/bytes.js";
import { systemReason } from "../message/error.js";

const s3 = (): Promise<typeof import("../storage/s3/objects.js")> => import("../storage/s3/objects.js");

/** A folder, or a prefix in S3, that every task of a job can reach. */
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

  /** A new one inside this. */
  child(): WorkFolder {
    const path = this.locate(`warcsmith-${randomUUID()}`);
    makeFolder(path);
    return new WorkFolder(path);
  }

  locate(name: string): string {
    return inside(this.path, name);
  }

  /** Returns the name. A file whose name is given may be written twice at once, and is whole all the same. */
  async put(data: Uint8Array | string, given?: string): Promise<string> {
    const unique = randomUUID();
    try {
      if (isS3Url(this.path)) await (await s3()).putObject(this.locate(given ?? unique), data);
      else {
        writeFileSync(this.locate(unique), data);
        if (given) renameSync(this.locate(unique), this.locate(given));
      }
    } catch (cause) {
      throw new Error(`cannot write temporary data in ${this.path}: ${systemReason(cause)}`, { cause });
    }
    return given ?? unique;
  }

  async find(name: string): Promise<Buffer | undefined> {
    const path = this.locate(name);
    if (!isS3Url(path)) return existsSync(path) ? readFileSync(path) : undefined;
    // It is no fault of the archive that is being read, so it is no WarcError.
    return (await s3())
      .findObject(path)
      .catch((cause: Error) => Promise.reject(new Error(cause.message, { cause })));
  }

  async read(name: string): Promise<Buffer> {
    const bytes = await this.find(name);
    if (!bytes) throw new Error(`the temporary file ${this.locate(name)} is missing`);
    return bytes;
  }

  /** Reads a file for the last time. */
  async take(name: string): Promise<Buffer> {
    const bytes = await this.read(name);
    if (!isS3Url(this.path)) rmSync(this.locate(name));
    return bytes;
  }

  async remove(): Promise<void> {
    if (isS3Url(this.path)) await (await s3()).deletePrefix(`${this.path}/`);
    else rmSync(this.path, { recursive: true, force: true, maxRetries: 3 });
    unfinished.delete(this.path);
  }
}

/** Lines on their way into files of a work folder. */
export class Spill {
  readonly #work: WorkFolder;
  readonly #onPart: (name: string, lines: number) => void;
  #text = "";
  #count = 0;

  constructor(work: WorkFolder, onPart: (name: string, lines: number) => void) {
    this.#work = work;
    this.#onPart = onPart;
  }

  /** A promise comes back when there is something to wait for. */
  add(line: string): Promise<void> | undefined {
    this.#count++;
    return (this.#text += `${line}\n`).length >= 8 * MIB ? this.flush() : undefined;
  }

  async flush(): Promise<void> {
    const text = this.#text;
    const count = this.#count;
    this.#text = "";
    this.#count = 0;
    if (text !== "") this.#onPart(await this.#work.put(text), count);
  }
}

/** The lines of what a `Spill` wrote. */
export function spilled(bytes: Buffer): string[] {
  return bytes.toString("utf8", 0, bytes.length - 1).split("\n");
}
