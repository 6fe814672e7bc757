// Prepares a source for indexing: it is saved to a file if need be, hashed, and made seekable.
import { join } from "node:path";
import type { JobOptions } from "../jobs/cluster.js";
import { WarcError } from "../message/problem.js";
import { nodeEnvironment } from "../read/node/environment.js";
import { isArchivePath, isZip } from "../read/parts.js";
import type { ReadOptions } from "../read/reader.js";
import { storedInput } from "../storage/input.js";
import { absoluteLocation, saveAs } from "../storage/node/files.js";
import type { WarcSource } from "../storage/node/open.js";
import { isRegularFile } from "../storage/node/output-path.js";
import { openZip } from "../storage/node/zip.js";
import { isS3Url } from "../storage/s3/address.js";
import { convertWarc } from "../tools/convert.js";
import type { StoredFile } from "./backend.js";
import { type Fingerprint, fingerprintOf } from "./checksum.js";
import { safeName } from "./file-names.js";
import { needsCopy } from "./in-place.js";
import type { IngestOptions } from "./options.js";

/** A file on its way into a collection. */
export interface IncomingFile extends Omit<StoredFile, "path"> {
  /** The name by which the user knows it, for messages. */
  readonly label: string;
  readonly path: string;
  /** Whether `path` is in the scratch folder, and so cannot be indexed in place. */
  readonly isTemporary: boolean;
  /** Whether it is a WACZ whose archives are compressed again by ZIP, so that they are not seekable. */
  readonly isDeflated?: boolean;
}

const ZIP_SIGNATURE_LENGTH = 4;

let temporaryFiles = 0;

function temporaryPath(scratch: string, suffix: string): string {
  temporaryFiles++;
  return join(scratch, `${temporaryFiles}-${suffix}`);
}

/** An S3 object is downloaded, so that it is fetched only once, unless it stays in place or a cluster reads it. */
function isReadInPlace(source: string, staysInS3: boolean): boolean {
  if (needsCopy(source)) return false;
  return isS3Url(source) ? staysInS3 : isRegularFile(source);
}

/** Makes a source into a file that can be read more than once. `fingerprint` is given if a cluster has hashed it. */
export async function receive(
  source: WarcSource,
  scratch: string,
  options: JobOptions & Pick<IngestOptions, "inPlace">,
  fingerprint: Fingerprint | undefined,
): Promise<IncomingFile> {
  const isInPlace =
    typeof source === "string" && isReadInPlace(source, Boolean(options.inPlace || fingerprint));
  const path = isInPlace ? absoluteLocation(source) : temporaryPath(scratch, "received");
  const label = isInPlace ? source : await saveAs(source, path, options);
  return {
    label,
    path,
    isTemporary: !isInPlace,
    name: safeName(label),
    ...(fingerprint ?? (await fingerprintOf(path, options))),
    ...(await inspectWacz(path, label)),
  };
}

/** Finds where the archives of a WACZ are. The result is empty for any other file. */
async function inspectWacz(
  path: string,
  name: string,
): Promise<Pick<IncomingFile, "entries" | "isDeflated">> {
  const source = await nodeEnvironment.open(path, { name });
  const head = storedInput(source, 0, ZIP_SIGNATURE_LENGTH);
  try {
    if (!isZip(await head.peek(0, ZIP_SIGNATURE_LENGTH))) return {};
    const zip = await openZip(source, head);
    const archives = zip.entries.filter((entry) => isArchivePath(entry.path));
    if (archives.some(({ stored }) => !stored)) return { isDeflated: true };
    // They are read one at a time, because each read holds a buffer and there may be thousands.
    const entries: Record<string, [start: number, size: number]> = {};
    for (const entry of archives) entries[entry.path] = await entry.extent();
    return { entries };
  } finally {
    await head.close();
    source.close();
  }
}

/** Writes a file's records to a temporary `.warc.gz`, in which each is compressed on its own. */
export async function convertToSeekable(
  incoming: IncomingFile,
  scratch: string,
  options: ReadOptions,
): Promise<IncomingFile> {
  const { label, name, sha256 } = incoming;
  const path = temporaryPath(scratch, "seekable.warc.gz");
  const { records } = await convertWarc(incoming.path, path, { ...options, name: label });
  if (records === 0)
    throw new WarcError({ code: "unreadable", file: label, offset: 0, detail: "it has no sound record" });
  const stem = name.replace(/(?:\.(?:w?arc|wacz))?(?:\.(?:gz|zst|lz4|xz))?$/i, "");
  return {
    label,
    path,
    isTemporary: true,
    name: `${stem}.warc.gz`,
    convertedFrom: sha256,
    ...(await fingerprintOf(path, options)),
  };
}
