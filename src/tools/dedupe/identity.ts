// Decides which responses can take part in deduplication, and how their payloads are identified.
import { HttpResponse } from "../../http/message.js";
import { escapeField } from "../../message/escape.js";
import { WarcError } from "../../message/problem.js";
import { toTimestamp } from "../../warc/date.js";
import type { Digest } from "../../warc/digest.js";
import { digestOfView } from "../../warc/hashing.js";
import type { BaseRecord } from "../../warc/record.js";
import { ResponseRecord } from "../../warc/record-types.js";

/** A response that could become a revisit, or be the original of one. */
export interface DedupeCandidate {
  readonly record: ResponseRecord;
  readonly http: HttpResponse;
  readonly url: string;
  readonly date: Date;
  /** The SHA-256 of the payload's actual bytes. Only this decides whether two payloads are the same. */
  readonly sha256: Digest;
  /** The digest under which an index lists the record: the one that the record states, or else the payload's SHA-1. */
  readonly indexed: Digest;
  /** Returns the SHA-1 of the payload's actual bytes. */
  sha1(): Promise<Digest>;
}

/** Returns a key that is the same for equal digests, however each was encoded. */
export function digestKey(digest: Digest): string {
  return `${digest.algorithm}:${digest.base32 ?? digest.value}`;
}

/** Returns a key for a URL and a time to the second. A revisit without a record id names its original by those. */
export function captureKey(url: string, date: Date): string {
  return `${toTimestamp(date)} ${escapeField(url)}`;
}

/** Hashes a record's payload if the record is a complete HTTP response with a URL, a date and a large enough body. */
export async function candidateOf(
  record: BaseRecord,
  minimumSize: number,
): Promise<DedupeCandidate | undefined> {
  if (!(record instanceof ResponseRecord)) return undefined;
  if (record.truncated !== undefined || record.segmentNumber !== undefined) return undefined;
  const { url, date } = record;
  const http = record.tryHttp();
  // An HTTP/0.9 response has no header that a revisit could keep.
  if (!(http instanceof HttpResponse) || !url || !date || http.version === "HTTP/0.9") return undefined;
  const payload = http.payloadView();
  if (http.storedBodySize === 0 || http.storedBodySize < minimumSize) return undefined;

  const hashPayload = async (algorithm: string): Promise<Digest> =>
    (await digestOfView(record.parts, payload, algorithm))!;
  try {
    const sha256 = await hashPayload("sha256");
    const stated = record.payloadDigest;
    if (stated?.bytes)
      return { record, http, url, date, sha256, indexed: stated, sha1: () => hashPayload("sha1") };
    const sha1 = await hashPayload("sha1");
    return { record, http, url, date, sha256, indexed: sha1, sha1: async () => sha1 };
  } catch (error) {
    // A body with broken chunking has no payload to compare.
    if (error instanceof WarcError && error.code === "bad-chunking") return undefined;
    throw error;
  }
}
