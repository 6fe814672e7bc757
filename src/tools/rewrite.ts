// Makes a new record from one that was read, for the tools that have to change a record and cannot just copy it.
import { MIB } from "../message/bytes.js";
import { escapeField } from "../message/escape.js";
import type { BaseRecord } from "../warc/record.js";
import { typeNameOf } from "../warc/record-types.js";
import type { NewRecord } from "../write/new-record.js";
import { findHeaderFlaw } from "../write/prepare.js";
import { captureDateOf } from "../cdx/entry.js";

/** The writer makes these fields itself, from a new record's properties and body. */
const GENERATED_FIELDS = /^(?:Content-Length|WARC-(?:Type|Record-ID|Date|Target-URI|Block-Digest))$/i;
/** A date in UTC that has a time down to the second, and perhaps a fraction. */
const FULL_UTC_DATE = /^.{10}T.{8,}Z$/;
/** A block up to this size is copied into memory, and a larger one is streamed. */
const MAX_COPIED_BLOCK = 4 * MIB;

/** Returns a new record, without a body, that has all of a record's fields except those whose name matches `omit`. */
export function fieldsOf(record: BaseRecord, omit?: RegExp): NewRecord {
  return {
    type: record.type === "unknown" ? typeNameOf(record) : record.type,
    id: record.id,
    version: record.version === "WARC/1.0" ? "1.0" : undefined,
    date: dateOf(record),
    url: record.url && escapeField(record.url),
    headers: [...record.headers].filter(([name]) => !GENERATED_FIELDS.test(name) && !omit?.test(name)),
  };
}

/** Prefers the date as it was written, because a `Date` would lose any digits beyond milliseconds. */
function dateOf(record: BaseRecord): string | Date | undefined {
  if (!record.date) return undefined;
  const text = record.headers.first("WARC-Date")!;
  return FULL_UTC_DATE.test(text) ? text : record.date;
}

/** Whether the writer would accept a record's fields in a new record. */
export function canRewrite(record: BaseRecord): boolean {
  return isArc(record) || findHeaderFlaw(record.headers, "WARC/1.1") === undefined;
}

/** Returns a record's block as the body of a new record. A small one is copied now, so that the reader can move on. */
export function bodyOf(record: BaseRecord): NewRecord["body"] {
  const { block } = record.parts;
  if (block.size <= MAX_COPIED_BLOCK) {
    const buffered = block.peek(block.size);
    if (buffered.length >= block.size) return buffered.slice(0, block.size);
  }
  return block.chunks(0);
}

/** Whether a record was read from an ARC file. */
export function isArc(record: BaseRecord): boolean {
  return record.version.startsWith("ARC");
}

/** Turns ARC records into valid WARC records, and leaves WARC records as they are. */
export class ArcUpgrader {
  #lastDate = new Date(0);

  upgrade(record: BaseRecord): BaseRecord | NewRecord {
    if (!isArc(record)) return record;
    // WARC requires a date. If this one is unreadable, the previous record's is the best estimate, and the field
    // ARC-Header-Line still has the original text.
    this.#lastDate = captureDateOf(record) ?? this.#lastDate;
    return { ...fieldsOf(record), date: this.#lastDate, body: bodyOf(record) };
  }
}
