/*
 * Look-up rows let a revisit find its original by record id or by digest, although the index is sorted by URL.
 *
 * A term is a record id, a payload digest, or the URL key and time of the answer to a request other than GET. Each term
 * is hashed to 32 bits. The low 8 bits choose one of 256 buckets, and the other 24 are stored with the record's offset.
 * Hashes can collide, so a reader checks the record that an entry leads to.
 *
 * The entries are packed into ordinary rows of the index. So they are added, merged and removed with their file's
 * captures, by every backend, and it does not matter in which order files are ingested.
 *
 *   key      "!lookup:" and the bucket, as two hexadecimal digits
 *   file     the archive that holds the records
 *   offset   the offset of the first entry's record
 *   url      up to 64 entries. Each is a comma, the 24 bits as four characters of base64url, and the distance from the
 *            previous entry's record in base 36
 *
 * Each file also has one row with the key "!lookup". A file without it was indexed in format 1, which had no such rows.
 */
import { type Capture, EARLIEST, isInternalKey, keyOf, REVISIT } from "./capture.js";

export const MARKER_KEY = "!lookup";
/** With more, a row would no longer fit in SQLite's share of a page, and would take an overflow page of its own. */
const ENTRIES_PER_ROW = 64;
const BASE64URL = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
/** The length of an entry's comma and hash. */
const ENTRY_PREFIX_LENGTH = 5;

/** Where a record is stored. */
export type RecordLocation = Pick<Capture, "file" | "offset">;

/** The 32-bit FNV-1a hash of a term's UTF-16 units. It is part of the stored format. */
export function hashOfTerm(term: string): number {
  let hash = 0x811c9dc5;
  for (let i = 0; i < term.length; i++) hash = Math.imul(hash ^ term.charCodeAt(i), 0x01000193);
  return hash >>> 0;
}

/** The term for the answer to a request other than GET, whose index key cannot be derived from its URL. */
export function urlAndTimeTerm(urlKey: string, timestamp: string): string {
  return `${urlKey} ${timestamp}`;
}

const bucketOf = (hash: number): number => hash & 0xff;

/** The key of the rows that have the entries for a hash. */
export function lookupKey(hash: number): string {
  return `${MARKER_KEY}:${bucketOf(hash).toString(16).padStart(2, "0")}`;
}

/** The base64url digit for the low six bits of a number. */
const digitOf = (bits: number): string => BASE64URL[bits & 0x3f]!;

function entryPrefix(hash: number): string {
  return `,${digitOf(hash >>> 26)}${digitOf(hash >>> 20)}${digitOf(hash >>> 14)}${digitOf(hash >>> 8)}`;
}

function internalRow(key: string, file: string, offset: number, url: string): Capture {
  return {
    key,
    timestamp: EARLIEST,
    url,
    mime: undefined,
    status: undefined,
    digest: undefined,
    file,
    offset,
    length: 0,
    requestHash: undefined,
  };
}

/** The row which says that a file has look-up rows. */
export function lookupMarker(fileName: string): Capture {
  return internalRow(MARKER_KEY, fileName, 0, "");
}

interface UnfinishedRow {
  readonly key: string;
  readonly firstOffset: number;
  lastOffset: number;
  readonly entries: string[];
}

/** Packs the terms of captures into look-up rows. It holds at most one unfinished row for each bucket. */
export class LookupRowWriter {
  readonly #emit: (row: Capture) => void;
  readonly #rowsByBucket = new Map<number, UnfinishedRow>();
  #file = "";

  constructor(emit: (row: Capture) => void) {
    this.#emit = emit;
  }

  add(capture: Capture, idHash: number | undefined): void {
    const { key, file, offset, digest } = capture;
    if (isInternalKey(key)) return;
    if (file !== this.#file) {
      this.flush();
      this.#file = file;
    }
    if (idHash !== undefined) this.#addEntry(idHash, offset);
    // Another revisit may name a revisit by its id, but a revisit has no payload to be found by the other terms.
    if (capture.mime === REVISIT) return;
    if (digest !== undefined) this.#addEntry(hashOfTerm(digest), offset);
    if (capture.requestHash !== undefined)
      this.#addEntry(hashOfTerm(urlAndTimeTerm(keyOf(capture.url), capture.timestamp)), offset);
  }

  /** Emits the unfinished rows. Call it after the last capture. */
  flush(): void {
    for (const row of this.#rowsByBucket.values()) this.#emitRow(row);
    this.#rowsByBucket.clear();
  }

  #addEntry(hash: number, offset: number): void {
    const bucket = bucketOf(hash);
    let row = this.#rowsByBucket.get(bucket);
    if (!row) {
      row = { key: lookupKey(hash), firstOffset: offset, lastOffset: offset, entries: [] };
      this.#rowsByBucket.set(bucket, row);
    }
    row.entries.push(entryPrefix(hash) + (offset - row.lastOffset).toString(36));
    row.lastOffset = offset;
    if (row.entries.length < ENTRIES_PER_ROW) return;
    this.#emitRow(row);
    this.#rowsByBucket.delete(bucket);
  }

  #emitRow({ key, firstOffset, entries }: UnfinishedRow): void {
    this.#emit(internalRow(key, this.#file, firstOffset, entries.join("")));
  }
}

/** The records that some rows of a hash's bucket list under that hash. */
export function locationsIn(rows: readonly Capture[], hash: number): RecordLocation[] {
  const prefix = entryPrefix(hash);
  const locations: RecordLocation[] = [];
  for (const { file, offset: firstOffset, url: entries } of rows) {
    if (!entries.includes(prefix)) continue;
    let offset = firstOffset;
    for (const entry of entries.split(/(?=,)/)) {
      offset += parseInt(entry.slice(ENTRY_PREFIX_LENGTH), 36);
      if (entry.startsWith(prefix)) locations.push({ file, offset });
    }
  }
  return locations;
}

/** The hashes of a row's entries without their low 8 bits, which the row's key has. */
export function shortHashesIn(row: Capture): number[] {
  const entries = row.url.split(",").slice(1);
  return entries.map((entry) => Buffer.from(entry.slice(0, 4), "base64url").readUIntBE(0, 3));
}
