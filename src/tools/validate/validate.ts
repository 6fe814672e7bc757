import { expanded } from "../../read/node/folders.js";
import type { Sources, WarcSource } from "../../storage/node/open.js";
import { readRecord } from "../../read/node/read.js";
import { type Reader, toReader } from "../../read/reader.js";
import { JobRunner } from "../../jobs/runner.js";

import { WarcError } from "../../message/problem.js";
import { checkWacz } from "../wacz/check.js";
import { Digest } from "../../warc/digest.js";
import type { WarcRecord } from "../../warc/record-types.js";
import { joinStored } from "../joined.js";
import { type Segment, SegmentSets } from "../segments.js";
import type { SourceOptions } from "../sources.js";
import {
  type Checked,
  type CheckRow,
  type CheckSettings,
  type Finding,
  recordChecks,
  toFinding,
} from "./checks.js";
import { checkPayloadDigest } from "./digests.js";

export interface ValidateOptions extends Omit<
  SourceOptions,
  "onWarning" | "onDamage" | "onError" | "strict" | "types"
> {
  /** `false` skips the standard's rules for header fields. */
  readonly headerValidation?: boolean | undefined;
  /** `false` says nothing of how records are laid out in members. Checksums are always checked. */
  readonly gzipValidation?: boolean | undefined;
  /** Makes fields, types and values that the standard does not define errors. */
  readonly forbidExtensions?: boolean | undefined;
  /** Told how many records a source had, after its last finding. */
  readonly onCount?: ((records: number) => void) | undefined;
}

/** `source` is set if the segment can be read again. */
type Located = Segment & { readonly source: WarcSource | undefined };

/** Checks archives, on all cores. They are valid if no finding has the severity `error`. */
export function validateWarc(sources: Sources, options: ValidateOptions = {}): Reader<Finding> {
  return toReader(checkAll(sources, { ...options, listRecords: false }) as AsyncGenerator<Finding, void>);
}

/** The findings, and on request each record ahead of its own. */
export async function* checkAll(
  sources: Sources,
  options: ValidateOptions & { readonly listRecords: boolean | undefined },
): AsyncGenerator<Finding | Checked, void> {
  const { filter } = options;
  const settings: CheckSettings = {
    headers: options.headerValidation ?? true,
    gzip: options.gzipValidation ?? true,
    forbidExtensions: options.forbidExtensions ?? false,
    listRecords: options.listRecords ?? false,
    filter,
  };
  const sets = new SegmentSets<Located>();

  const pool = new JobRunner(recordChecks, settings, options);
  try {
    for await (const [source, rows] of pool.each(await expanded(sources)))
      yield* checkSource(source, rows, sets, options);
  } finally {
    await pool.close();
  }
  if (!filter) for (const { problem } of sets.incomplete()) yield toFinding(problem, problem);
}

async function* checkSource(
  source: WarcSource,
  batches: AsyncIterable<CheckRow[]>,
  sets: SegmentSets<Located>,
  options: ValidateOptions,
): AsyncIterable<Finding | Checked> {
  const rereadable =
    typeof source === "string" ||
    source instanceof URL ||
    source instanceof Uint8Array ||
    source instanceof Blob;
  let records = 0;
  try {
    for await (const rows of batches) {
      for (const row of rows) {
        if (row.kind === "count") records += row.records;
        else if (row.kind === "segment") {
          const complete = sets.add({ ...row, source: rereadable && row.seekable ? source : undefined });
          if (complete) yield* checkJoined(complete, options);
        } else {
          const { kind: _, ...finding } = row;
          yield finding;
        }
      }
    }
    if (rereadable) for await (const problem of checkWacz(source, options)) yield toFinding(problem, problem);
  } catch (error) {
    if (!(error instanceof WarcError)) throw error;
    yield toFinding(error, error);
  }
  options.onCount?.(records);
}

/** The first segment's payload digest covers the whole record. */
async function* checkJoined(
  segments: readonly Located[],
  { headers }: ValidateOptions,
): AsyncIterable<Finding> {
  if (segments.some(({ source }) => source === undefined)) {
    yield toFinding(
      { code: "unchecked-digest", detail: "the payload digest of segments without offsets is not checked" },
      segments[0]!,
    );
    return;
  }
  const open = ({ source, offset, file }: Located): Promise<WarcRecord> =>
    readRecord(source!, { offset, headers, entry: /#(archive\/.*)$/s.exec(file)?.[1] });
  const first = await open(segments[0]!);
  const whole = await joinStored(
    first,
    segments.map((segment) => ({ size: segment.size, open: () => open(segment) })),
  );
  const flaw = await checkPayloadDigest(whole, Digest.parse(first.headers.first("WARC-Payload-Digest")));
  if (flaw) yield toFinding(flaw, segments[0]!);
}
