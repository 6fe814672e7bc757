// What every analysis shares: its options, its input files, its temporary folders and its SQL engine.
import { DuckDbEngine } from "../jobs/duckdb.js";
import type { SqlEngine } from "../jobs/engine.js";
import type { JobRow } from "../jobs/job.js";
import type { JobRunner } from "../jobs/runner.js";
import { WorkFolder } from "../jobs/work-folder.js";
import type { Damage, WarcError } from "../message/problem.js";
import { expandS3Prefixes } from "../read/node/folders.js";
import { absoluteLocation, saveAs } from "../storage/node/files.js";
import type { Sources, WarcSource } from "../storage/node/open.js";
import { isSpecialFile } from "../storage/node/output-path.js";
import { Collection } from "../store/collection.js";
import { LostInputs } from "../tools/output/lost-inputs.js";
import { reportSourceError, type SourceOptions } from "../tools/sources.js";
import { periodOf } from "../warc/date.js";

/** What an analysis reads: one or more archives or folders of archives, or a collection of a store. */
export type Input = Sources | Collection;

/** The options that every table, graph, URL map and job takes. */
export interface AnalysisOptions extends Omit<SourceOptions, "types" | "entry" | "name"> {
  /** Includes only captures from this date on, such as `2024` or `2024-03-01`. */
  readonly from?: string | undefined;
  /** Includes only captures up to the end of this date. */
  readonly to?: string | undefined;
  /** Replaces outputs that already exist. */
  readonly overwrite?: boolean | undefined;
  /**
   * How many bytes sorting and joining may use before they spill to disk. The default is 1 GB, or 400 MB for each thread
   * if that is more.
   */
  readonly memory?: number | undefined;
}

/** An input that can be read more than once. */
export interface InputFile {
  /** A path or a URL. */
  readonly path: string;
  /** The name to use in messages and rows, if the path is that of a temporary copy. */
  readonly name: string | undefined;
}

function isProblemRow(row: JobRow): boolean {
  return "kind" in row && (row.kind === "damage" || row.kind === "warning");
}

/** One run of an analysis. */
export class Analysis {
  readonly options: AnalysisOptions;
  /** The earliest and the latest timestamp that a capture may have. */
  readonly period: readonly [from: string, to: string];
  readonly inputs: InputFile[] = [];
  /** A temporary folder for files that only this process reads. */
  readonly localFolder: WorkFolder = WorkFolder.temporary();
  /** A temporary folder for files that tasks read and write. On Spark, all the executors can reach it. */
  readonly workFolder: WorkFolder;
  readonly #lostInputs = new LostInputs();
  #needsEveryInput = false;
  #hasRows = false;
  #engine: Promise<SqlEngine> | undefined;

  private constructor(options: AnalysisOptions, period: readonly [from: string, to: string]) {
    const { onDamage } = options;
    const noteAndReport = (damage: Damage): void => {
      this.#lostInputs.noteDamage(damage);
      onDamage!(damage);
    };
    const onWarning = this.#lostInputs.watchWarnings(options.overwrite, options.onWarning);
    this.options = { ...options, onWarning, onDamage: onDamage && noteAndReport };
    this.period = period;
    this.workFolder = options.spark?.folder() ?? this.localFolder;
  }

  /** Finds the input files, calls `analyze`, and then closes the engine and removes the temporary files. */
  static async run<T>(
    input: Input,
    options: AnalysisOptions,
    analyze: (analysis: Analysis) => Promise<T>,
  ): Promise<T> {
    const analysis = new Analysis(options, periodOf(options));
    try {
      if (input instanceof Collection) await analysis.#addCollection(input);
      else await analysis.#addSources(input);
      return await analyze(analysis);
    } finally {
      // If the engine failed to open, that error is already on its way to the caller.
      const engine = await analysis.#engine?.catch(() => undefined);
      await engine?.close();
      await analysis.localFolder.remove();
    }
  }

  /**
   * Makes the analysis fail if any input is lost, even with `onError`. That is for a result that would look complete,
   * unlike rows that the caller receives together with the errors.
   */
  requireEveryInput(): void {
    this.#needsEveryInput = true;
    this.#lostInputs.throwIfAny();
  }

  /** Calls `requireEveryInput`, and returns the options with which to open an output so that it cannot replace an input. */
  prepareOutput(): { overwrite: boolean | undefined; inputs: string[] } {
    this.requireEveryInput();
    return { overwrite: this.options.overwrite, inputs: this.inputs.map(({ path }) => path) };
  }

  /** The engine that sorts and joins: Spark or DuckDB. It is started on first use. */
  engine(): Promise<SqlEngine> {
    this.#engine ??=
      this.options.spark?.engine(this.workFolder) ?? DuckDbEngine.open(this.workFolder, this.options);
    return this.#engine;
  }

  /** Runs a job on some inputs, calls `onRow` with each of its rows in order, and closes the runner. */
  async read<R extends JobRow>(
    runner: Pick<JobRunner<unknown, R>, "each" | "close">,
    inputs: readonly InputFile[],
    onRow: (row: R, input: InputFile) => void | Promise<void>,
    onFailure: (error: unknown) => void = (error) => this.reportFailedInput(error),
  ): Promise<void> {
    const paths = inputs.map(({ path }) => path);
    const names = inputs.map(({ name }) => name);
    let index = 0;
    try {
      for await (const [, batches] of runner.each(paths, names)) {
        const input = inputs[index]!;
        index++;
        try {
          for await (const rows of batches) {
            this.#hasRows ||= rows.some((row) => !isProblemRow(row));
            for (const row of rows) await onRow(row, input);
          }
        } catch (error) {
          onFailure(error);
        }
      }
    } finally {
      await runner.close();
    }
    this.#checkResultIsUsable();
  }

  /** Reports an input that could not be read to `onError`. Without that option, or for any other error, it throws. */
  reportFailedInput(error: unknown): void {
    reportSourceError(error, this.options);
    this.#lostInputs.add();
  }

  #checkResultIsUsable(): void {
    if (!this.#hasRows) this.#lostInputs.noteEmptyResult(this.inputs.length);
    const isEveryInputLost = this.#lostInputs.count >= this.inputs.length && !this.#hasRows;
    if (this.#needsEveryInput || isEveryInputLost) this.#lostInputs.throwIfAny();
  }

  async #addCollection(collection: Collection): Promise<void> {
    const onError = (error: WarcError): void => this.reportFailedInput(error);
    for (const path of await collection.filePaths({ onError })) this.inputs.push({ path, name: undefined });
  }

  /** Adds each source once, however often it is named. */
  async #addSources(sources: Sources): Promise<void> {
    const seen = new Set<unknown>();
    for (const source of await expandS3Prefixes(sources)) {
      const identity = typeof source === "string" ? absoluteLocation(source) : source;
      if (seen.has(identity)) continue;
      seen.add(identity);
      if (source instanceof URL || (typeof source === "string" && !isSpecialFile(source)))
        this.inputs.push({ path: source.toString(), name: undefined });
      else await this.#addCopyOf(source);
    }
  }

  /** Copies a stream or a pipe to a temporary file, because revisits need a second pass. */
  async #addCopyOf(source: WarcSource): Promise<void> {
    const path = this.localFolder.locate(`input-${this.inputs.length}`);
    const name = await saveAs(source, path, this.options);
    const isNameTaken = this.inputs.some((other) => other.name === name);
    this.inputs.push({ path, name: isNameTaken ? `${name} ${this.inputs.length + 1}` : name });
  }
}
