// The interface between jobs and the machines that can run them in place of local threads.
import type { ReadOptions } from "../read/reader.js";
import type { SqlEngine } from "./engine.js";
import type { FileLayout } from "./file-layout.js";
import type { WorkFolder } from "./work-folder.js";

/** An input file that the machines of a cluster can open. */
export interface ClusterFile extends FileLayout {
  /** An absolute path or a URL. */
  readonly path: string;
  /** The name that messages use for the file. */
  readonly name: string;
}

/** What an executor does with a file: run a job on its ranges, or compute its checksum. */
export type ClusterTaskKind = "range" | "checksum";

/** A set of machines that run jobs. `openSpark` returns one. */
export interface Cluster {
  /** @internal Creates a folder that every machine can reach. It is removed when the cluster is closed. */
  folder(): WorkFolder;
  /** @internal Sends a user's module to the machines, with everything that it imports. */
  sendModule(module: string): Promise<void>;
  /**
   * @internal Runs a task on every range of some files. A file that is not splittable is one range, and so is every
   * file of a checksum task. It returns a function that fetches one result, given the file's index in `files`
   * and the offset at which the range starts.
   */
  run<Result>(
    task: ClusterTaskKind,
    setup: unknown,
    files: readonly ClusterFile[],
  ): Promise<(fileIndex: number, start: number) => Promise<Result>>;
  /** @internal Returns an engine that sorts and joins on the cluster. It waits until the previous one is closed. */
  engine(work: WorkFolder): Promise<SqlEngine>;
  /** Stops the Spark application and removes its temporary files. */
  close(): Promise<void>;
}

/** The options of a function that can run on local threads or on Spark. */
export interface JobOptions extends ReadOptions {
  /** Runs the work on this Spark application instead of on local threads. */
  readonly spark?: Cluster | undefined;
}
