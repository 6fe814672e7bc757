/*
 * The job that every analysis of captures runs. It finds the captures, reads their content once, and gives both to an
 * analyzer. The first pass sets revisits aside, and the second reads their originals.
 *
 * A range is the part of a file between two multiples of RANGE_SIZE bytes, and is named by a hash of the file's name and its
 * number. A record's position is its range, its offset, and its number among the records that share that offset, as they
 * do in a file that is compressed whole. Positions sort in the order of the records.
 */
import { hash } from "node:crypto";
import { linksOf, type RequestKey, requestKeyOf } from "../cdx/capture-job.js";
import { isReplayable } from "../cdx/entry.js";
import { type PairedResponse, RequestPairer } from "../cdx/pairing.js";
import { withQuery } from "../cdx/request-key.js";
import { candidateTerms, referenceOf, type RevisitReference, revisitTerms } from "../cdx/revisit-rules.js";
import { MAX_URL_LENGTH } from "../content/references.js";
import type { Filter } from "../filter/compile.js";
import { RANGE_SIZE, type Job, type ProblemRow, problemRows, type RecordHandler } from "../jobs/job.js";
import { PartWriter, WorkFolder } from "../jobs/work-folder.js";
import { toJson } from "../message/escape.js";
import { type Damage, type Flaw, type Problem, WarcError } from "../message/problem.js";
import { compileCaptureFilter } from "../read/node/environment.js";
import { digestText, keyOf } from "../store/capture.js";
import { withRereadable } from "../tools/rereadable.js";
import { type Segment, segmentOf } from "../tools/segments.js";
import { isSound } from "../tools/sources.js";
import { digestOfView, payloadView } from "../warc/hashing.js";
import { TargetRecord } from "../warc/record.js";
import type { RequestRecord, RevisitRecord, WarcRecord } from "../warc/record-types.js";
import { analyzeContent, type Analyzer, type AnalyzerFactory } from "./analyzer.js";
import { type CaptureMetadata, metadataOf, shortened, withOriginal } from "./capture-metadata.js";
import { candidateLine, revisitLine } from "./originals.js";

export interface ScanSettings<Options> {
  readonly analyzerOptions: Options;
  readonly workFolder: string;
  readonly filter: string | Filter | undefined;
  /** The first and last timestamp of the captures to analyse. */
  readonly period: readonly [from: string, to: string];
  /** The second pass reads only the originals of revisits, which the work folder lists for each range. */
  readonly isSecondPass?: boolean;
}

/** One segment of a record. The first has the capture's metadata, if the capture is to be analysed. */
export interface SegmentRow extends Segment {
  readonly kind: "segment";
  readonly position: string;
  readonly capture: CaptureMetadata | undefined;
}

/** Names a file in the work folder with lines for one of the tables in originals.ts. */
export interface TableFileRow {
  /** Revisits outside the filter or the period are kept apart, because they alone need no second pass. */
  readonly kind: "candidates" | "revisits" | "excluded-revisits";
  readonly offset: number;
  readonly name: string;
  readonly range: string;
}

export type ScanRow<Output> =
  | ProblemRow
  | SegmentRow
  | TableFileRow
  | { readonly kind: "output"; readonly offset: number; readonly output: Output };

export interface ScanJob<Options, Output> extends Job<ScanSettings<Options>, ScanRow<Output>> {
  readonly createAnalyzer: AnalyzerFactory<Options, Output>;
}

/** By the position of each original in a range, its revisits: JSON arrays, or the names of files that hold such arrays. */
export type RevisitsOfRange = Map<string, string[]>;

/** The name in the work folder of a range's `RevisitsOfRange`. */
export const revisitListName = (range: string): string => `revisits-of-${range}`;

/** A capture that waits for its request, which its key depends on. */
interface UnkeyedCapture {
  readonly capture: CaptureMetadata;
  readonly position: string;
  readonly isChosen: boolean;
  /** Only a revisit has this. */
  readonly reference: RevisitReference | undefined;
}

const padded = (number: number, digits = 15): string => String(number).padStart(digits, "0");

function boundedReferenceOf(revisit: RevisitRecord): RevisitReference {
  const reference = referenceOf(revisit);
  return { ...reference, id: shortened(reference.id), url: reference.url?.slice(0, MAX_URL_LENGTH) };
}

/** The SHA-1 of a payload, or `undefined` if it cannot be read. The fault is reported when the content is read. */
async function computeDigest(record: TargetRecord): Promise<string | undefined> {
  try {
    return digestText(await digestOfView(record.parts, payloadView(record), "sha1"));
  } catch {
    return undefined;
  }
}

class ScanHandler<Output> implements RecordHandler {
  readonly onWarning: (problem: Problem) => void;
  readonly onDamage: (damage: Damage) => void;
  readonly #settings: ScanSettings<unknown>;
  readonly #emit: (row: ScanRow<Output>) => void;
  readonly #analyzer: Analyzer;
  readonly #work: WorkFolder;
  readonly #filter: Filter | undefined;
  readonly #pairer = new RequestPairer<UnkeyedCapture, RequestKey>();
  readonly #candidates: PartWriter;
  readonly #revisits: PartWriter;
  readonly #excludedRevisits: PartWriter;
  #range = { name: "", file: "", number: -1 };
  #previousOffset = -1;
  /** How many earlier records have the same offset as the current one. */
  #recordsAtOffset = 0;
  #revisitsOfRange: RevisitsOfRange = new Map();

  constructor(
    settings: ScanSettings<unknown>,
    emit: (row: ScanRow<Output>) => void,
    analyzer: Analyzer,
    work: WorkFolder,
  ) {
    this.#settings = settings;
    this.#emit = emit;
    this.#analyzer = analyzer;
    this.#work = work;
    // The reader's problems were reported in the first pass.
    const { onWarning, onDamage } = problemRows(settings.isSecondPass ? () => undefined : emit);
    this.onWarning = onWarning;
    this.onDamage = onDamage;
    this.#filter =
      typeof settings.filter === "string" ? compileCaptureFilter(settings.filter) : settings.filter;
    const spillFor = (kind: TableFileRow["kind"]): PartWriter =>
      new PartWriter(work, (name) => emit({ kind, offset: 0, name, range: this.#range.name }));
    this.#candidates = spillFor("candidates");
    this.#revisits = spillFor("revisits");
    this.#excludedRevisits = spillFor("excluded-revisits");
  }

  async visit(record: WarcRecord): Promise<void> {
    if (!(record instanceof TargetRecord) || record.type === "metadata") return;
    const { file, offset } = record.parts.filePosition;
    const rangeNumber = Math.floor(offset / RANGE_SIZE);
    if (file !== this.#range.file || rangeNumber !== this.#range.number)
      await this.#enterRange(file, rangeNumber);
    if (record.type === "request") {
      if (!this.#settings.isSecondPass) await this.#noteRequest(record);
      return;
    }
    const position = this.#nextPosition(offset);
    if (this.#settings.isSecondPass && !this.#revisitsOfRange.has(position)) return;
    const onLoss = ({ code, detail }: Flaw): void =>
      this.#emit({ kind: "damage", code, detail, file, offset, end: offset });
    try {
      await withRereadable(record, (copy) =>
        this.#handleRecord(record, copy as TargetRecord, position, onLoss),
      );
    } catch (error) {
      if (!(error instanceof WarcError) || error.code === "unreadable") throw error;
      if (await isSound(record)) onLoss(error);
    }
  }

  async flush(): Promise<void> {
    await this.#analyzer.flush();
    await this.#writeLines(this.#pairer.takeAll());
    await this.#candidates.flush();
    await this.#revisits.flush();
    await this.#excludedRevisits.flush();
  }

  /** Everything is flushed at the end of a range, so the result does not depend on how a file is divided among threads. */
  async #enterRange(file: string, number: number): Promise<void> {
    await this.flush();
    const name = `${hash("sha1", file).slice(0, 16)}-${padded(number, 6)}`;
    this.#range = { name, file, number };
    this.#previousOffset = -1;
    const list = this.#settings.isSecondPass ? await this.#work.find(revisitListName(name)) : undefined;
    this.#revisitsOfRange = new Map(list ? (JSON.parse(list.toString()) as [string, string[]][]) : []);
  }

  #nextPosition(offset: number): string {
    this.#recordsAtOffset = offset === this.#previousOffset ? this.#recordsAtOffset + 1 : 0;
    this.#previousOffset = offset;
    return `${this.#range.name} ${padded(offset)} ${padded(this.#recordsAtOffset)}`;
  }

  /** Requests are not analysed, but the answer to a POST must not be taken for the original of a GET. */
  async #noteRequest(record: RequestRecord): Promise<void> {
    try {
      this.#pairer.addRequest(linksOf(record), await requestKeyOf(record));
    } catch (error) {
      if (!(error instanceof WarcError) || error.code === "unreadable") throw error;
    }
  }

  /** `copy` is the same record with a body that can be read more than once. */
  async #handleRecord(
    record: WarcRecord & TargetRecord,
    copy: TargetRecord,
    position: string,
    onLoss: (flaw: Flaw) => void,
  ): Promise<void> {
    if (copy !== record || record.length === undefined) await record.finish();
    const segment = segmentOf(record);
    if (segment && segment.number > 1) {
      this.#emit({ kind: "segment", ...segment, position, capture: undefined });
      return;
    }
    if (!isReplayable(copy)) return;
    let capture: CaptureMetadata = { ...metadataOf(copy), length: record.length };
    if (!capture.digest && record.type !== "revisit" && !segment)
      capture = { ...capture, digest: await computeDigest(copy) };
    if (this.#settings.isSecondPass) {
      await this.#analyzeRevisits(copy, capture, position, onLoss);
      return;
    }

    const isChosen = this.#isChosen(capture, copy);
    const reference = record.type === "revisit" ? boundedReferenceOf(record) : undefined;
    this.#pairer.addResponse(linksOf(record), { capture, position, isChosen, reference });
    await this.#writeLines(this.#pairer.takeReady());
    if (reference) return;
    if (segment)
      this.#emit({ kind: "segment", ...segment, position, capture: isChosen ? capture : undefined });
    else if (isChosen) await analyzeContent(this.#analyzer, copy, [capture], onLoss);
  }

  #isChosen({ timestamp }: CaptureMetadata, record: TargetRecord): boolean {
    const [from, to] = this.#settings.period;
    return timestamp >= from && timestamp <= to && (!this.#filter || this.#filter(record));
  }

  /** Writes the lines by which revisits are matched with their originals. */
  async #writeLines(captures: readonly PairedResponse<UnkeyedCapture, RequestKey>[]): Promise<void> {
    for (const { response, request } of captures) {
      const { capture, position, isChosen, reference } = response;
      const { url, timestamp, status, digest, id } = capture;
      const urlKey = keyOf(url);
      const key = request ? keyOf(withQuery(url, request.query)) : urlKey;
      const facts = { url, key, timestamp, status, digest };
      const candidate = candidateTerms(facts, { id, urlKey, isRevisit: reference !== undefined });
      if (candidate) await this.#candidates.add(candidateLine(candidate, position));
      if (!reference) continue;
      const terms = revisitTerms(facts, reference, keyOf);
      if (isChosen) await this.#revisits.add(revisitLine(terms, position, toJson(capture)));
      else await this.#excludedRevisits.add(revisitLine(terms, position, undefined));
    }
  }

  async #analyzeRevisits(
    record: TargetRecord,
    original: CaptureMetadata,
    position: string,
    onLoss: (flaw: Flaw) => void,
  ): Promise<void> {
    for (const jsonOrName of this.#revisitsOfRange.get(position)!) {
      const json = jsonOrName.startsWith("[") ? jsonOrName : (await this.#work.read(jsonOrName)).toString();
      const revisits = (JSON.parse(json) as CaptureMetadata[]).map((revisit) =>
        withOriginal(revisit, original),
      );
      await analyzeContent(this.#analyzer, record, revisits, onLoss);
    }
  }
}

/** Makes the job for one kind of analysis. `name` is the job's name in entries/job-list.ts. */
export function scanJob<Options, Output>(
  name: string,
  createAnalyzer: AnalyzerFactory<Options, Output>,
): ScanJob<Options, Output> {
  return {
    name,
    createAnalyzer,
    async start(settings, emit) {
      const work = new WorkFolder(settings.workFolder);
      const emitOutput = (output: Output): void => emit({ kind: "output", offset: 0, output });
      const analyzer = await createAnalyzer(settings.analyzerOptions, work, emitOutput);
      return new ScanHandler(settings, emit, analyzer, work);
    },
  };
}
