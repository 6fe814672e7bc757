import { closeSync, fstatSync, openSync, readSync, statSync } from "node:fs";
import { isHttpUrl, type WarcSource } from "../storage/node/open.js";
import { isS3Url } from "../storage/s3/address.js";
import { isZip } from "../read/parts.js";
import { firstBytes } from "../message/bytes.js";

export interface Extent {
  readonly size: number;
  /** It cannot be divided: a WACZ, or a URL whose server may not give ranges. */
  readonly isWhole: boolean;
  /** Those that make every range come from one version of an object. */
  readonly headers?: Record<string, string> | undefined;
}

/** Nothing for a source that only this thread can read, or that cannot be read at all. */
export async function extentOf(source: WarcSource): Promise<Extent | undefined> {
  if (typeof source !== "string") return undefined;
  if (isHttpUrl(source)) return { size: 1, isWhole: true };
  try {
    if (isS3Url(source)) {
      const { factsOf, objectSource } = await import("../storage/s3/objects.js");
      const { size, etag } = (await factsOf(source))!;
      const isWhole =
        !/\.w?arc(?:\.gz|\.zst)?$/i.test(source) &&
        isZip(await firstBytes(objectSource(source, {}).chunks(0, 4), 4));
      return { size, isWhole, headers: { "If-Match": etag } };
    }
    if (!statSync(source).isFile()) return undefined;
    const descriptor = openSync(source, "r");
    const start = new Uint8Array(4);
    readSync(descriptor, start, 0, 4, 0);
    const { size } = fstatSync(descriptor);
    closeSync(descriptor);
    return { size, isWhole: isZip(start) };
  } catch {
    return undefined; // Reading it will say what is wrong.
  }
}
