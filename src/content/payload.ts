// Reads a capture's payload in bounded memory, with the status and type that its headers state.
import { createHash } from "node:crypto";
import { HttpResponse } from "../http/message.js";
import { concat, KIB, MIB } from "../message/bytes.js";
import type { MediaType } from "../message/media-type.js";
import type { Flaw } from "../message/problem.js";
import { HttpRecord } from "../warc/http-record.js";
import type { TargetRecord } from "../warc/record.js";

/** How much of a page is read. The largest real pages have about 15 MB. */
const MAX_PAGE_SIZE = 32 * MIB;
/** How much of any other payload is kept. It is enough to detect the type and an image's dimensions. */
const SAMPLE_SIZE = 256 * KIB;

/** The start of a payload. */
export interface PayloadSample {
  /** The first bytes, up to the limit. */
  readonly bytes: Uint8Array;
  /** How many bytes were read. This is sure to be the payload's size only if hashes were asked for. */
  readonly size: number;
  /** The hashes of the whole payload, in hexadecimal. */
  readonly hashes?: { readonly md5: string; readonly sha1: string } | undefined;
}

export interface SampleOptions {
  /** Keeps up to the limit for a page, and not just a short sample. */
  readonly whole: boolean;
  /** Reads to the end, to hash all of the payload. */
  readonly hashes?: boolean | undefined;
}

/** Reads the start of a payload. */
export async function readPayloadSample(
  chunks: AsyncIterable<Uint8Array>,
  options: SampleOptions,
): Promise<PayloadSample> {
  const limit = options.whole ? MAX_PAGE_SIZE : SAMPLE_SIZE;
  const hashers = options.hashes ? { md5: createHash("md5"), sha1: createHash("sha1") } : undefined;
  const kept: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    if (size < limit) kept.push(chunk.subarray(0, limit - size));
    size += chunk.length;
    if (!hashers && size > limit) break;
    hashers?.md5.update(chunk);
    hashers?.sha1.update(chunk);
  }
  return {
    bytes: kept.length === 1 ? kept[0]! : concat(kept),
    size,
    hashes: hashers && { md5: hashers.md5.digest("hex"), sha1: hashers.sha1.digest("hex") },
  };
}

/** The problem to report if a page was too large to be read whole. */
export function pageSizeFlaw({ size }: PayloadSample): Flaw | undefined {
  if (size <= MAX_PAGE_SIZE) return undefined;
  const detail = `the page is over the limit of ${MAX_PAGE_SIZE / MIB} MiB, so only that much of it was read`;
  return { code: "limit-exceeded", detail };
}

/** Whether a capture has a resource's whole content. A resource record has no status, and a 206 has only a part. */
export function isSuccess(status: number | undefined): boolean {
  return status === undefined || (status >= 200 && status < 300 && status !== 206);
}

/** The status and the payload's type that a capture states: in its HTTP headers, or else in its WARC headers. */
export function statedStatusAndType(record: TargetRecord): {
  status: number | undefined;
  type: MediaType | undefined;
} {
  const http = record instanceof HttpRecord ? record.tryHttp() : undefined;
  const isBlockThePayload =
    !http && record.type !== "revisit" && record.contentType?.essence !== "application/http";
  return {
    status: (http instanceof HttpResponse && http.status) || undefined,
    type: isBlockThePayload ? record.contentType : http?.contentType,
  };
}
