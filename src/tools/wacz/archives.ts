// Prepares the archives that go into a WACZ. Replay tools have to be able to seek to any record in them.
import { basename } from "node:path";
import { WarcError } from "../../message/problem.js";
import { nodeEnvironment } from "../../read/node/environment.js";
import { RecordReader } from "../../read/record-reader.js";
import type { WarcSource } from "../../storage/node/open.js";
import { ScratchFile } from "../../storage/node/scratch-file.js";
import type { LocalSource } from "../../storage/source.js";
import type { BaseRecord } from "../../warc/record.js";
import { convertWarc } from "../convert.js";
import type { SourceOptions } from "../sources.js";

type ArchiveExtension = ".warc" | ".warc.gz";

/** An open archive that can be packed as it is. The caller has to close `source`. */
export interface PackableArchive {
  readonly source: LocalSource;
  readonly extension: ArchiveExtension;
  /** Whether this is a converted copy of the input, in a temporary file. */
  readonly isConverted: boolean;
}

const ARCHIVE_EXTENSIONS = /(?:\.(?:w?arc|wacz|gz|zst|lz4|xz|open))+$/;
const MAX_STEM_LENGTH = 200;

/** Opens an input if it is a sound and seekable local WARC. Anything else is first converted into one. */
export async function openPackable(input: WarcSource, options: SourceOptions): Promise<PackableArchive> {
  const source = await nodeEnvironment.open(input, options);
  if (source.kind === "local" && !source.entry && !options.filter) {
    const extension = await extensionIfSeekable(source, options);
    if (extension) return { source, extension, isConverted: false };
  }
  source.close();

  const file = new ScratchFile();
  try {
    const target = new WritableStream<Uint8Array>({ write: (bytes): void => file.append(bytes) });
    await convertWarc(input, target, { ...options, compression: "gzip" });
  } catch (error) {
    file.close();
    throw error;
  }
  return { source: file.asSource(source.name), extension: ".warc.gz", isConverted: true };
}

/** Reads the records of a source that is already open, and leaves it open. */
export function recordsIn(source: LocalSource, options: SourceOptions): AsyncIterable<BaseRecord> {
  const open = (): LocalSource => ({ ...source, close: () => undefined });
  return new RecordReader({ ...nodeEnvironment, open }, "", options);
}

/** Returns the extension for an undamaged WARC that is uncompressed, or has one gzip member for each record. */
async function extensionIfSeekable(
  source: LocalSource,
  { threads, limits }: SourceOptions,
): Promise<ArchiveExtension | undefined> {
  let extension: ArchiveExtension = ".warc";
  try {
    for await (const record of recordsIn(source, { threads, limits })) {
      const isInsideWacz = record.file !== source.name;
      if (isInsideWacz || !record.version.startsWith("WARC")) return undefined;
      const { container, storedIn } = record.parts.extent;
      if (!container) continue;
      if (container !== "gzip" || !storedIn) return undefined;
      extension = ".warc.gz";
    }
  } catch (error) {
    if (!(error instanceof WarcError)) throw error;
    // Converting the file finds the same problem, and reports it.
    return undefined;
  }
  return extension;
}

/** Returns a name for an archive that is not yet taken, and has only the characters that a data package allows. */
export function packedName(
  { source, extension }: PackableArchive,
  isTaken: (name: string) => boolean,
): string {
  const allowedPart = basename(source.name)
    .toLowerCase()
    .replace(ARCHIVE_EXTENSIONS, "")
    .replace(/[^a-z\d._-]+/g, "-")
    .replace(/^[.-]+|-+$/g, "");
  const stem = allowedPart.slice(0, MAX_STEM_LENGTH) || "data";
  let name = stem + extension;
  for (let number = 2; isTaken(name); number++) name = `${stem}-${number}${extension}`;
  return name;
}
