// Finds out whether other threads or machines can read a source, and whether they can share it by ranges.
import { closeSync, fstatSync, openSync, readSync, statSync } from "node:fs";
import { firstBytes } from "../message/bytes.js";
import { isZip } from "../read/parts.js";
import { isHttpUrl, type WarcSource } from "../storage/node/open.js";
import { isS3Url } from "../storage/s3/address.js";

/** What a job has to know about a file to divide the work on it. */
export interface FileLayout {
  /** The size in bytes, or `UNKNOWN_SIZE`. */
  readonly size: number;
  /** Whether ranges of the file can be read on their own. A WACZ's cannot, and an HTTP server may not offer ranges. */
  readonly isSplittable: boolean;
  /** Request headers that make every range come from the same version of an S3 object. */
  readonly headers?: Record<string, string> | undefined;
}

/** Stands for the size of an http(s) URL, which is not asked for. It is not 0, because an empty file gets no task. */
export const UNKNOWN_SIZE = 1;

const ZIP_SIGNATURE_SIZE = 4;

/** Returns a source's layout, or `undefined` if only the calling thread can read it, or nothing can. */
export async function layoutOf(source: WarcSource): Promise<FileLayout | undefined> {
  if (typeof source !== "string") return undefined;
  if (isHttpUrl(source)) return { size: UNKNOWN_SIZE, isSplittable: false };
  try {
    return isS3Url(source) ? await objectLayout(source) : localLayout(source);
  } catch {
    // The calling thread now reads the source itself, and reports the failure in the order of the inputs.
    return undefined;
  }
}

async function objectLayout(url: string): Promise<FileLayout | undefined> {
  const { objectMetadata, objectSource } = await import("../storage/s3/objects.js");
  const facts = await objectMetadata(url);
  if (!facts) return undefined;
  const layout = { size: facts.size, headers: { "If-Match": facts.etag } };
  // Trusting an archive's extension saves a request for each object.
  if (/\.w?arc(?:\.gz|\.zst)?$/i.test(url)) return { ...layout, isSplittable: true };
  const chunks = objectSource(url, {}).chunks(0, ZIP_SIGNATURE_SIZE);
  return { ...layout, isSplittable: !isZip(await firstBytes(chunks, ZIP_SIGNATURE_SIZE)) };
}

function localLayout(path: string): FileLayout | undefined {
  if (!statSync(path).isFile()) return undefined;
  const descriptor = openSync(path, "r");
  try {
    const signature = new Uint8Array(ZIP_SIGNATURE_SIZE);
    readSync(descriptor, signature, 0, signature.length, 0);
    return { size: fstatSync(descriptor).size, isSplittable: !isZip(signature) };
  } finally {
    closeSync(descriptor);
  }
}
