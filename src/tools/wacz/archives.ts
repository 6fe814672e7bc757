// Prepares the archives that go into a WACZ. Replay tools have to be able to seek to any record in them.
import { fstatSync } from "node:fs";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { type Damage, WarcError } from "../../message/problem.js";
import { nodeEnvironment } from "../../read/node/environment.js";
import { RecordReader } from "../../read/record-reader.js";
import { unreadable } from "../../storage/input.js";
import { fileSource } from "../../storage/node/file-source.js";
import { isHttpUrl, type WarcSource } from "../../storage/node/open.js";
import { isRegularFile } from "../../storage/node/output-path.js";
import { sliceOf, type TemporaryCopies } from "../../storage/node/slices.js";
import { dataSource, type LocalSource, type Source } from "../../storage/source.js";
import type { BaseRecord } from "../../warc/record.js";
import { convertWarc } from "../convert.js";
import type { SourceOptions } from "../sources.js";

type ArchiveExtension = ".warc" | ".warc.gz";

/** A file of a package. It is open only while it is read, because there may be more files than descriptors. */
export interface PackageFile {
  readonly size: number;
  /** The caller has to close the result. */
  open(): LocalSource;
}

/** An archive that can be packed as it is. */
export interface PackableArchive extends PackageFile {
  /** The name of the input that it comes from. */
  readonly name: string;
  readonly extension: ArchiveExtension;
  /** Whether this is a temporary copy, whose offsets are not those of the input. */
  readonly isCopy: boolean;
}

const ARCHIVE_EXTENSIONS = /(?:\.(?:w?arc|wacz|gz|zst|lz4|xz|open))+$/;
const MAX_STEM_LENGTH = 200;

/** Makes the file for a source that holds no descriptor of its own, and that closing therefore leaves usable. */
export function packageFileOf(source: LocalSource): PackageFile {
  return { size: source.size, open: () => sliceOf(source, 0, source.size, source.name) };
}

/** Makes the archive for a temporary copy that has one gzip member for each record. */
export function copiedArchive(copy: LocalSource): PackableArchive {
  return { ...packageFileOf(copy), name: copy.name, extension: ".warc.gz", isCopy: true };
}

/** Takes an input as it is if it is a sound and seekable local WARC. Anything else is converted into one of `copies`. */
export async function toPackable(
  input: WarcSource,
  copies: TemporaryCopies,
  options: SourceOptions,
): Promise<PackableArchive> {
  const name = options.name ?? nameOf(input);
  const file = localFileOf(input, name);
  const extension = file && (await extensionIfSeekable(file, options));
  if (extension) return { ...file, name, extension, isCopy: false };

  let isDamaged = false;
  const onDamage = (damage: Damage): void => {
    isDamaged = true;
    options.onDamage!(damage);
  };
  const copy = await copies.add(name, async (append) => {
    const { records } = await convertWarc(input, new WritableStream({ write: append }), {
      ...options,
      filter: undefined,
      onError: undefined,
      onDamage: options.onDamage && onDamage,
      compression: "gzip",
    });
    if (records === 0 && isDamaged) throw unreadable(name, 0, "it has no sound record");
  });
  return copiedArchive(copy);
}

/** Reads the records of a source, and closes it. */
export function recordsIn(source: Source, options: SourceOptions): AsyncIterable<BaseRecord> {
  return new RecordReader({ ...nodeEnvironment, open: () => source }, "", options);
}

function nameOf(input: WarcSource): string {
  if (typeof input !== "string" && !(input instanceof URL))
    return (input as { name?: string }).name ?? "<data>";
  const location = input.toString();
  if (location.startsWith("file://")) return fileURLToPath(location);
  if (!isHttpUrl(location) || !URL.canParse(location)) return location;
  // The query and the user name are left out, because they may be credentials.
  const { origin, pathname } = new URL(location);
  return origin + pathname;
}

/** Returns the file for bytes in memory, or for the path of an ordinary file. */
function localFileOf(input: WarcSource, name: string): PackageFile | undefined {
  if (input instanceof Uint8Array || input instanceof ArrayBuffer)
    return packageFileOf(dataSource(input, { name }) as LocalSource);
  if (typeof input !== "string" && !(input instanceof URL)) return undefined;
  const path = nameOf(input);
  return isRegularFile(path) ? reopenableFile(path, name) : undefined;
}

/** Each `open` gives the bytes that the file has now. The file may grow meanwhile, but any other change is an error. */
function reopenableFile(path: string, name: string): PackageFile {
  function openWithStats(): { source: LocalSource; ino: number; mtimeMs: number } {
    try {
      const source = fileSource(path, name) as LocalSource;
      const { ino, mtimeMs } = fstatSync(source.shared!.descriptor);
      return { source, ino, mtimeMs };
    } catch (error) {
      throw unreadable(name, 0, error);
    }
  }
  const first = openWithStats();
  first.source.close();
  const { size } = first.source;
  return {
    size,
    open() {
      const { source, ino, mtimeMs } = openWithStats();
      const isUnchanged = source.size === size && mtimeMs === first.mtimeMs;
      if (ino === first.ino && (isUnchanged || source.size > size))
        return { ...sliceOf(source, 0, size, name), close: () => source.close() };
      source.close();
      throw new WarcError({
        code: "file-changed",
        file: name,
        offset: 0,
        detail: "it changed while it was being packed",
      });
    },
  };
}

/** Returns the extension for an undamaged WARC that is uncompressed, or has one gzip member for each record. */
async function extensionIfSeekable(
  file: PackageFile,
  { threads, limits, signal }: SourceOptions,
): Promise<ArchiveExtension | undefined> {
  let extension: ArchiveExtension = ".warc";
  const source = file.open();
  try {
    for await (const record of recordsIn(source, { threads, limits, signal })) {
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
  } finally {
    source.close();
  }
  return extension;
}

/** Gives the archives of a package names that differ, and that have only the characters that a data package allows. */
export class PackedNames {
  readonly #taken = new Set<string>();
  /** The last number that was put after each name, so that many inputs of one name do not try all the numbers. */
  readonly #lastNumbers = new Map<string, number>();

  take({ name: inputName, extension }: PackableArchive): string {
    const allowedPart = basename(inputName)
      .toLowerCase()
      .replace(ARCHIVE_EXTENSIONS, "")
      .replace(/[^a-z\d._-]+/g, "-")
      .replace(/^[.-]+|-+$/g, "");
    const stem = allowedPart.slice(0, MAX_STEM_LENGTH) || "data";
    let name = stem + extension;
    let number = this.#lastNumbers.get(name) ?? 1;
    while (this.#taken.has(name)) {
      number++;
      name = `${stem}-${number}${extension}`;
    }
    this.#lastNumbers.set(stem + extension, number);
    this.#taken.add(name);
    return name;
  }
}
