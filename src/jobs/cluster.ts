import type { ReadOptions } from "../read/reader.js";
import type { Engine } from "./engine.js";
import type { Extent } from "./extent.js";
import type { WorkFolder } from "./work-folder.js";

/** A file as the machines of a cluster find it. */
export interface Item extends Extent {
  /** Absolute, or a URL. */
  readonly path: string;
  /** What messages call it. */
  readonly name: string;
}

/** Other machines that run jobs. `openSpark` makes one. */
export interface Cluster {
  /** @internal A new folder that all of them can reach. It is removed with the cluster. */
  folder(): WorkFolder;
  /** @internal Sends a user's module along, with all that it imports. */
  ship(module: string): Promise<void>;
  /**
   * @internal Runs a task of `executor.ts` on each cell of some files, or on each file that is whole. The function
   * that comes back fetches the result for a file's position in the list and a cell's offset.
   */
  run<Result>(
    task: "range" | "checksum",
    setup: unknown,
    items: readonly Item[],
  ): Promise<(item: number, start: number) => Promise<Result>>;
  /** @internal */
  engine(work: WorkFolder): Promise<Engine>;
  /** Ends the application, and removes its temporary files. */
  close(): Promise<void>;
}

export interface JobOptions extends ReadOptions {
  /** Runs the work on Spark, in place of local threads. */
  readonly spark?: Cluster | undefined;
}
