// Copies records from some archives into new ones: to recompress, merge, split or filter them, or to upgrade ARC.
import { type Problem, WarcError } from "../message/problem.js";
import { listOf, type Sources } from "../storage/node/open.js";
import type { BaseRecord } from "../warc/record.js";
import type { WarcRecord } from "../warc/record-types.js";
import type { WarcTarget } from "../write/node/create-warc.js";
import type { WriteOptions } from "../write/options.js";
import { type Produced, type RecordOutput, writeArchive } from "./record-output.js";
import { ArcUpgrader, bodyOf, canRewrite, fieldsOf } from "./rewrite.js";
import { type JoinedRecord, SegmentJoiner } from "./segment-joiner.js";
import { segmentOf } from "./segments.js";
import { eachRecord, reportSourceError, type SourceOptions } from "./sources.js";

/** The options of `convertWarc`. They include those of the reader and of the writer. */
export interface ConvertOptions extends SourceOptions, WriteOptions {
  /** Joins each complete set of segments into one record, even if the segments are in different sources. */
  readonly joinSegments?: boolean | undefined;
}

/**
 * Copies the records of some archives into a new one, or with `maxFileSize` into several. WARC records stay the same
 * byte for byte, and ARC records become valid WARC. With `filter`, this is what `warcsmith filter` does.
 */
export function convertWarc(
  sources: Sources,
  target: WarcTarget,
  options: ConvertOptions = {},
): Promise<Produced> {
  return writeArchive(target, listOf(sources), options, async (output, reading) => {
    const converter = new RecordConverter(output, options);
    try {
      await eachRecord(sources, reading, (record) => converter.convert(record));
      await converter.copyIncompleteSets();
    } finally {
      await converter.close();
    }
  });
}

class RecordConverter {
  readonly #output: RecordOutput;
  readonly #options: ConvertOptions;
  readonly #arcUpgrader = new ArcUpgrader();
  readonly #joiner = new SegmentJoiner();

  constructor(output: RecordOutput, options: ConvertOptions) {
    this.#output = output;
    this.#options = options;
  }

  async convert(record: WarcRecord): Promise<void> {
    const { joinSegments, segmentSize = Infinity } = this.#options;
    const segment = segmentOf(record);
    if (segment && joinSegments) {
      const joined = await this.#joiner.add(record, segment);
      if (joined) await this.#writeJoined(joined);
    } else if (!segment && record.contentLength > segmentSize && canRewrite(record)) {
      // The writer splits only new records into segments. It copies a record that was read as it is.
      await this.#output.write({ ...fieldsOf(record), body: bodyOf(record) });
    } else {
      await this.#output.write(this.#arcUpgrader.upgrade(record));
    }
  }

  /** Copies the segments whose sets are still incomplete, and reports each set. */
  async copyIncompleteSets(): Promise<void> {
    for (const { segments, problem } of this.#joiner.incomplete())
      await this.#copyUnjoined(segments, problem);
  }

  async close(): Promise<void> {
    // The writer may still be reading segments from the joiner's temporary file.
    await this.#output.drain();
    this.#joiner.close();
  }

  async #writeJoined({ record, segments }: JoinedRecord): Promise<void> {
    if (!canRewrite(record)) {
      const detail = "the first segment has an invalid field";
      await this.#copyUnjoined(segments, { ...record.parts.filePosition, code: "invalid-field", detail });
      return;
    }
    // The last segment says whether the whole record is truncated. The first segment's field is copied in any case.
    const truncated = record.truncated === undefined ? segments.at(-1)!.truncated : undefined;
    await this.#output.write({ ...fieldsOf(record, /^WARC-Segment-/i), truncated, body: record.block });
  }

  async #copyUnjoined(segments: readonly BaseRecord[], problem: Problem): Promise<void> {
    reportSourceError(
      new WarcError({ ...problem, detail: `${problem.detail}, so it was not joined` }),
      this.#options,
    );
    for (const segment of segments) await this.#output.write(segment);
  }
}
