import { escapeField } from "../message/escape.js";
import type { BaseRecord } from "../warc/record.js";
import { typeNameOf } from "../warc/record-types.js";
import type { NewRecord } from "../write/new-record.js";
import { refusalOf } from "../write/prepare.js";

const RESTATED = /^(?:Content-Length|WARC-(?:Type|Record-ID|Date|Target-URI|Block-Digest))$/i;

/** A new record with the id, date, target and other fields of one that was read, but for those that `drop` matches. */
export function restated(record: BaseRecord, drop?: RegExp): NewRecord {
  const headers = [...record.headers].filter(([name]) => !RESTATED.test(name) && !drop?.test(name));
  const written = record.headers.first("WARC-Date");
  return {
    type: record.type === "unknown" ? typeNameOf(record) : record.type,
    id: record.id,
    version: record.version === "WARC/1.0" ? "1.0" : undefined,
    date:
      record.date &&
      (written!.endsWith("Z") && written!.length >= 20 && written![10] === "T" ? written : record.date),
    url: record.url && escapeField(record.url),
    headers,
  };
}

/** Whether the writer would accept a record's fields in a new record. */
export function canRestate(record: BaseRecord): boolean {
  return record.version.startsWith("ARC") || refusalOf(record.headers, "WARC/1.1") === undefined;
}

/** The bytes of a record's block, captured now if that is cheap, so that its reader can move on. */
export function bodyOf(record: BaseRecord): NewRecord["body"] {
  const { block } = record.parts;
  const atHand = block.size <= 1 << 22 ? block.peek(block.size) : undefined;
  return atHand && atHand.length >= block.size ? atHand.slice(0, block.size) : block.chunks(0);
}

/** Makes valid WARC records of ARC's. WARC records are left as they are. */
export class ArcUpgrader {
  #lastDate = new Date(0);

  upgrade(record: BaseRecord): BaseRecord | NewRecord {
    if (!record.version.startsWith("ARC")) return record;
    // WARC requires a date. A crawl's previous record is the best evidence, and ARC-Header-Line keeps the original.
    this.#lastDate = record.date ?? this.#lastDate;
    return { ...restated(record), date: this.#lastDate, body: bodyOf(record) };
  }
}
