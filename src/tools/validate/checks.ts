// The checks that need only one record at a time. They are a job, so they run on all cores or on Spark.
import type { Job, RecordHandler } from "../../jobs/job.js";
import type { FilePosition } from "../../message/headers.js";
import { type Damage, type Flaw, type Problem, type ProblemCode, WarcError } from "../../message/problem.js";
import { compileFilter } from "../../read/node/environment.js";
import { checkFields } from "../../warc/field-rules.js";
import type { BaseRecord } from "../../warc/record.js";
import { typeNameOf, type WarcRecord } from "../../warc/record-types.js";
import { withRereadable } from "../rereadable.js";
import { isArc } from "../rewrite.js";
import { type Segment, segmentOf } from "../segments.js";
import { isSound } from "../sources.js";
import { checkBlockDigest, checkPayloadDigest, statedPayloadDigest } from "./digests.js";

/** A problem that validation found. */
export interface Finding extends Problem {
  /** A file that has only warnings is valid. */
  readonly severity: "error" | "warning";
  /** For damage, the offset at which the unreadable range ends. */
  readonly end?: number;
}

export interface CheckSettings {
  /** Whether to apply the standard's rules for header fields. */
  readonly headerValidation: boolean;
  /** Whether to report records that share or span compressed members. */
  readonly gzipValidation: boolean;
  readonly forbidExtensions: boolean;
  readonly filter: string | ((record: BaseRecord) => boolean) | undefined;
  /** Whether to emit a row for every record that is checked. */
  readonly listRecords: boolean;
}

/** Names a record that was checked. */
export interface CheckedRecord extends FilePosition {
  readonly type: string;
  readonly url: string | undefined;
}

export type CheckRow =
  | ({ readonly kind: "finding" } & Finding)
  | ({ readonly kind: "record" } & CheckedRecord)
  | ({ readonly kind: "segment"; readonly isSeekable: boolean } & Segment)
  | {
      readonly kind: "count";
      readonly offset: number;
      readonly records: number;
      readonly hasRevisits: boolean;
    };

/** These are legal, or are a server's doing that an archive should keep. Every other code is an error. */
const WARNING_CODES = new Set<ProblemCode>([
  "nonstandard-version",
  "not-seekable",
  "split-record",
  "bracketed-uri",
  "malformed-uri",
  "arc-field",
  "date-precision",
  "chunked-payload-digest",
  "unchecked-digest",
  "bad-chunking",
  "stale-coding",
  "data-after-body",
  "http-undeclared",
  "http-no-start-line",
  "http-start-line",
  "http-line-ends",
  "http-malformed-field",
  "http-unterminated-head",
  "http-extra-line",
]);
/** The reader's warnings with these codes are dropped, because the field rules check the same things more strictly. */
const FIELD_RULE_CODES = new Set<ProblemCode>([
  "missing-field",
  "repeated-field",
  "missing-length",
  "bad-date",
]);
/** These are about how records are laid out in compressed members. */
const MEMBER_LAYOUT_CODES = new Set<ProblemCode>(["not-seekable", "split-record"]);

/** Gives a flaw its position and its severity. */
export function toFinding({ code, detail }: Flaw, { file, offset }: FilePosition): Finding {
  return { severity: WARNING_CODES.has(code) ? "warning" : "error", code, file, offset, detail };
}

/** Checks each record's framing, fields and digests. */
export const recordChecks: Job<CheckSettings, CheckRow> = {
  name: "checks",
  start: (settings, emit) => new RecordChecker(settings, emit),
};

class RecordChecker implements RecordHandler {
  readonly #settings: CheckSettings;
  readonly #filter: Exclude<CheckSettings["filter"], string>;
  readonly #emit: (row: CheckRow) => void;
  /** The reader reports a quirk before it yields the record, and whether the quirk counts depends on that record. */
  #pendingQuirks: Problem[] = [];
  #recordCount = 0;
  #hasRevisits = false;

  constructor(settings: CheckSettings, emit: (row: CheckRow) => void) {
    this.#settings = settings;
    this.#filter = typeof settings.filter === "string" ? compileFilter(settings.filter) : settings.filter;
    this.#emit = emit;
  }

  readonly onWarning = (quirk: Problem): void => {
    this.#pendingQuirks.push(quirk);
  };

  readonly onDamage = (damage: Damage): void => {
    this.#reportQuirks(undefined);
    this.#emit({ kind: "finding", ...toFinding(damage, damage), end: damage.end });
  };

  async visit(record: WarcRecord): Promise<void> {
    const position = record.parts.filePosition;
    if (this.#filter && !this.#filter(record)) {
      this.#pendingQuirks = this.#pendingQuirks.filter((quirk) => quirk.offset !== position.offset);
      return;
    }
    this.#recordCount++;
    if (record.type === "revisit") this.#hasRevisits = true;
    if (this.#settings.listRecords)
      this.#emit({ kind: "record", ...position, type: typeNameOf(record), url: record.url });
    if (this.#settings.headerValidation) this.#checkFields(record);
    try {
      await withRereadable(record, (rereadable) => this.#checkDigests(rereadable));
      const segment = segmentOf(record);
      if (segment) this.#emit({ kind: "segment", ...segment, isSeekable: record.offset !== undefined });
    } catch (error) {
      // If the record is damaged, the reader reports that when it moves on.
      if (!(error instanceof WarcError) || (await isSound(record))) throw error;
    }
    this.#reportQuirks(record);
  }

  end(next: number): void {
    // The quirks of the next range's first record are left to that range.
    this.#pendingQuirks = this.#pendingQuirks.filter((quirk) => quirk.offset < next);
    this.#reportQuirks(undefined);
    this.#emit({ kind: "count", offset: 0, records: this.#recordCount, hasRevisits: this.#hasRevisits });
  }

  #checkFields(record: BaseRecord): void {
    // The reader presents an ARC record with WARC fields, some of which are extensions that the file cannot help.
    const version = isArc(record) ? "WARC/1.1" : record.version;
    const allowsExtensions = !this.#settings.forbidExtensions || isArc(record);
    for (const flaw of checkFields(record.headers, version)) {
      if (flaw.code !== "extension" || !allowsExtensions) this.#report(flaw, record.parts.filePosition);
    }
  }

  async #checkDigests(record: BaseRecord): Promise<void> {
    const position = record.parts.filePosition;
    this.#report(await checkBlockDigest(record, record.blockDigest), position);
    // A revisit's payload digest describes another record, and a segment's describes the joined record.
    if (record.type === "revisit" || record.segmentNumber !== undefined) return;
    this.#report(await checkPayloadDigest(record, statedPayloadDigest(record)), position);
  }

  /** Reports the pending quirks. `record` is the record that has just been checked, if there is one. */
  #reportQuirks(record: BaseRecord | undefined): void {
    for (const quirk of this.#pendingQuirks) {
      if (FIELD_RULE_CODES.has(quirk.code)) continue;
      if (!this.#settings.gzipValidation && MEMBER_LAYOUT_CODES.has(quirk.code)) continue;
      const isOfRecord = record !== undefined && quirk.offset === record.parts.filePosition.offset;
      // The grammar of WARC 1.0 does put URIs in angle brackets.
      if (isOfRecord && quirk.code === "bracketed-uri" && record.version !== "WARC/1.1") continue;
      const finding = toFinding(quirk, quirk);
      // ARC writers differ in what they put between records.
      const isArcTrailer = isOfRecord && quirk.code === "bad-trailer" && isArc(record);
      this.#emit({ kind: "finding", ...finding, severity: isArcTrailer ? "warning" : finding.severity });
    }
    this.#pendingQuirks = [];
  }

  #report(flaw: Flaw | undefined, position: FilePosition): void {
    if (flaw) this.#emit({ kind: "finding", ...toFinding(flaw, position) });
  }
}
