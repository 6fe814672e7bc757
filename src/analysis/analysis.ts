import { Collection } from "../store/collection.js";
import { soundFiles } from "../store/upkeep.js";
import { expanded } from "../read/node/folders.js";
import type { Sources } from "../storage/node/open.js";
import { isSpecialFile } from "../storage/node/output-path.js";
import { absolute, saveAs } from "../storage/node/files.js";
import { Duck, type DuckOptions } from "../jobs/duckdb.js";
import type { Engine } from "../jobs/engine.js";
import type { Row } from "../jobs/job.js";
import type { JobRunner } from "../jobs/runner.js";
import { WorkFolder } from "../jobs/work-folder.js";
import type { WarcError } from "../message/problem.js";
import { passOn, type SourceOptions } from "../tools/sources.js";
import { periodOf } from "../warc/date.js";

/** Archives, or a collection of a store. */
export type Input = Sources | Collection;

export interface AnalysisOptions extends Omit<SourceOptions, "types" | "entry" | "name">, DuckOptions {
  /** Takes only captures from this date on, such as `2024` or `2024-03-01`. */
  readonly from?: string | undefined;
  /** Takes only captures up to the end of this date. */
  readonly to?: string | undefined;
  /** Replaces outputs that exist. */
  readonly overwrite?: boolean | undefined;
}

/** A source that can be read twice. */
export interface Located {
  readonly path: string;
  readonly name: string | undefined;
}

/** One run of an analysis: its inputs, its temporary files and its engine. */
export class Analysis {
  readonly options: AnalysisOptions;
  readonly period: readonly [string, string];
  readonly inputs: Located[] = [];
  /** For files that only this process reads. */
  readonly local: WorkFolder = WorkFolder.temporary();
  /** For files that tasks read and write. */
  readonly work: WorkFolder;
  #failures = 0;
  #engine: Promise<Engine> | undefined;

  private constructor(options: AnalysisOptions, period: readonly [string, string]) {
    this.options = options;
    this.period = period;
    this.work = options.spark?.folder() ?? this.local;
  }

  static async run<T>(
    input: Input,
    options: AnalysisOptions,
    work: (analysis: Analysis) => Promise<T>,
  ): Promise<T> {
    const analysis = new Analysis(options, periodOf(options));
    try {
      await analysis.#locate(input);
      return await work(analysis);
    } finally {
      await analysis.#engine?.then(
        (engine) => engine.close(),
        () => undefined,
      );
      await analysis.local.remove();
    }
  }

  /** How outputs are opened. */
  get writing(): { overwrite: boolean | undefined; inputs: string[] } {
    return { overwrite: this.options.overwrite, inputs: this.inputs.map(({ path }) => path) };
  }

  engine(): Promise<Engine> {
    return (this.#engine ??= this.options.spark?.engine(this.work) ?? Duck.open(this.work, this.options));
  }

  /** Gives `take` all the rows that a pool makes of some inputs, and closes the pool. */
  async read<R extends Row>(
    pool: Pick<JobRunner<unknown, R>, "each" | "close">,
    inputs: readonly Located[],
    take: (row: R, input: Located) => void | Promise<void>,
    onFailure: (error: unknown) => void = (error) => this.failed(error),
  ): Promise<void> {
    let at = 0;
    try {
      for await (const [, batches] of pool.each(
        inputs.map(({ path }) => path),
        inputs.map(({ name }) => name),
      )) {
        const input = inputs[at++]!;
        try {
          for await (const rows of batches) for (const row of rows) await take(row, input);
        } catch (error) {
          onFailure(error);
        }
      }
    } finally {
      await pool.close();
    }
    this.#checkResult();
  }

  /** Hands on the failure of one input. */
  failed(error: unknown): void {
    passOn(error, this.options);
    this.#failures++;
  }

  /** With every input unreadable there is no result, and an incomplete one does not replace an earlier file. */
  #checkResult(): void {
    if (this.#failures === 0 || (this.#failures < this.inputs.length && !this.options.overwrite)) return;
    throw new Error(
      `nothing was written, since ${this.#failures === 1 ? "an input" : `${this.#failures} inputs`} could not be read`,
    );
  }

  async #locate(input: Input): Promise<void> {
    if (input instanceof Collection) {
      const onError = (error: WarcError): void => this.failed(error);
      for (const file of await soundFiles(input.files, await input.files.list(), { onError }))
        this.inputs.push({ path: input.files.locate(file), name: undefined });
      return;
    }
    const seen = new Set<unknown>();
    for (const source of await expanded(input)) {
      if (seen.size === seen.add(typeof source === "string" ? absolute(source) : source).size) continue;
      if (source instanceof URL || (typeof source === "string" && !isSpecialFile(source))) {
        this.inputs.push({ path: source.toString(), name: undefined });
        continue;
      }
      const path = this.local.locate(`input-${this.inputs.length}`);
      const name = await saveAs(source, path, this.options);
      const isTaken = this.inputs.some((other) => other.name === name);
      this.inputs.push({ path, name: isTaken ? `${name} ${this.inputs.length + 1}` : name });
    }
  }
}
