// The frame of every analysis job: it finds the captures, reads their content once, and shows both to a lens.
import { hash } from "node:crypto";
import { digestText } from "../store/capture.js";
import { isReplayable } from "../cdx/entry.js";
import type { Filter } from "../filter/compile.js";
import { compileCaptureFilter } from "../read/node/environment.js";
import { NULL } from "../jobs/engine.js";
import { CELL, type Job, type ProblemRow, problemRows, type RecordHandler } from "../jobs/job.js";
import { Spill, WorkFolder } from "../jobs/work-folder.js";
import { escapeControls, toJson } from "../message/escape.js";
import { MediaType } from "../message/media-type.js";
import { type Damage, type Flaw, type Problem, WarcError } from "../message/problem.js";
import { type PayloadSample, cutShort, isSuccess, Page, readContent } from "../content/payload.js";
import { isHtml, isHtmlType } from "../content/payload-type.js";
import { withRereadable } from "../tools/rereadable.js";
import { type Segment, segmentOf } from "../tools/segments.js";
import { isSound } from "../tools/sources.js";
import { toTimestamp } from "../warc/date.js";
import { digestOfView, payloadView } from "../warc/hashing.js";
import { TargetRecord } from "../warc/record.js";
import type { RevisitRecord, WarcRecord } from "../warc/record-types.js";
import { type Captured, completed, describe } from "./captured.js";

/** What one analysis makes of captures. */
export interface Analyzer {
  /** The content of what else than successful pages it needs: a `sample` of all, or `hashes` too. */
  readonly needs: {
    readonly pages: boolean;
    readonly text?: boolean;
    readonly anchors?: boolean;
    readonly sample?: boolean;
    readonly hashes?: boolean;
  };
  /** `content` is missing if it is not needed or cannot be had. `page` is there for a successful capture of HTML. */
  see(capture: Captured, content: PayloadSample | undefined, page: Page | undefined): Promise<void>;
  flush(): Promise<void>;
}

export interface ScanSettings<Own> {
  readonly own: Own;
  readonly work: string;
  readonly filter: string | Filter | undefined;
  readonly period: readonly [string, string];
  /** The second pass reads only the originals that revisits want, which the work folder lists for each cell. */
  readonly isSecondPass?: boolean;
}

export type ScanRow<Made> =
  | ProblemRow
  | ({ readonly kind: "segment"; readonly place: string; readonly capture: Captured | undefined } & Segment)
  | {
      readonly kind: "holders" | "revisits";
      readonly offset: number;
      readonly part: string;
      readonly cell: string;
    }
  | { readonly kind: "made"; readonly offset: number; readonly made: Made };

export type AnalyzerFactory<Own, Made> = (
  own: Own,
  work: WorkFolder,
  emit: (made: Made) => void,
) => Promise<Analyzer>;

export interface ScanJob<Own, Made> extends Job<ScanSettings<Own>, ScanRow<Made>> {
  readonly lens: AnalyzerFactory<Own, Made>;
}

export const HOLDER_COLUMNS = ["id", "digest", "url", "moment", "whole", "place"];
export const REVISIT_COLUMNS = ["id", "digest", "url", "moment", "latest", "origin", "capture"];

const field = (text: string | undefined): string => (text ? escapeControls(text) : NULL);
const padded = (number: number): string => String(number).padStart(15, "0");

/** Shows a lens some captures that share one content, which is read once. */
export async function show(
  lens: Analyzer,
  holder: TargetRecord,
  captures: readonly Captured[],
  onLoss: (flaw: Flaw) => void,
): Promise<void> {
  const { needs } = lens;
  const mayBePage = ({ status, type }: Captured): boolean =>
    needs.pages && isSuccess(status) && (!type || isHtmlType(MediaType.parse(type)?.essence));
  const whole = captures.some(mayBePage);
  const hashes =
    needs.hashes &&
    captures.some(({ status, type }) => isSuccess(status) && !isHtmlType(MediaType.parse(type)?.essence));
  let content: PayloadSample | undefined;
  try {
    if (whole || hashes || needs.sample) content = await readContent(holder.content, { whole, hashes });
  } catch (error) {
    if (
      !(error instanceof WarcError) ||
      error.code === "unreadable" ||
      !(await isSound(holder as WarcRecord))
    )
      throw error;
    onLoss(error);
  }
  for (const capture of captures) {
    const type = MediaType.parse(capture.type);
    const isPage = content && mayBePage(capture) && isHtml(type, content.bytes);
    const loss = isPage && cutShort(content!);
    if (loss) onLoss(loss);
    await lens.see(
      capture,
      content,
      isPage ? new Page(capture.url, type, content!.bytes, needs, onLoss) : undefined,
    );
  }
}

class Scan<Made> implements RecordHandler {
  readonly onWarning: (problem: Problem) => void;
  readonly onDamage: (damage: Damage) => void;
  readonly #settings: ScanSettings<unknown>;
  readonly #emit: (row: ScanRow<Made>) => void;
  readonly #lens: Analyzer;
  readonly #work: WorkFolder;
  readonly #filter: Filter | undefined;
  readonly #holders: Spill;
  readonly #revisits: Spill;
  /** The latest record's file, cell and offset, and how many records before it share that offset. */
  #at = { file: "", index: -1, cell: "", offset: -1, nth: 0 };
  #wanted = new Map<string, string[]>();

  constructor(
    settings: ScanSettings<unknown>,
    emit: (row: ScanRow<Made>) => void,
    lens: Analyzer,
    work: WorkFolder,
  ) {
    this.#settings = settings;
    this.#emit = emit;
    this.#lens = lens;
    this.#work = work;
    // The first pass has reported them.
    ({ onWarning: this.onWarning, onDamage: this.onDamage } = problemRows(
      settings.isSecondPass ? () => undefined : emit,
    ));
    this.#filter =
      typeof settings.filter === "string" ? compileCaptureFilter(settings.filter) : settings.filter;
    const spill = (kind: "holders" | "revisits"): Spill =>
      new Spill(work, (part) => emit({ kind, offset: 0, part, cell: this.#at.cell }));
    [this.#holders, this.#revisits] = [spill("holders"), spill("revisits")];
  }

  async visit(record: WarcRecord): Promise<void> {
    if (!(record instanceof TargetRecord) || record.type === "request" || record.type === "metadata") return;
    const { file, offset } = record.parts.place;
    if (file !== this.#at.file || Math.floor(offset / CELL) !== this.#at.index)
      await this.#enter(file, Math.floor(offset / CELL));
    this.#at.nth = offset === this.#at.offset ? this.#at.nth + 1 : 0;
    this.#at.offset = offset;
    const place = `${this.#at.cell} ${padded(offset)} ${padded(this.#at.nth)}`;
    const onLoss = ({ code, detail }: Flaw): void =>
      this.#emit({ kind: "damage", code, detail, file, offset, end: offset });
    if (this.#settings.isSecondPass && !this.#wanted.has(place)) return;
    try {
      await withRereadable(record, (copy) => this.#take(record, copy as TargetRecord, place, onLoss));
    } catch (error) {
      if (!(error instanceof WarcError) || error.code === "unreadable") throw error;
      if (await isSound(record)) onLoss(error);
    }
  }

  async flush(): Promise<void> {
    await this.#lens.flush();
    await this.#holders.flush();
    await this.#revisits.flush();
  }

  async #enter(file: string, index: number): Promise<void> {
    await this.flush();
    const cell = `${hash("sha1", file).slice(0, 16)}-${String(index).padStart(6, "0")}`;
    this.#at = { file, index, cell, offset: -1, nth: 0 };
    const list = this.#settings.isSecondPass && (await this.#work.find(`wanted-${cell}`));
    this.#wanted = new Map(list ? (JSON.parse(list.toString()) as [string, string[]][]) : []);
  }

  /** `copy` is the record with a body that can be read again. */
  async #take(
    record: WarcRecord & TargetRecord,
    copy: TargetRecord,
    place: string,
    onLoss: (flaw: Flaw) => void,
  ): Promise<void> {
    if (copy !== record || record.length === undefined) await record.finish();
    const segment = segmentOf(record);
    if (segment && segment.number > 1)
      return this.#emit({ kind: "segment", ...segment, place, capture: undefined });
    if (!isReplayable(copy)) return undefined;
    let capture: Captured = { ...describe(copy), length: record.length };
    if (!capture.digest && record.type !== "revisit" && !segment) {
      const digest = async (): Promise<string | undefined> =>
        digestText(await digestOfView(copy.parts, payloadView(copy), "sha1"));
      capture = { ...capture, digest: await digest().catch(() => undefined) };
    }
    if (this.#settings.isSecondPass) {
      for (const part of this.#wanted.get(place)!) {
        const revisits = part[0] === "[" ? part : (await this.#work.read(part)).toString();
        await show(
          this.#lens,
          copy,
          (JSON.parse(revisits) as Captured[]).map((one) => completed(one, capture)),
          onLoss,
        );
      }
      return undefined;
    }
    const [from, to] = this.#settings.period;
    const isChosen =
      capture.timestamp >= from && capture.timestamp <= to && (!this.#filter || this.#filter(copy));
    if (record.type === "revisit") return isChosen ? this.#defer(record, capture, place) : undefined;
    const { id, digest, url, timestamp, status } = capture;
    if (status !== 304)
      await this.#holders.add(
        [field(id), field(digest), field(url), timestamp, isSuccess(status) ? "y" : "n", place].join("\t"),
      );
    if (segment)
      return this.#emit({ kind: "segment", ...segment, place, capture: isChosen ? capture : undefined });
    return isChosen ? show(this.#lens, copy, [capture], onLoss) : undefined;
  }

  async #defer(revisit: RevisitRecord, capture: Captured, place: string): Promise<void> {
    const { refersTo, refersToUrl = capture.url, refersToDate, profileName } = revisit;
    const moment = refersToDate && toTimestamp(refersToDate);
    const isUnmodified = profileName === "server-not-modified" || capture.digest === undefined;
    const keys = [
      refersTo?.slice(0, 1000),
      isUnmodified ? undefined : capture.digest,
      refersToUrl.slice(0, 1 << 16),
      moment,
    ];
    const latest = isUnmodified ? (moment ?? capture.timestamp) : NULL;
    await this.#revisits.add([...keys.map(field), latest, place, toJson(capture)].join("\t"));
  }
}

export function scanJob<Own, Made>(name: string, lens: AnalyzerFactory<Own, Made>): ScanJob<Own, Made> {
  return {
    name,
    lens,
    async start(settings, emit) {
      const work = new WorkFolder(settings.work);
      return new Scan(
        settings,
        emit,
        await lens(settings.own, work, (made) => emit({ kind: "made", offset: 0, made })),
        work,
      );
    },
  };
}
