import { HttpResponse } from "../../http/message.js";
import { escapeField } from "../../message/escape.js";
import { WarcError } from "../../message/problem.js";
import { toTimestamp } from "../../warc/date.js";
import type { Digest } from "../../warc/digest.js";
import { digestOfView } from "../../warc/hashing.js";
import type { BaseRecord } from "../../warc/record.js";
import { ResponseRecord } from "../../warc/record-types.js";

/** A response that could become a revisit, or be the original of one. */
export interface Candidate {
  readonly record: ResponseRecord;
  readonly http: HttpResponse;
  readonly url: string;
  readonly date: Date;
  /** Of the payload's actual bytes. Only this decides whether two payloads are the same. */
  readonly sha256: Digest;
  /** The digest under which indexes know the record: the stated one, or else its SHA-1. */
  readonly indexed: Digest;
  sha1(): Promise<Digest>;
}

export function keyOf(digest: Digest): string {
  return `${digest.algorithm}:${digest.base32 ?? digest.value}`;
}

/** How a revisit names its original when it has no id. */
export function captureKey(url: string, when: Date | string): string {
  return `${typeof when === "string" ? when.slice(0, 14) : toTimestamp(when)} ${escapeField(url)}`;
}

/** Only a whole HTTP response with a URL and a date qualifies. */
export async function candidateOf(record: BaseRecord, minimumSize: number): Promise<Candidate | undefined> {
  if (
    !(record instanceof ResponseRecord) ||
    record.truncated !== undefined ||
    record.segmentNumber !== undefined
  )
    return undefined;
  const { url, date } = record;
  const http = record.tryHttp();
  if (!(http instanceof HttpResponse) || !url || !date || http.version === "HTTP/0.9") return undefined;
  const view = http.payloadView();
  if (http.storedBodySize === 0 || http.storedBodySize < minimumSize) return undefined;
  const digest = async (algorithm: string): Promise<Digest> =>
    (await digestOfView(record.parts, view, algorithm))!;
  try {
    const sha256 = await digest("sha256");
    const stated = record.payloadDigest;
    const indexed = stated?.bytes ? stated : await digest("sha1");
    return {
      record,
      http,
      url,
      date,
      sha256,
      indexed,
      sha1: () => (indexed === stated ? digest("sha1") : Promise.resolve(indexed)),
    };
  } catch (error) {
    if (error instanceof WarcError && error.code === "bad-chunking") return undefined;
    throw error;
  }
}
