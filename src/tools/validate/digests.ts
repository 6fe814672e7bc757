import { storedView } from "../../message/body.js";
import { type Flaw, WarcError } from "../../message/problem.js";
import type { Digest } from "../../warc/digest.js";
import { blockView, digestOfView, payloadView } from "../../warc/hashing.js";
import { HttpRecord } from "../../warc/http-record.js";
import type { BaseRecord } from "../../warc/record.js";

function unchecked({ algorithm }: Digest): Flaw {
  return { code: "unchecked-digest", detail: `cannot check a digest of the algorithm ${algorithm}` };
}

/** A digest that is malformed is left to the field rules. */
export async function checkBlockDigest(
  record: BaseRecord,
  stated: Digest | undefined,
): Promise<Flaw | undefined> {
  if (!stated) return undefined;
  const actual = await digestOfView(record.parts, blockView(record), stated.algorithm);
  if (!actual) return unchecked(stated);
  if (actual.equals(stated) || !stated.isWellFormed) return undefined;
  return {
    code: "block-digest",
    detail: `the block's digest is ${actual.raw}, not the ${stated.raw} stated`,
  };
}

/** Also reads a chunked body through when there is no digest, since that is how its length is checked. */
export async function checkPayloadDigest(
  record: BaseRecord,
  stated: Digest | undefined,
): Promise<Flaw | undefined> {
  const view = payloadView(record);
  if (!stated && view.size !== undefined) return undefined;
  let broken: Flaw | undefined;
  let actual: Digest | undefined;
  try {
    actual = await digestOfView(record.parts, view, stated?.algorithm ?? "md5");
  } catch (error) {
    if (!(error instanceof WarcError && error.code === "bad-chunking")) throw error;
    broken = error;
  }
  if (!stated) return broken;
  if (!actual && !broken) return unchecked(stated);
  if (actual?.equals(stated) || !stated.isWellFormed) return broken;

  const sent = record instanceof HttpRecord ? record.tryHttp()?.storedBodySize : undefined;
  if (sent !== undefined && sent !== view.size) {
    const asSent = await digestOfView(
      record.parts,
      storedView(record.parts, record.contentLength - sent, undefined),
      stated.algorithm,
    );
    const detail = "the payload digest covers the body as it was sent, with its chunking, not the payload";
    if (asSent?.equals(stated)) return broken ?? { code: "chunked-payload-digest", detail };
  }
  if (broken) return broken;
  if (record.truncated !== undefined) {
    return {
      code: "unchecked-digest",
      detail: "the record is truncated, and its payload digest is not that of what is left",
    };
  }
  return {
    code: "payload-digest",
    detail: `the payload's digest is ${actual!.raw}, not the ${stated.raw} stated`,
  };
}
