// Checks a record's block and payload against the digests that it states. The field rules report a malformed digest.
import { storedView } from "../../message/body.js";
import { type Flaw, WarcError } from "../../message/problem.js";
import { Digest } from "../../warc/digest.js";
import { blockView, digestOfView, payloadView } from "../../warc/hashing.js";
import { HttpRecord } from "../../warc/http-record.js";
import type { BaseRecord } from "../../warc/record.js";

/** Returns the digest in `WARC-Payload-Digest`, for any type of record. */
export function statedPayloadDigest(record: BaseRecord): Digest | undefined {
  return Digest.parse(record.headers.first("WARC-Payload-Digest"));
}

/** Returns a flaw if a record's block does not match the stated digest, or if that cannot be checked. */
export async function checkBlockDigest(
  record: BaseRecord,
  stated: Digest | undefined,
): Promise<Flaw | undefined> {
  if (!stated) return undefined;
  const actual = await digestOfView(record.parts, blockView(record), stated.algorithm);
  if (!actual) return unknownAlgorithm(stated);
  if (actual.equals(stated) || !stated.isWellFormed) return undefined;
  return {
    code: "block-digest",
    detail: `the block's digest is ${actual.raw}, not the ${stated.raw} stated`,
  };
}

/**
 * Returns a flaw if a record's payload does not match the stated digest, or if that cannot be checked. It reads a
 * chunked body even when no digest is stated, because only that checks its chunking and its length.
 */
export async function checkPayloadDigest(
  record: BaseRecord,
  stated: Digest | undefined,
): Promise<Flaw | undefined> {
  const payload = payloadView(record);
  if (!stated && payload.size !== undefined) return undefined;
  let actual: Digest | undefined;
  try {
    // Without a stated digest the result is not used, so any algorithm will do.
    actual = await digestOfView(record.parts, payload, stated?.algorithm ?? "md5");
  } catch (error) {
    if (error instanceof WarcError && error.code === "bad-chunking") return error;
    throw error;
  }
  if (!stated) return undefined;
  if (!actual) return unknownAlgorithm(stated);
  if (actual.equals(stated) || !stated.isWellFormed) return undefined;

  if (await matchesBodyAsSent(record, payload.size, stated)) {
    const detail = "the payload digest covers the body as it was sent, with its chunking, not the payload";
    return { code: "chunked-payload-digest", detail };
  }
  if (record.truncated !== undefined) {
    const detail = "the record is truncated, and its payload digest is not that of what is left";
    return { code: "unchecked-digest", detail };
  }
  return {
    code: "payload-digest",
    detail: `the payload's digest is ${actual.raw}, not the ${stated.raw} stated`,
  };
}

/** Whether a digest is that of the HTTP body with its transfer coding, as some writers compute it. */
async function matchesBodyAsSent(
  record: BaseRecord,
  payloadSize: number | undefined,
  stated: Digest,
): Promise<boolean> {
  const bodySize = record instanceof HttpRecord ? record.tryHttp()?.storedBodySize : undefined;
  if (bodySize === undefined || bodySize === payloadSize) return false;
  const body = storedView(record.parts, record.contentLength - bodySize, undefined);
  const actual = await digestOfView(record.parts, body, stated.algorithm);
  return actual?.equals(stated) ?? false;
}

function unknownAlgorithm({ algorithm }: Digest): Flaw {
  return { code: "unchecked-digest", detail: `cannot check a digest of the algorithm ${algorithm}` };
}
