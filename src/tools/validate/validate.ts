// Validates archives: each record through `checks.ts`, and here what spans records, such as segments and WACZ packages.
import { JobRunner } from "../../jobs/runner.js";
import { WarcError } from "../../message/problem.js";
import { expandS3Prefixes } from "../../read/node/folders.js";
import { readRecord } from "../../read/node/read.js";
import { type Reader, toReader } from "../../read/reader.js";
import type { Sources, WarcSource } from "../../storage/node/open.js";
import type { WarcRecord } from "../../warc/record-types.js";
import { joinStoredSegments } from "../joined-record.js";
import { type Segment, SegmentSets } from "../segments.js";
import type { SourceOptions } from "../sources.js";
import { checkWacz } from "../wacz/check.js";
import {
  type CheckedRecord,
  type CheckRow,
  type CheckSettings,
  type Finding,
  recordChecks,
  toFinding,
} from "./checks.js";
import { checkPayloadDigest, statedPayloadDigest } from "./digests.js";

/** The options of `validateWarc`. */
export interface ValidateOptions extends Omit<
  SourceOptions,
  "onWarning" | "onDamage" | "onError" | "strict" | "types"
> {
  /** Whether to apply the standard's rules for header fields. The default is `true`. */
  readonly headerValidation?: boolean | undefined;
  /** Whether to report records that share or span gzip members. The default is `true`. Checksums are always checked. */
  readonly gzipValidation?: boolean | undefined;
  /** Reports fields, record types and values that the standard does not define as errors. */
  readonly forbidExtensions?: boolean | undefined;
  /** Called after each source's last finding, with the number of records that were checked in it. */
  readonly onCount?: ((records: number) => void) | undefined;
}

/** What validation reports as it goes. */
export type ValidationEvent =
  /** `error` is set if the finding comes from an error that ended the reading of a source. */
  | { readonly kind: "finding"; readonly finding: Finding; readonly error?: WarcError }
  | { readonly kind: "record"; readonly record: CheckedRecord };

interface SegmentInSource extends Segment {
  /** The source from which the segment can be read again, if there is one. */
  readonly source: WarcSource | undefined;
}

/** Checks archives on all cores, and yields what it finds. They are valid if no finding has the severity `error`. */
export function validateWarc(sources: Sources, options: ValidateOptions = {}): Reader<Finding> {
  async function* findings(): AsyncGenerator<Finding, void> {
    for await (const event of validationEvents(sources, options, false)) {
      if (event.kind === "finding") yield event.finding;
    }
  }
  return toReader(findings());
}

/** Yields every finding. With `listRecords`, it also yields each record, before that record's findings. */
export async function* validationEvents(
  sources: Sources,
  options: ValidateOptions,
  listRecords: boolean,
): AsyncGenerator<ValidationEvent, void> {
  const { filter, headerValidation = true, gzipValidation = true, forbidExtensions = false } = options;
  const settings: CheckSettings = { headerValidation, gzipValidation, forbidExtensions, listRecords, filter };
  const segmentSets = new SegmentSets<SegmentInSource>();
  const runner = new JobRunner(recordChecks, settings, options);
  try {
    for await (const [source, batches] of runner.each(await expandS3Prefixes(sources)))
      yield* checkSource(source, batches, segmentSets, options);
  } finally {
    await runner.close();
  }
  // A filter may have left out the segments that seem to be missing.
  if (filter) return;
  for (const { problem } of segmentSets.incomplete())
    yield { kind: "finding", finding: toFinding(problem, problem) };
}

async function* checkSource(
  source: WarcSource,
  batches: AsyncIterable<CheckRow[]>,
  segmentSets: SegmentSets<SegmentInSource>,
  options: ValidateOptions,
): AsyncIterable<ValidationEvent> {
  const canReopen = isReopenable(source);
  let recordCount = 0;
  let hasRevisits = false;
  try {
    for await (const rows of batches) {
      for (const row of rows) {
        if (row.kind === "count") {
          recordCount += row.records;
          hasRevisits ||= row.hasRevisits;
        } else if (row.kind === "record") {
          yield { kind: "record", record: row };
        } else if (row.kind === "finding") {
          const { kind, ...finding } = row;
          yield { kind, finding };
        } else {
          const completeSet = segmentSets.add({
            ...row,
            source: canReopen && row.isSeekable ? source : undefined,
          });
          const finding = completeSet && (await checkJoinedPayload(completeSet, options));
          if (finding) yield { kind: "finding", finding };
        }
      }
    }
    if (canReopen) {
      for await (const problem of checkWacz(source, hasRevisits, options))
        yield { kind: "finding", finding: toFinding(problem, problem) };
    }
  } catch (error) {
    if (!(error instanceof WarcError)) throw error;
    yield { kind: "finding", finding: toFinding(error, error), error };
  }
  options.onCount?.(recordCount);
}

function isReopenable(source: WarcSource): boolean {
  return (
    typeof source === "string" ||
    source instanceof URL ||
    source instanceof Uint8Array ||
    source instanceof Blob
  );
}

/** Checks the first segment's payload digest, which covers the joined record, by reading all the segments again. */
async function checkJoinedPayload(
  segments: readonly SegmentInSource[],
  { headers }: ValidateOptions,
): Promise<Finding | undefined> {
  const firstSegment = segments[0]!;
  if (segments.some(({ source }) => source === undefined)) {
    const detail = "the payload digest of segments without offsets is not checked";
    return toFinding({ code: "unchecked-digest", detail }, firstSegment);
  }
  const open = ({ source, offset, file }: SegmentInSource): Promise<WarcRecord> => {
    const waczEntry = /#(archive\/.*)$/s.exec(file)?.[1];
    return readRecord(source!, { offset, headers, entry: waczEntry });
  };
  const firstRecord = await open(firstSegment);
  const storedSegments = segments.map((segment) => ({ size: segment.size, open: () => open(segment) }));
  const joined = await joinStoredSegments(firstRecord, storedSegments);
  const flaw = await checkPayloadDigest(joined, statedPayloadDigest(firstRecord));
  return flaw && toFinding(flaw, firstSegment);
}
