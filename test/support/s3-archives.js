// The archives that the tests of S3 read and write.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzip, join as joinBytes, noise, page } from "./archives.js";
import { ROOT } from "./system.js";

export const SAMPLE = readFileSync(join(ROOT, "samples/sample.warc.gz"));
export const SAMPLE_RECORD_COUNT = 13;

/** A file name full of characters that need escaping in a URL, in XML or in a signature. */
export const AWKWARD_NAME = `ü "x"\t+%41&'#?.warc.gz`;

/** Makes an archive of 20 MB, which takes three parts to upload. Each seed gives different contents of the same size. */
export function largeArchive(seed = 0) {
  const members = Array.from({ length: 40 }, (_, i) => gzip(page(String(i), noise(500_000, seed + i)), 0));
  return joinBytes(members);
}
