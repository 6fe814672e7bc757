import { lstatSync, mkdirSync, openSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { numberedName } from "./file-names.js";

/** A file that has just been created. */
export interface CreatedFile {
  /** The path relative to the tree's root, with forward slashes. */
  readonly path: string;
  /** A descriptor for writing, which the caller has to close. */
  readonly descriptor: number;
}

/**
 * Creates files under a folder, without ever replacing a file or following a link. A name that is taken gets a number.
 * The file system decides which names are taken, since only it knows whether it ignores case.
 */
export class FileTree {
  readonly #root: string;
  /** The path that each folder really got, by the path that was asked for. */
  readonly #folderPaths = new Map<string, string>();
  /** The last number that was given to each path that was taken. */
  readonly #lastNumbers = new Map<string, number>();
  readonly #createdFiles: string[] = [];
  /** The full paths of the folders that did not exist before, each after its parent. */
  readonly #createdFolders: string[] = [];

  /** Creates the root folder, unless it exists. */
  constructor(root: string) {
    this.#root = root;
    if (mkdirSync(root, { recursive: true }) !== undefined) this.#createdFolders.push(root);
  }

  /** Creates a file, and the folders above it. `names` are those folders, followed by the name of the file. */
  create(names: readonly string[]): CreatedFile {
    let parent = "";
    for (const name of names.slice(0, -1)) parent = `${this.#folderIn(parent, name)}/`;
    const { path, result } = this.#createUnique(parent, names.at(-1)!, (fullPath) =>
      openSync(fullPath, "wx"),
    );
    this.#createdFiles.push(path);
    return { path, descriptor: result };
  }

  /** Removes the files and folders that this tree created. A folder stays if someone else has put a file in it. */
  removeCreated(): void {
    for (const path of this.#createdFiles.splice(0)) rmSync(join(this.#root, path), { force: true });
    for (const folder of this.#createdFolders.splice(0).reverse()) {
      if (readdirSync(folder).length === 0) rmdirSync(folder);
    }
  }

  #folderIn(parent: string, name: string): string {
    const ensureFolder = (fullPath: string): void => this.#ensureFolder(fullPath);
    const path = this.#folderPaths.get(parent + name) ?? this.#createUnique(parent, name, ensureFolder).path;
    this.#folderPaths.set(parent + name, path);
    return path;
  }

  /** Creates a folder unless it exists. It fails with `EEXIST` if a file or a link has the name. */
  #ensureFolder(fullPath: string): void {
    if (lstatSync(fullPath, { throwIfNoEntry: false })?.isDirectory()) return;
    mkdirSync(fullPath);
    this.#createdFolders.push(fullPath);
  }

  /** Calls `create` with ever higher numbers in the name, until it no longer fails because the name exists. */
  #createUnique<T>(
    parent: string,
    name: string,
    create: (fullPath: string) => T,
  ): { path: string; result: T } {
    const lastNumber = this.#lastNumbers.get(parent + name) ?? 0;
    for (let number = lastNumber + 1; ; number++) {
      const path = parent + numberedName(name, number);
      try {
        const result = create(join(this.#root, path));
        if (number > 1) this.#lastNumbers.set(parent + name, number);
        return { path, result };
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
      }
    }
  }
}
