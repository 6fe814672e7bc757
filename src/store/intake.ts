// Gets a source ready to be indexed: in a file, hashed, and seekable.
import { basename, join } from "node:path";
import { storedInput } from "../storage/input.js";
import { nodeEnvironment } from "../read/node/environment.js";
import { isHttpUrl, type WarcSource } from "../storage/node/open.js";
import { isRegularFile } from "../storage/node/output-path.js";
import { absolute, saveAs } from "../storage/node/files.js";
import { isS3Url } from "../storage/s3/address.js";
import { openZip } from "../storage/node/zip.js";
import { isArchivePath, isZip } from "../read/parts.js";
import type { ReadOptions } from "../read/reader.js";
import type { JobOptions } from "../jobs/cluster.js";
import { WarcError } from "../message/problem.js";
import { convertWarc } from "../tools/convert.js";
import type { StoredFile } from "./backend.js";
import { type Fingerprint, fingerprintOf } from "./checksum.js";

/** A file on its way into a collection. */
export interface Arrival extends Omit<StoredFile, "path"> {
  /** What the user called it. */
  readonly label: string;
  readonly path: string;
  /** Whether `path` is in the scratch folder, and so cannot be indexed in place. */
  readonly isTemporary: boolean;
  /** It is a WACZ whose archives are compressed again by ZIP. */
  readonly isDeflated?: boolean;
}

let serial = 0;

/** A name that is safe in any file system, and that has no `#`, which marks the entry of a WACZ. */
function nameFrom(label: string): string {
  const name = basename(label).replace(/[\0-\x1f\x7f-\x9f#\\:*?"<>|]|^\./g, "_");
  return (
    Array.from(name)
      .slice(Buffer.byteLength(name) > 200 ? -50 : 0)
      .join("") || "archive"
  );
}

/** `known` is what a cluster found out about it. An object is fetched once, unless it stays in place or a cluster reads it. */
export async function receive(
  given: WarcSource,
  scratch: string,
  options: JobOptions & { readonly inPlace?: boolean | undefined },
  known: Fingerprint | undefined,
): Promise<Arrival> {
  const stays =
    typeof given === "string" &&
    (isS3Url(given) ? Boolean(options.inPlace || known) : !isHttpUrl(given) && isRegularFile(given));
  const path = stays ? absolute(given) : join(scratch, `received-${serial++}`);
  const label = stays ? given : await saveAs(given, path, options);
  return {
    label,
    path,
    isTemporary: !stays,
    name: nameFrom(label),
    ...(known ?? (await fingerprintOf(path, options))),
    ...(await entriesOf(path, label)),
  };
}

async function entriesOf(path: string, name: string): Promise<Pick<Arrival, "entries" | "isDeflated">> {
  const source = await nodeEnvironment.open(path, { name });
  const head = storedInput(source, 0, 4);
  try {
    if (!isZip(await head.peek(0, 4))) return {};
    const archives = (await openZip(source, head)).entries.filter((entry) => isArchivePath(entry.path));
    if (archives.some(({ stored }) => !stored)) return { isDeflated: true };
    return {
      entries: Object.fromEntries(
        await Promise.all(archives.map(async (entry) => [entry.path, await entry.extent()] as const)),
      ),
    };
  } finally {
    await head.close();
    source.close();
  }
}

/** The same records, each compressed on its own. */
export async function madeSeekable(
  arrival: Arrival,
  scratch: string,
  options: ReadOptions,
): Promise<Arrival> {
  const { label, name, sha256 } = arrival;
  const path = join(scratch, `seekable-${serial++}.warc.gz`);
  const { records } = await convertWarc(arrival.path, path, { ...options, name: label });
  if (records === 0)
    throw new WarcError({ code: "unreadable", file: label, offset: 0, detail: "it has no sound record" });
  return {
    label,
    path,
    isTemporary: true,
    name: `${name.replace(/(?:\.(?:w?arc|wacz))?(?:\.(?:gz|zst|lz4|xz))?$/i, "")}.warc.gz`,
    convertedFrom: sha256,
    ...(await fingerprintOf(path, options)),
  };
}
