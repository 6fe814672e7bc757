import { lstatSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import { numbered } from "./file-names.js";

/**
 * Makes files under a folder without ever replacing one or following a link. The file system decides which names
 * clash, since only it knows whether it ignores case.
 */
export class FileTree {
  readonly #root: string;
  /** The folder made for each wanted one. */
  readonly #folders = new Map<string, string>();
  /** The last number used for names that clashed. */
  readonly #numbers = new Map<string, number>();

  constructor(root: string) {
    this.#root = root;
  }

  /** Opens a new file at or near a path. The path that it returns is relative, with forward slashes. */
  create(parts: readonly string[]): { path: string; descriptor: number } {
    let parent = "";
    for (const name of parts.slice(0, -1)) {
      const wanted = parent + name;
      parent = this.#folders.get(wanted) ?? `${this.#claim(parent, name, makeFolder).path}/`;
      this.#folders.set(wanted, parent);
    }
    const { path, result } = this.#claim(parent, parts.at(-1)!, (full) => openSync(full, "wx"));
    return { path, descriptor: result };
  }

  #claim<T>(parent: string, name: string, make: (full: string) => T): { path: string; result: T } {
    for (let n = (this.#numbers.get(parent + name) ?? 0) + 1; ; n++) {
      const path = parent + numbered(name, n);
      try {
        const result = make(join(this.#root, path));
        if (n > 1) this.#numbers.set(parent + name, n);
        return { path, result };
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
      }
    }
  }
}

function makeFolder(path: string): void {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) mkdirSync(path);
}
