import { errorAt } from "../message/block.js";
import { storedView } from "../message/body.js";
import { MediaType } from "../message/media-type.js";
import { type Problem, WarcError } from "../message/problem.js";
import { surt } from "../url/surt.js";
import { isWarcDate, toTimestamp } from "../warc/date.js";
import type { Digest } from "../warc/digest.js";
import { digestOfView, payloadView } from "../warc/hashing.js";
import { HttpRecord } from "../warc/http-record.js";
import type { TargetRecord } from "../warc/record.js";
import { geminiHead } from "./gemini.js";

/** One line of an index, before it is formatted. */
export interface CdxEntry {
  /** The URL's SURT, with the request's method and body if those are indexed. */
  readonly key: string;
  /** 14 digits, in UTC. */
  readonly timestamp: string;
  readonly url: string;
  /** The payload's media type without parameters, or `warc/revisit`. */
  readonly mime: string | undefined;
  readonly status: number | undefined;
  /** The payload's digest as stored, or else its SHA-1. */
  readonly digest: Digest | undefined;
  /** The `Location` header, as sent. */
  readonly redirect: string | undefined;
  readonly offset: number;
  readonly length: number;
  readonly filename: string;
}

/** Whether a record is something that replay could serve. As in jwarc, DNS look-ups and the like are not. */
export function isReplayable(record: TargetRecord): boolean {
  if (record.type !== "response") return record.type === "resource" || record.type === "revisit";
  if (record instanceof HttpRecord && record.tryHttp()) return true;
  const essence = record.contentType?.essence;
  if (essence === "application/http" || essence === "application/gemini") return true;
  return essence !== "alexa/dat" && record.contentLength > 0 && /^(?:https?|ftp):/i.test(record.url ?? "");
}

/** What an index says about a record. */
export async function describeCapture(
  record: TargetRecord,
  filename: string,
  onDamage: (problem: Problem) => void,
): Promise<CdxEntry> {
  const { block, place } = record.parts;
  const url = record.url;
  const timestamp = timestampOf(record);
  if (!url || !timestamp) {
    const detail = `the record has no ${url ? "usable WARC-Date" : "WARC-Target-URI"}, so it cannot be indexed`;
    throw errorAt(place, { code: "unindexable", detail });
  }
  const http = (record instanceof HttpRecord && record.tryHttp()) || (await record.http());
  const isGemini =
    !http && record.type === "response" && record.contentType?.essence === "application/gemini";
  const gemini = isGemini ? geminiHead(block.peek(1100)) : undefined;
  const type = http ? http.contentType : gemini ? MediaType.parse(gemini.type) : record.contentType;

  let digest = record.payloadDigest;
  if (!digest && record.type !== "revisit") {
    try {
      digest = await digestOfView(
        record.parts,
        gemini ? storedView(record.parts, gemini.size, type) : payloadView(record),
        "sha1",
      );
    } catch (error) {
      if (!(error instanceof WarcError && error.code === "bad-chunking")) throw error;
      onDamage(error);
    }
  }
  if (record.length === undefined) await record.finish();
  const { offset, length } = record;
  if (offset === undefined || length === undefined) {
    const detail =
      "the records are compressed together, so an index could not point to them; " +
      "compress them one by one first: warcsmith convert FILE -o NEW.warc.gz";
    throw errorAt(place, { code: "not-seekable", detail });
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

/** In the letter case that the server used, as other indexers have it. */
function mimeOf(type: MediaType | undefined): string | undefined {
  return type?.essence ? type.raw.slice(0, type.essence.length) : undefined;
}

export function timestampOf(record: TargetRecord): string | undefined {
  const text = record.headers.first("WARC-Date") ?? "";
  const parts = /^(\d{4})-(\d\d)-([0-2]\d|3[01])T(\d\d):(\d\d):(\d\d)(?:\.\d+)?Z$/.exec(text);
  if (parts && isWarcDate(text)) return `${parts[1]}${parts[2]}${parts[3]}${parts[4]}${parts[5]}${parts[6]}`;
  const { date } = record;
  return date && toTimestamp(date);
}
