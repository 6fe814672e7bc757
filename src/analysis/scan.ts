// Runs an analysis job over its inputs, and then once more for the revisits.
import { readRecord } from "../read/node/read.js";
import { report } from "../jobs/job.js";
import { JobRunner } from "../jobs/runner.js";
import { MIB } from "../message/bytes.js";
import { type Flaw, type Problem, quote, WarcError } from "../message/problem.js";
import { joinStored } from "../tools/joined.js";
import { SegmentSets } from "../tools/segments.js";
import type { TargetRecord } from "../warc/record.js";
import type { WarcRecord } from "../warc/record-types.js";
import type { Analysis, Located } from "./analysis.js";
import { type Captured, completed, describe } from "./captured.js";
import {
  HOLDER_COLUMNS,
  type Analyzer,
  REVISIT_COLUMNS,
  type ScanJob,
  type ScanRow,
  type ScanSettings,
  show,
} from "./scan-job.js";

/** Each revisit with the place of its original: by record id, by digest, by URL and date, or the latest before it. */
const ORIGINALS = `
  SELECT coalesce(i.place, d.place, t.place, substr(u.found, 15), '-') AS place, r.origin, r.capture FROM revisits r
  LEFT JOIN (SELECT id, min(place) AS place FROM holders GROUP BY id) i ON i.id = r.id
  LEFT JOIN (SELECT digest, min(place) AS place FROM holders GROUP BY digest) d ON d.digest = r.digest
  LEFT JOIN (SELECT url, moment, min(place) AS place FROM holders GROUP BY url, moment) t
    ON t.url = r.url AND t.moment = r.moment
  LEFT JOIN (
    SELECT v.origin, max(concat(h.moment, h.place)) AS found FROM revisits v JOIN holders h ON h.url = v.url
    WHERE h.moment <= v.latest AND h.whole = 'y' GROUP BY v.origin) u ON u.origin = r.origin`;

type Piece = Extract<ScanRow<unknown>, { kind: "segment" }> & { readonly input: Located };

class CaptureScan<Own, Made> {
  readonly #analysis: Analysis;
  readonly #job: ScanJob<Own, Made>;
  readonly #settings: ScanSettings<Own>;
  readonly #take: (made: Made) => void | Promise<void>;
  readonly #parts = { holders: [] as string[], revisits: [] as string[] };
  readonly #inputOfCell = new Map<string, Located>();
  readonly #sets = new SegmentSets<Piece>();
  /** Records in several segments, by the place of the first. They are few, and are read here. */
  readonly #segmented = new Map<string, Piece[] | undefined>();
  readonly #made: Made[] = [];
  #lens: Analyzer | undefined;

  constructor(
    analysis: Analysis,
    job: ScanJob<Own, Made>,
    own: Own,
    take: (made: Made) => void | Promise<void>,
  ) {
    this.#analysis = analysis;
    this.#job = job;
    this.#settings = {
      own,
      work: analysis.work.path,
      filter: analysis.options.filter,
      period: analysis.period,
    };
    this.#take = take;
  }

  async run(inputs: readonly Located[]): Promise<void> {
    await this.#pass(inputs, this.#settings);
    for (const { problem } of this.#sets.incomplete()) this.#damage(problem);
    for (const pieces of this.#segmented.values())
      if (pieces?.[0]!.capture) await this.#showJoined(pieces, [pieces[0]!.capture]);
    const wanted = this.#parts.revisits.length > 0 ? await this.#match() : new Set();
    await this.#lens?.flush();
    await this.#handOn();
    await this.#pass(
      inputs.filter((input) => wanted.has(input)),
      { ...this.#settings, isSecondPass: true },
    );
  }

  #pass(inputs: readonly Located[], settings: ScanSettings<Own>): Promise<void> {
    const analysis = this.#analysis;
    return analysis.read(
      new JobRunner(this.#job, settings, analysis.options),
      inputs,
      (row, input) => this.#note(row, input),
      // The first pass has reported the quirk at which a strict reader stops.
      (error) =>
        settings.isSecondPass && error instanceof WarcError && analysis.options.strict
          ? undefined
          : analysis.failed(error),
    );
  }

  #note(row: ScanRow<Made>, input: Located): void | Promise<void> {
    if (row.kind === "made") return this.#take(row.made);
    if (row.kind === "damage" || row.kind === "warning") return report(row, this.#analysis.options);
    if (row.kind === "segment") {
      if (row.number === 1) this.#segmented.set(row.place, undefined);
      const pieces = this.#sets.add({ ...row, input });
      if (pieces) this.#segmented.set(pieces[0]!.place, pieces);
      return undefined;
    }
    this.#parts[row.kind].push(row.part);
    return void this.#inputOfCell.set(row.cell, input);
  }

  #damage(problem: Problem): void {
    report({ ...problem, kind: "damage", end: problem.offset }, this.#analysis.options);
  }

  /** Lists in the work folder which revisits want the originals of each cell. Returns the inputs that have some. */
  async #match(): Promise<Set<Located>> {
    const { work } = this.#analysis;
    const engine = await this.#analysis.engine();
    await engine.load("holders", HOLDER_COLUMNS, this.#parts.holders);
    await engine.load("revisits", REVISIT_COLUMNS, this.#parts.revisits);
    const inputs = new Set<Located>();
    let cell = "";
    let wanted = new Map<string, string[]>();
    let listed = 0;
    const endCell = async (): Promise<void> => {
      if (wanted.size > 0) await work.put(JSON.stringify([...wanted]), `wanted-${cell}`);
      wanted = new Map();
      listed = 0;
    };
    for await (const [place, revisits] of grouped(engine.lines(ORIGINALS, "place, origin"))) {
      if (place === "-" || this.#segmented.has(place)) {
        const pieces = this.#segmented.get(place);
        const captures = JSON.parse(revisits) as Captured[];
        await (pieces ? this.#showJoined(pieces, captures) : this.#showBare(captures));
        continue;
      }
      if (!place.startsWith(`${cell} `)) await endCell();
      cell = place.split(" ", 1)[0]!;
      inputs.add(this.#inputOfCell.get(cell)!);
      // One original may have millions of revisits, so beyond some size the list only names files that have them.
      const entry = (listed += revisits.length) > 16 * MIB ? await work.put(revisits) : revisits;
      wanted.set(place, [...(wanted.get(place) ?? []), entry]);
    }
    await endCell();
    return inputs;
  }

  async #ownLens(): Promise<Analyzer> {
    return (this.#lens ??= await this.#job.lens(this.#settings.own, this.#analysis.work, (made) =>
      this.#made.push(made),
    ));
  }

  async #handOn(): Promise<void> {
    for (const made of this.#made.splice(0)) await this.#take(made);
  }

  async #showBare(revisits: readonly Captured[]): Promise<void> {
    const lens = await this.#ownLens();
    for (const revisit of revisits) {
      const detail = `the original of the revisit of ${quote(revisit.url, 200)} is not among the inputs, so it has no content`;
      this.#analysis.options.onWarning?.({
        code: "missing-original",
        detail,
        file: revisit.file,
        offset: revisit.offset,
      });
      await lens.see(revisit, undefined, undefined);
    }
    await this.#handOn();
  }

  async #showJoined(pieces: readonly Piece[], captures: readonly Captured[]): Promise<void> {
    const { headers, limits } = this.#analysis.options;
    const open = ({ input, offset, file }: Piece): Promise<WarcRecord> =>
      readRecord(input.path, { offset, headers, limits, entry: /#(archive\/.*)$/s.exec(file)?.[1] });
    const onLoss = (flaw: Flaw): void =>
      this.#damage({ ...pieces[0]!, code: flaw.code, detail: flaw.detail });
    const whole = (await joinStored(
      await open(pieces[0]!),
      pieces.map((piece) => ({ size: piece.size, open: () => open(piece) })),
    )) as TargetRecord;
    await show(
      await this.#ownLens(),
      whole,
      captures.map((capture) => completed(capture, describe(whole))),
      onLoss,
    );
    await this.#handOn();
  }
}

/** The revisits of each place as JSON arrays of bounded size. */
async function* grouped(batches: AsyncIterable<string[]>): AsyncIterable<[place: string, revisits: string]> {
  let current = "";
  let text = "";
  for await (const lines of batches) {
    for (const line of lines) {
      const [place, , capture] = line.split("\t");
      if (text !== "" && (place !== current || text.length > 4 * MIB)) {
        yield [current, `[${text.slice(1)}]`];
        text = "";
      }
      current = place!;
      text += `,${capture}`;
    }
  }
  if (text !== "") yield [current, `[${text.slice(1)}]`];
}

/** `take` gets what the job makes: in the inputs' order, and last what it makes of revisits. */
export function scan<Own, Made>(
  analysis: Analysis,
  job: ScanJob<Own, Made>,
  own: Own,
  take: (made: Made) => void | Promise<void>,
  inputs: readonly Located[] = analysis.inputs,
): Promise<void> {
  return new CaptureScan(analysis, job, own, take).run(inputs);
}
