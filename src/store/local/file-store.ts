// A local collection's `files` and `ledger` folders.
import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  type Stats,
} from "node:fs";
import { chmod, copyFile, open, rename, stat } from "node:fs/promises";
import { join } from "node:path";
import { systemReason } from "../../message/error.js";
import { WarcError } from "../../message/problem.js";
import { unreadable } from "../../storage/input.js";
import { descriptorSource } from "../../storage/node/file-source.js";
import { copyTo } from "../../storage/node/files.js";
import { PendingFile } from "../../storage/node/pending-file.js";
import { isS3Url } from "../../storage/s3/address.js";
import type { Source } from "../../storage/source.js";
import type { StoredFile, WritableFileStore } from "../backend.js";
import { checksumOf, fileChanged, stampOf } from "../checksum.js";
import { damagedJson, parseStoredJson } from "../stored-format.js";
import { writeStoredJson } from "./json-file.js";

const LEDGER_EXTENSION = ".json";
const LEDGER_REMEDY = "delete it, and ingest its file again";
const OWNER_READ_WRITE = 0o600;

/** The result of hashing a file again because its stamp differed from the ledger's. */
interface ContentCheck {
  readonly stamp: string;
  readonly isUnchanged: Promise<boolean>;
}

export class LocalFileStore implements WritableFileStore {
  readonly #folder: string;
  /** The ledger entries that have been read, by name. */
  readonly #entries = new Map<string, StoredFile>();
  readonly #contentChecks = new Map<string, ContentCheck>();

  constructor(folder: string) {
    this.#folder = folder;
  }

  async list(): Promise<StoredFile[]> {
    return readdirSync(join(this.#folder, "ledger"))
      .filter((name) => name.endsWith(LEDGER_EXTENSION))
      .sort()
      .map((name) => this.#readEntry(name.slice(0, -LEDGER_EXTENSION.length))!);
  }

  async get(name: string): Promise<StoredFile | undefined> {
    return this.#entries.get(name) ?? this.#readEntry(name);
  }

  async put(file: StoredFile, copyFrom?: string): Promise<void> {
    const stamp = copyFrom === undefined ? file.stamp : await this.#copyIn(copyFrom, file);
    await writeStoredJson(this.#entryPath(file.name), { ...file, stamp });
    this.#entries.delete(file.name);
  }

  async remove(name: string): Promise<void> {
    // The entry goes last, so that a crash leaves no copy that the ledger does not list.
    rmSync(join(this.#folder, "files", name), { force: true });
    rmSync(this.#entryPath(name), { force: true });
    this.#entries.delete(name);
  }

  locate({ name, path }: StoredFile): string {
    return path ?? join(this.#folder, "files", name);
  }

  async open(file: StoredFile, entry?: string): Promise<Source> {
    const path = this.locate(file);
    if (isS3Url(path)) {
      const { openObject } = await import("../s3/object.js");
      return openObject(path, file, entry);
    }
    let descriptor: number;
    try {
      descriptor = openSync(path, "r");
    } catch (cause) {
      const error = existsSync(path) ? unreadable(path, 0, cause) : fileChanged(path, "is gone");
      return this.#openIfMoved(file, entry, error);
    }
    const stats = fstatSync(descriptor);
    if (stampOf(stats) !== file.stamp && !(await this.#hasSameContent(file, stats))) {
      closeSync(descriptor);
      return this.#openIfMoved(file, entry, fileChanged(path, "has changed since it was ingested"));
    }
    const [start, size] = entry === undefined ? [0, file.size] : file.entries![entry]!;
    const name = entry ? `${path}#${entry}` : path;
    return descriptorSource(descriptor, start, size, name, () => closeSync(descriptor));
  }

  /** Another ingest may have found the file at a new path, or copied it in. If none has, this throws `error`. */
  #openIfMoved(file: StoredFile, entry: string | undefined, error: unknown): Promise<Source> {
    const current = this.#readEntry(file.name);
    if (!current || current.path === file.path) throw error;
    return this.open(current, entry);
  }

  /** Copying a store, or touching a file, changes only the stamp. The file is hashed once for each new stamp. */
  async #hasSameContent(file: StoredFile, stats: Stats): Promise<boolean> {
    if (stats.size !== file.size) return false;
    const stamp = stampOf(stats);
    let check = this.#contentChecks.get(file.name);
    if (check?.stamp !== stamp) {
      const isUnchanged = checksumOf(this.locate(file)).then(
        ({ sha256 }) => sha256 === file.sha256,
        () => false,
      );
      check = { stamp, isUnchanged };
      this.#contentChecks.set(file.name, check);
    }
    return check.isUnchanged;
  }

  /** Copies a file in, and returns the copy's stamp. The copy gets its final name only when it is safely on disk. */
  async #copyIn(source: string, file: StoredFile): Promise<string> {
    const path = this.locate(file);
    const partialPath = join(this.#folder, "scratch", "copy");
    try {
      if (isS3Url(source))
        await copyTo(source, new PendingFile(partialPath, { overwrite: true }), file.sha256);
      else await copyFile(source, partialPath, constants.COPYFILE_FICLONE);
      // The copy of a read-only file is read-only too, and could then not be opened for the sync.
      const { mode } = await stat(partialPath);
      await chmod(partialPath, mode | OWNER_READ_WRITE);
      const handle = await open(partialPath, "r+");
      await handle.sync().finally(() => handle.close());
      await rename(partialPath, path);
      return stampOf(await stat(path));
    } catch (cause) {
      const detail = `cannot copy ${source} here: ${systemReason(cause)}`;
      throw new WarcError({ code: "unwritable", file: path, offset: 0, detail }, { cause });
    }
  }

  #entryPath(name: string): string {
    return join(this.#folder, "ledger", name + LEDGER_EXTENSION);
  }

  #readEntry(name: string): StoredFile | undefined {
    const path = this.#entryPath(name);
    if (!existsSync(path)) return undefined;
    const text = readFileSync(path, "utf8");
    const { format: _, ...file } = parseStoredJson<StoredFile & { format: number }>(
      text,
      path,
      LEDGER_REMEDY,
    );
    if (file.name !== name || typeof file.sha256 !== "string")
      throw damagedJson(path, "it lacks fields", LEDGER_REMEDY);
    this.#entries.set(name, file);
    return file;
  }
}
