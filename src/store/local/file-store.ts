import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
} from "node:fs";
import { chmod, copyFile, open, rename, stat } from "node:fs/promises";
import { join } from "node:path";
import { unreadable } from "../../storage/input.js";
import { descriptorSource } from "../../storage/node/file-source.js";
import { PendingFile } from "../../storage/node/pending-file.js";
import { copyTo } from "../../storage/node/files.js";
import { isS3Url } from "../../storage/s3/address.js";
import type { Source } from "../../storage/source.js";
import { WarcError } from "../../message/problem.js";
import { systemReason } from "../../message/error.js";
import { type WritableFileStore, parseStored, type StoredFile } from "../backend.js";
import { checksumOf, fileChanged, stampOf } from "../checksum.js";
import { writeStored } from "./json-file.js";

/** A collection's `files` and `ledger` folders. */
export class LocalFileStore implements WritableFileStore {
  readonly #folder: string;
  readonly #known = new Map<string, StoredFile>();
  /** By name, the latest stamp that differed from the ledger's, and whether the content is the same all the same. */
  readonly #rehashed = new Map<string, { stamp: string; same: Promise<boolean> }>();

  constructor(folder: string) {
    this.#folder = folder;
  }

  async list(): Promise<StoredFile[]> {
    const names = readdirSync(join(this.#folder, "ledger")).filter((name) => name.endsWith(".json"));
    return names.sort().map((name) => this.#read(name.slice(0, -".json".length))!);
  }

  async get(name: string): Promise<StoredFile | undefined> {
    return this.#known.get(name) ?? this.#read(name);
  }

  async put(file: StoredFile, from?: string): Promise<void> {
    const stamp = from === undefined ? file.stamp : await this.#copy(from, this.locate(file), file.sha256);
    await writeStored(this.#ledger(file.name), { ...file, stamp });
    this.#known.delete(file.name);
  }

  async remove(name: string): Promise<void> {
    for (const path of [this.#ledger(name), join(this.#folder, "files", name)]) rmSync(path, { force: true });
    this.#known.delete(name);
  }

  locate({ name, path }: StoredFile): string {
    return path ?? join(this.#folder, "files", name);
  }

  async open(file: StoredFile, entry?: string): Promise<Source> {
    const path = this.locate(file);
    if (isS3Url(path)) return (await import("../s3/object.js")).openObject(path, file, entry);
    let descriptor: number;
    try {
      descriptor = openSync(path, "r");
    } catch (error) {
      // Another ingest may have found the file's new place, or copied it in.
      const current = this.#read(file.name);
      if (current && current.path !== file.path) return this.open(current, entry);
      throw existsSync(path) ? unreadable(path, 0, error) : fileChanged(path, "is gone");
    }
    const stats = fstatSync(descriptor);
    const stamp = stampOf(stats);
    if (stamp !== file.stamp && !(stats.size === file.size && (await this.#isSame(file, stamp)))) {
      closeSync(descriptor);
      const current = this.#read(file.name);
      if (current && current.path !== file.path) return this.open(current, entry);
      throw fileChanged(path, "has changed since it was ingested");
    }
    const [start, size] = entry === undefined ? [0, file.size] : file.entries![entry]!;
    return descriptorSource(descriptor, start, size, entry ? `${path}#${entry}` : path, () =>
      closeSync(descriptor),
    );
  }

  /** Copying a store, or touching a file, changes the stamp alone. */
  #isSame(file: StoredFile, stamp: string): Promise<boolean> {
    if (this.#rehashed.get(file.name)?.stamp !== stamp) {
      const same = checksumOf(this.locate(file)).then(
        ({ sha256 }) => sha256 === file.sha256,
        () => false,
      );
      this.#rehashed.set(file.name, { stamp, same });
    }
    return this.#rehashed.get(file.name)!.same;
  }

  async #copy(from: string, path: string, sha256: string): Promise<string> {
    const draft = join(this.#folder, "scratch", "copy");
    try {
      await (isS3Url(from)
        ? copyTo(from, new PendingFile(draft, { overwrite: true }), sha256)
        : copyFile(from, draft, constants.COPYFILE_FICLONE));
      await chmod(draft, (await stat(draft)).mode | 0o600);
      const handle = await open(draft, "r+");
      await handle.sync().finally(() => handle.close());
      await rename(draft, path);
      return stampOf(await stat(path));
    } catch (cause) {
      const detail = `cannot copy ${from} here: ${systemReason(cause)}`;
      throw new WarcError({ code: "unwritable", file: path, offset: 0, detail }, { cause });
    }
  }

  #ledger(name: string): string {
    return join(this.#folder, "ledger", `${name}.json`);
  }

  #read(name: string): StoredFile | undefined {
    const path = this.#ledger(name);
    if (!existsSync(path)) return undefined;
    const remedy = "; delete it, and ingest its file again";
    const { format: _, ...file } = parseStored<StoredFile & { format: number }>(
      readFileSync(path, "utf8"),
      path,
      remedy,
    );
    if (file.name !== name || typeof file.sha256 !== "string")
      throw new Error(`${path} is damaged: it lacks fields${remedy}`);
    this.#known.set(name, file);
    return file;
  }
}
