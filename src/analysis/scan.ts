// Runs an analysis job over its inputs, and then a second time over the originals of their revisits.
import { reportProblemRow } from "../jobs/job.js";
import { JobRunner } from "../jobs/runner.js";
import { MIB } from "../message/bytes.js";
import { type Flaw, type Problem, quote, WarcError } from "../message/problem.js";
import { readRecord } from "../read/node/read.js";
import { waczEntryOf } from "../store/capture.js";
import { joinStoredSegments } from "../tools/joined-record.js";
import { SegmentSets } from "../tools/segments.js";
import type { TargetRecord } from "../warc/record.js";
import type { WarcRecord } from "../warc/record-types.js";
import type { Analysis, InputFile } from "./analysis.js";
import { analyzeContent, type Analyzer } from "./analyzer.js";
import { type CaptureMetadata, metadataOf, withOriginal } from "./capture-metadata.js";
import { NO_ORIGINAL, revisitsByOriginal } from "./originals.js";
import {
  revisitListName,
  type RevisitsOfRange,
  type ScanJob,
  type ScanRow,
  type ScanSettings,
  type SegmentRow,
  type TableFileRow,
} from "./scan-job.js";

/** One original may have millions of revisits. Beyond this much JSON, a range's list only names files that hold the rest. */
const MAX_INLINE_JSON = 16 * MIB;
const MAX_QUOTED_URL = 200;

interface InputSegment extends SegmentRow {
  readonly input: InputFile;
}

type OutputHandler<Output> = (output: Output) => void | Promise<void>;

class CaptureScan<Options, Output> {
  readonly #analysis: Analysis;
  readonly #job: ScanJob<Options, Output>;
  readonly #settings: ScanSettings<Options>;
  readonly #onOutput: OutputHandler<Output>;
  readonly #tableFiles: Record<TableFileRow["kind"], string[]> = {
    candidates: [],
    revisits: [],
    "excluded-revisits": [],
  };
  readonly #inputOfRange = new Map<string, InputFile>();
  readonly #segmentSets = new SegmentSets<InputSegment>();
  /** The segments of each segmented record, by the position of the first. An incomplete record has `undefined`. */
  readonly #segmentsByPosition = new Map<string, InputSegment[] | undefined>();
  /** Segmented records and revisits without an original are analysed in this thread, because no range holds them. */
  #localAnalyzer: Analyzer | undefined;
  readonly #localOutputs: Output[] = [];

  constructor(
    analysis: Analysis,
    job: ScanJob<Options, Output>,
    analyzerOptions: Options,
    onOutput: OutputHandler<Output>,
  ) {
    this.#analysis = analysis;
    this.#job = job;
    this.#settings = {
      analyzerOptions,
      workFolder: analysis.workFolder.path,
      filter: analysis.options.filter,
      period: analysis.period,
    };
    this.#onOutput = onOutput;
  }

  async run(inputs: readonly InputFile[]): Promise<void> {
    await this.#runPass(inputs, this.#settings);
    for (const { problem } of this.#segmentSets.incomplete()) this.#reportDamage(problem);
    for (const segments of this.#segmentsByPosition.values()) {
      const capture = segments?.[0]!.capture;
      if (capture) await this.#analyzeSegmented(segments, [capture]);
    }
    const inputsWithOriginals = await this.#matchRevisits();
    await this.#localAnalyzer?.flush();
    await this.#deliverLocalOutputs();
    await this.#runPass(
      inputs.filter((input) => inputsWithOriginals.has(input)),
      { ...this.#settings, isSecondPass: true },
    );
  }

  #runPass(inputs: readonly InputFile[], settings: ScanSettings<Options>): Promise<void> {
    const analysis = this.#analysis;
    const onFailure = (error: unknown): void => {
      // The first pass has already reported the quirk at which a strict reader stops.
      const wasReported = settings.isSecondPass && error instanceof WarcError && analysis.options.strict;
      if (!wasReported) analysis.reportFailedInput(error);
    };
    const runner = new JobRunner(this.#job, settings, analysis.options);
    return analysis.read(runner, inputs, (row, input) => this.#handleRow(row, input), onFailure);
  }

  #handleRow(row: ScanRow<Output>, input: InputFile): void | Promise<void> {
    if (row.kind === "output") return this.#onOutput(row.output);
    if (row.kind === "damage" || row.kind === "warning") reportProblemRow(row, this.#analysis.options);
    else if (row.kind === "segment") this.#addSegment({ ...row, input });
    else {
      this.#tableFiles[row.kind].push(row.name);
      this.#inputOfRange.set(row.range, input);
    }
    return undefined;
  }

  #addSegment(segment: InputSegment): void {
    if (segment.number === 1) this.#segmentsByPosition.set(segment.position, undefined);
    const complete = this.#segmentSets.add(segment);
    if (complete) this.#segmentsByPosition.set(complete[0]!.position, complete);
  }

  #reportDamage(problem: Problem): void {
    reportProblemRow({ ...problem, kind: "damage", end: problem.offset }, this.#analysis.options);
  }

  /** Lists in the work folder the revisits of each range's originals, and returns the inputs that have such ranges. */
  async #matchRevisits(): Promise<Set<InputFile>> {
    const inputs = new Set<InputFile>();
    const { candidates, revisits, "excluded-revisits": excluded } = this.#tableFiles;
    if (revisits.length === 0) return inputs;
    const { workFolder: work } = this.#analysis;
    const engine = await this.#analysis.engine();
    const list: RevisitsOfRange = new Map();
    let range = "";
    let jsonLength = 0;
    const saveList = async (): Promise<void> => {
      if (list.size > 0) await work.put(JSON.stringify([...list]), revisitListName(range));
      list.clear();
      jsonLength = 0;
    };
    for await (const { position, json } of revisitsByOriginal(engine, candidates, [
      ...revisits,
      ...excluded,
    ])) {
      if (position === NO_ORIGINAL || this.#segmentsByPosition.has(position)) {
        await this.#analyzeLocally(
          JSON.parse(json) as CaptureMetadata[],
          this.#segmentsByPosition.get(position),
        );
        continue;
      }
      const rangeOfOriginal = position.split(" ", 1)[0]!;
      if (rangeOfOriginal !== range) await saveList();
      range = rangeOfOriginal;
      inputs.add(this.#inputOfRange.get(range)!);
      jsonLength += json.length;
      const jsonOrName = jsonLength > MAX_INLINE_JSON ? await work.put(json) : json;
      list.set(position, [...(list.get(position) ?? []), jsonOrName]);
    }
    await saveList();
    return inputs;
  }

  async #getLocalAnalyzer(): Promise<Analyzer> {
    this.#localAnalyzer ??= await this.#job.createAnalyzer(
      this.#settings.analyzerOptions,
      this.#analysis.workFolder,
      (output) => this.#localOutputs.push(output),
    );
    return this.#localAnalyzer;
  }

  async #deliverLocalOutputs(): Promise<void> {
    for (const output of this.#localOutputs.splice(0)) await this.#onOutput(output);
  }

  /** Analyses revisits whose original is in segments, or is missing. */
  async #analyzeLocally(
    revisits: readonly CaptureMetadata[],
    segments: InputSegment[] | undefined,
  ): Promise<void> {
    if (segments) return this.#analyzeSegmented(segments, revisits);
    const analyzer = await this.#getLocalAnalyzer();
    for (const revisit of revisits) {
      const { url, file, offset } = revisit;
      const detail = `the original of the revisit of ${quote(url, MAX_QUOTED_URL)} is not among the inputs, so it has no content`;
      this.#analysis.options.onWarning?.({ code: "missing-original", detail, file, offset });
      await analyzer.analyze(revisit, undefined, undefined);
    }
    return this.#deliverLocalOutputs();
  }

  /** Joins a record's segments, and analyses the captures that have its content. */
  async #analyzeSegmented(
    segments: readonly InputSegment[],
    captures: readonly CaptureMetadata[],
  ): Promise<void> {
    const { headers, limits } = this.#analysis.options;
    const open = ({ input, offset, file }: InputSegment): Promise<WarcRecord> => {
      const entry = waczEntryOf(file).slice("#".length) || undefined;
      return readRecord(input.path, { offset, headers, limits, entry });
    };
    const first = segments[0]!;
    const parts = segments.map((segment) => ({ size: segment.size, open: () => open(segment) }));
    const joined = (await joinStoredSegments(await open(first), parts)) as TargetRecord;
    const original = metadataOf(joined);
    const onLoss = ({ code, detail }: Flaw): void => this.#reportDamage({ ...first, code, detail });
    const completed = captures.map((capture) => withOriginal(capture, original));
    await analyzeContent(await this.#getLocalAnalyzer(), joined, completed, onLoss);
    await this.#deliverLocalOutputs();
  }
}

/** Runs an analysis job. `onOutput` gets its outputs in the order of the inputs, and those for revisits last. */
export function scan<Options, Output>(
  analysis: Analysis,
  job: ScanJob<Options, Output>,
  analyzerOptions: Options,
  onOutput: OutputHandler<Output>,
  inputs: readonly InputFile[] = analysis.inputs,
): Promise<void> {
  return new CaptureScan(analysis, job, analyzerOptions, onOutput).run(inputs);
}
