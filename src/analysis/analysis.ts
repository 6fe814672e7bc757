import { Collection } from "../archive/collection.js";
import { soundFiles } from "../archive/upkeep.js";
import { listOf, type Sources } from "../io/node/host.js";
import { isSpecialFile } from "../io/node/output-path.js";
import { saveAs } from "../io/node/places.js";
import { Duck, type DuckOptions } from "../jobs/duckdb.js";
import type { Engine } from "../jobs/engine.js";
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
  readonly work: WorkFolder = this.local;
  #failures = 0;
  #engine: Promise<Engine> | undefined;

  private constructor(options: AnalysisOptions, period: readonly [string, string]) {
    this.options = options;
    this.period = period;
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
    return (this.#engine ??= Duck.open(this.work, this.options));
  }

  /** Hands on the failure of one input. */
  failed(error: unknown): void {
    passOn(error, this.options);
    this.#failures++;
  }

  /** With every input unreadable there is no result, and an incomplete one does not replace an earlier file. */
  checkResult(): void {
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
    for (const source of new Set(listOf(input))) {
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
