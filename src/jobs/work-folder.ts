// Large results pass between tasks as files, which are called parts. Each part has a unique name, and counts only if
// its task reports that name, so a task that runs twice duplicates nothing.
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { MIB } from "../message/bytes.js";
import { messageOf, systemReason, WarcsmithError } from "../message/error.js";
import { joinLocation, makeFolder } from "../storage/node/files.js";
import { unfinishedPaths } from "../storage/node/pending-file.js";
import { isS3Url } from "../storage/s3/address.js";
import { makeTemporaryFolder } from "../storage/node/temporary-folder.js";

/** A part is written when its lines reach this many characters. */
const PART_SIZE = 8 * MIB;

/** The S3 client is large, so it is loaded only for a folder in S3. */
function loadS3(): Promise<typeof import("../storage/s3/objects.js")> {
  return import("../storage/s3/objects.js");
}

/** A folder, or a prefix in S3, for the temporary files of a job. Every task of the job can reach it. */
export class WorkFolder {
  readonly path: string;

  constructor(path: string) {
    this.path = path;
  }

  /** Creates a work folder in the system's temporary folder. The command removes it if it is stopped by a signal. */
  static temporary(): WorkFolder {
    const path = makeTemporaryFolder();
    unfinishedPaths.add(path);
    return new WorkFolder(path);
  }

  /** Creates a work folder inside this one. */
  child(): WorkFolder {
    const path = this.locate(`warcsmith-${randomUUID()}`);
    makeFolder(path);
    return new WorkFolder(path);
  }

  /** Returns the path or URL of a file in this folder. */
  locate(name: string): string {
    return joinLocation(this.path, name);
  }

  /**
   * Writes a file and returns its name, which is a new one unless `fixedName` is given. The write is atomic, so two
   * attempts at a task may write the same fixed name at once.
   */
  async put(data: Uint8Array | string, fixedName?: string): Promise<string> {
    const uniqueName = randomUUID();
    const name = fixedName ?? uniqueName;
    try {
      if (isS3Url(this.path)) {
        const { putObject } = await loadS3();
        await putObject(this.locate(name), data);
      } else {
        writeFileSync(this.locate(uniqueName), data);
        if (fixedName) renameSync(this.locate(uniqueName), this.locate(fixedName));
      }
    } catch (cause) {
      const message = `cannot write temporary data in ${this.path}: ${systemReason(cause)}`;
      throw new WarcsmithError("io-failed", message, { cause });
    }
    return name;
  }

  /** Reads a file, or returns `undefined` if it does not exist. */
  async find(name: string): Promise<Buffer | undefined> {
    const path = this.locate(name);
    try {
      if (!isS3Url(path)) return existsSync(path) ? readFileSync(path) : undefined;
      const { findObject } = await loadS3();
      return await findObject(path);
    } catch (cause) {
      // This must not be a `WarcError`, or callers would blame the archive that they are reading and go on to the next.
      throw new WarcsmithError("io-failed", messageOf(cause), { cause });
    }
  }

  /** Reads a file that has to exist. */
  async read(name: string): Promise<Buffer> {
    const bytes = await this.find(name);
    if (!bytes) throw new WarcsmithError("io-failed", `the temporary file ${this.locate(name)} is missing`);
    return bytes;
  }

  /** Reads a file that is not needed again. A local file is deleted at once, and an S3 object with the folder. */
  async take(name: string): Promise<Buffer> {
    const bytes = await this.read(name);
    if (!isS3Url(this.path)) rmSync(this.locate(name));
    return bytes;
  }

  /** Deletes the folder and everything in it. */
  async remove(): Promise<void> {
    if (isS3Url(this.path)) {
      const { deletePrefix } = await loadS3();
      await deletePrefix(`${this.path}/`);
    } else {
      rmSync(this.path, { recursive: true, force: true, maxRetries: 3 });
    }
    unfinishedPaths.delete(this.path);
  }
}

/** Buffers lines, and writes them to a work folder in parts of about 8 MiB. */
export class PartWriter {
  readonly #work: WorkFolder;
  readonly #onPart: (name: string, lineCount: number) => void;
  #text = "";
  #lineCount = 0;

  /** `onPart` is called after each part is written. */
  constructor(work: WorkFolder, onPart: (name: string, lineCount: number) => void) {
    this.#work = work;
    this.#onPart = onPart;
  }

  /** Adds a line. It returns a promise only when it writes a part. */
  add(line: string): Promise<void> | undefined {
    this.#text += `${line}\n`;
    this.#lineCount++;
    return this.#text.length >= PART_SIZE ? this.flush() : undefined;
  }

  /** Writes the buffered lines, if there are any, as a part. */
  async flush(): Promise<void> {
    const text = this.#text;
    const lineCount = this.#lineCount;
    this.#text = "";
    this.#lineCount = 0;
    if (lineCount > 0) this.#onPart(await this.#work.put(text), lineCount);
  }
}

/** Splits the bytes of a part into its lines. */
export function linesOfPart(bytes: Buffer): string[] {
  return bytes.toString("utf8", 0, bytes.length - 1).split("\n");
}
