// The files of an unfinished crawl that a new one replaces.
import { existsSync, renameSync, rmSync } from "node:fs";

/** Keeps the files under other names until the new crawl has captured something, so a failed start loses nothing. */
export class EarlierCrawl {
  /** Each file's present path, by its own path. */
  readonly #movedPaths = new Map<string, string>();

  /** Moves those of the files that exist out of the way. */
  constructor(paths: readonly string[]) {
    for (const path of paths.filter((candidate) => existsSync(candidate))) {
      let number = 1;
      while (existsSync(`${path}.old-${number}`)) number++;
      renameSync(path, `${path}.old-${number}`);
      this.#movedPaths.set(path, `${path}.old-${number}`);
    }
  }

  remove(): void {
    for (const movedPath of this.#movedPaths.values()) rmSync(movedPath, { force: true });
    this.#movedPaths.clear();
  }

  /** Gives the files their names back, unless they have been removed. */
  restore(): void {
    for (const [path, movedPath] of this.#movedPaths) {
      if (!existsSync(path)) renameSync(movedPath, path);
    }
    this.#movedPaths.clear();
  }
}
