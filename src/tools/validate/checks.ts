import { compileFilter } from "../../read/node/environment.js";
import type { Job } from "../../jobs/job.js";
import type { FilePosition } from "../../message/headers.js";
import { type Flaw, type Problem, type ProblemCode, WarcError } from "../../message/problem.js";
import { Digest } from "../../warc/digest.js";
import { checkFields } from "../../warc/field-rules.js";
import type { BaseRecord } from "../../warc/record.js";
import { typeNameOf } from "../../warc/record-types.js";
import { withRereadable } from "../rereadable.js";
import { type Segment, segmentOf } from "../segments.js";
import { isSound } from "../sources.js";
import { checkBlockDigest, checkPayloadDigest } from "./digests.js";

/** Something that validation found. A file with only warnings is valid. */
export interface Finding extends Problem {
  readonly severity: "error" | "warning";
  /** Of damage: where the unreadable range ends. */
  readonly end?: number;
}

export interface CheckSettings {
  readonly headers: boolean;
  readonly gzip: boolean;
  readonly forbidExtensions: boolean;
  readonly filter: string | ((record: BaseRecord) => boolean) | undefined;
  /** Give a row for every record. */
  readonly listRecords: boolean;
}

/** A record that was checked. */
export interface Checked {
  readonly file: string;
  readonly offset: number;
  readonly type: string;
  readonly url: string | undefined;
}

export type CheckRow =
  | ({ readonly kind: "finding" } & Finding)
  | ({ readonly kind: "record" } & Checked)
  | ({ readonly kind: "segment"; readonly seekable: boolean } & Segment)
  | { readonly kind: "count"; readonly offset: number; readonly records: number };

/** What is legal, or is a server's doing that an archive should keep. Everything else is an error. */
const WARNINGS = new Set<ProblemCode>([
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
/** The reader's looser forms of what the field rules check. */
const LEFT_TO_RULES = new Set<ProblemCode>(["missing-field", "repeated-field", "missing-length", "bad-date"]);
const GZIP_LAYOUT = new Set<ProblemCode>(["not-seekable", "split-record"]);

export function toFinding({ code, detail }: Flaw, { file, offset }: FilePosition): Finding {
  return { severity: WARNINGS.has(code) ? "warning" : "error", code, file, offset, detail };
}

/** Everything that can be checked in one record at a time. */
export const recordChecks: Job<CheckSettings, CheckRow> = {
  name: "checks",
  start(settings, emit) {
    const filter = typeof settings.filter === "string" ? compileFilter(settings.filter) : settings.filter;
    const report = (flaw: Flaw | undefined, place: FilePosition): void =>
      flaw && emit({ kind: "finding", ...toFinding(flaw, place) });
    /** Whether a quirk counts depends on its record, which comes later. */
    let quirks: Problem[] = [];
    let records = 0;

    const reportQuirks = (record?: BaseRecord): void => {
      for (const quirk of quirks) {
        const own = quirk.offset === record?.parts.place.offset;
        if (LEFT_TO_RULES.has(quirk.code) || (!settings.gzip && GZIP_LAYOUT.has(quirk.code))) continue;
        if (own && quirk.code === "bracketed-uri" && record.version !== "WARC/1.1") continue;
        if (own && quirk.code === "bad-trailer" && record.version.startsWith("ARC"))
          emit({ kind: "finding", ...quirk, severity: "warning" });
        else report(quirk, quirk);
      }
      quirks = [];
    };

    const checkDigests = async (record: BaseRecord): Promise<void> => {
      const { place } = record.parts;
      const block = record.blockDigest;
      report(await checkBlockDigest(record, block), place);
      // A revisit's payload digest describes another record, and a segment's the whole of which it is a part.
      if (record.type === "revisit" || record.segmentNumber !== undefined) return;
      report(
        await checkPayloadDigest(record, Digest.parse(record.headers.first("WARC-Payload-Digest"))),
        place,
      );
    };

    return {
      onWarning: (quirk) => void quirks.push(quirk),
      onDamage(damage) {
        reportQuirks();
        emit({ kind: "finding", ...toFinding(damage, damage), end: damage.end });
      },

      async visit(record) {
        const { place } = record.parts;
        if (filter && !filter(record)) {
          quirks = quirks.filter((quirk) => quirk.offset !== place.offset);
          return;
        }
        records++;
        if (settings.listRecords)
          emit({ kind: "record", ...place, type: typeNameOf(record), url: record.url });
        const isArc = record.version.startsWith("ARC");
        for (const flaw of settings.headers
          ? checkFields(record.headers, isArc ? "WARC/1.1" : record.version)
          : []) {
          if (flaw.code !== "extension" || (settings.forbidExtensions && !isArc)) report(flaw, place);
        }
        try {
          await withRereadable(record, checkDigests);
          const segment = segmentOf(record);
          if (segment) emit({ kind: "segment", ...segment, seekable: record.offset !== undefined });
        } catch (error) {
          if (!(error instanceof WarcError) || (await isSound(record))) throw error;
        }
        reportQuirks(record);
      },

      end(next) {
        quirks = quirks.filter((quirk) => quirk.offset < next);
        reportQuirks();
        emit({ kind: "count", offset: 0, records });
      },
    };
  },
};
