// Describes one record as an index entry.
import { errorAt } from "../message/block.js";
import { storedView } from "../message/body.js";
import { MediaType } from "../message/media-type.js";
import { type Damage, WarcError } from "../message/problem.js";
import { surt } from "../url/surt.js";
import { isWarcDate, salvageDate, toTimestamp } from "../warc/date.js";
import type { Digest } from "../warc/digest.js";
import { digestOfView, payloadView } from "../warc/hashing.js";
import { HttpRecord } from "../warc/http-record.js";
import type { BaseRecord, TargetRecord } from "../warc/record.js";
import { type GeminiHead, geminiHead, MAX_GEMINI_HEAD } from "./gemini.js";

/** One line of an index, before it is formatted. */
export interface CdxEntry {
  /** The URL's SURT, with the request's method and body if those are indexed. */
  readonly key: string;
  /** The time of capture as 14 digits, in UTC. */
  readonly timestamp: string;
  /** The record's `WARC-Target-URI`. */
  readonly url: string;
  /** The payload's media type without parameters, or `warc/revisit`. */
  readonly mime: string | undefined;
  /** The HTTP status, if the record has one. */
  readonly status: number | undefined;
  /** The payload's digest as stored, or else its SHA-1. */
  readonly digest: Digest | undefined;
  /** The `Location` header, as sent. */
  readonly redirect: string | undefined;
  /** Where the record starts in its file, in bytes. */
  readonly offset: number;
  /** How many bytes of the file the record takes. */
  readonly length: number;
  /** The name of the record's file. */
  readonly filename: string;
  /** The request's method, if requests are indexed and it is not GET. */
  readonly method?: string | undefined;
  /** The body of such a request, in the form of a URL's query. */
  readonly requestBody?: string | undefined;
}

/** Whether a record is something that replay could serve. As in jwarc, DNS look-ups and the like are not. */
export function isReplayable(record: TargetRecord): boolean {
  if (record.type !== "response") return record.type === "resource" || record.type === "revisit";
  if (record instanceof HttpRecord && record.tryHttp()) return true;
  const essence = record.contentType?.essence;
  if (essence === "application/http" || essence === "application/gemini") return true;
  return essence !== "alexa/dat" && record.contentLength > 0 && /^(?:https?|ftp):/i.test(record.url ?? "");
}

/** Makes a record's index entry. If a missing digest cannot be computed, that is reported and the entry has none. */
export async function describeCapture(
  record: TargetRecord,
  filename: string,
  onDamage: (damage: Damage) => void,
): Promise<CdxEntry> {
  const { block, filePosition } = record.parts;
  const url = record.url;
  const timestamp = timestampOf(record);
  if (!url || !timestamp) {
    const detail = `the record has no ${url ? "usable WARC-Date" : "WARC-Target-URI"}, so it cannot be indexed`;
    throw errorAt(filePosition, { code: "unindexable", detail });
  }
  // `tryHttp` answers without waiting when the headers are already in memory.
  const http = (record instanceof HttpRecord && record.tryHttp()) || (await record.http());
  const isGemini =
    !http && record.type === "response" && record.contentType?.essence === "application/gemini";
  const gemini = isGemini ? geminiHead(block.peek(MAX_GEMINI_HEAD)) : undefined;
  let type: MediaType | undefined;
  if (http) type = http.contentType;
  else type = gemini ? MediaType.parse(gemini.type) : record.contentType;

  let digest = record.payloadDigest;
  if (!digest && record.type !== "revisit") digest = await computeDigest(record, gemini, onDamage);
  if (record.length === undefined) await record.finish();
  const { offset, length } = record;
  if (offset === undefined || length === undefined) {
    const detail =
      "the records are compressed together, so an index could not point to them; compress them one by one first";
    throw errorAt(filePosition, { code: "not-seekable", detail });
  }
  return {
    key: surt(url),
    timestamp,
    url,
    mime: record.type === "revisit" ? "warc/revisit" : mimeOf(type),
    status: http && "status" in http ? (http.status as number) : gemini?.status,
    digest,
    redirect: record.type === "response" ? http?.headers.first("Location") : undefined,
    offset,
    length,
    filename,
  };
}

/** The SHA-1 of a record's payload, or `undefined` if its chunked encoding is broken. */
async function computeDigest(
  record: TargetRecord,
  gemini: GeminiHead | undefined,
  onDamage: (damage: Damage) => void,
): Promise<Digest | undefined> {
  try {
    const payload = gemini
      ? storedView(record.parts, gemini.size, MediaType.parse(gemini.type))
      : payloadView(record);
    return await digestOfView(record.parts, payload, "sha1");
  } catch (error) {
    if (!(error instanceof WarcError && error.code === "bad-chunking")) throw error;
    await record.finish();
    const { code, detail, file, offset } = error;
    onDamage({ code, detail, file, offset, end: offset + (record.length ?? 0) });
    return undefined;
  }
}

/** A media type without its parameters. It keeps the letter case that the server used, as other indexers do. */
function mimeOf(type: MediaType | undefined): string | undefined {
  return type?.essence ? type.raw.slice(0, type.essence.length) : undefined;
}

/** When a record was captured, as 14 digits in UTC, or `undefined` if nothing in it gives a date. */
export function timestampOf(record: TargetRecord): string | undefined {
  const text = record.headers.first("WARC-Date") ?? "";
  // The standard form is converted without making a Date, which is much quicker.
  const parts = /^(\d{4})-(\d\d)-([0-2]\d|3[01])T(\d\d):(\d\d):(\d\d)(?:\.\d+)?Z$/.exec(text);
  if (parts && isWarcDate(text)) return `${parts[1]}${parts[2]}${parts[3]}${parts[4]}${parts[5]}${parts[6]}`;
  const date = captureDateOf(record);
  return date && toTimestamp(date);
}

/** A record's date. If that is malformed or missing, this is what can be read of it, or else the response's `Date`. */
export function captureDateOf(record: BaseRecord): Date | undefined {
  const http = record instanceof HttpRecord ? record.tryHttp() : undefined;
  const texts = [record.headers.first("WARC-Date"), http?.headers.first("Date")];
  return record.date ?? texts.map((text) => salvageDate(text ?? "")).find(Boolean);
}
