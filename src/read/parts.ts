// Lists the archives in a source. A WACZ package has one for each of its WARC files, also in the
// packages that it holds. Any other source is one archive.
import { startsWith } from "../message/bytes.js";
import { quote, WarcError } from "../message/problem.js";
import { type ByteInput, storedInput } from "../storage/input.js";
import type { Source } from "../storage/source.js";

interface ZippedFile {
  readonly path: string;
  open(): Promise<Source>;
}

/** The files in an open ZIP file. */
export interface ZipListing {
  readonly entries: readonly ZippedFile[];
  close(): void;
}

/**
 * Opens a source as a ZIP file. `stored` is an input that has already read the source's first bytes. With
 * `entry`, the listing may leave out whatever that does not select.
 */
export type Unzip = (source: Source, stored: ByteInput, entry?: string) => Promise<ZipListing>;

/** One archive to read. */
export interface ArchivePart {
  readonly source: Source;
  /** Its stored bytes, if reading them has already begun. */
  readonly stored?: ByteInput;
}

/** The reader's options that select a part of a source. */
interface PartSelection {
  readonly offset?: number | undefined;
  readonly length?: number | undefined;
  readonly entry?: string | undefined;
}

const ZIP_MAGIC = [0x50, 0x4b, 0x03, 0x04];

/** Whether `bytes` are the start of a ZIP file. */
export function isZip(bytes: Uint8Array): boolean {
  return startsWith(bytes, ZIP_MAGIC);
}

/** Whether a path in a WACZ names an archive, which is any file under `archive/` that is not hidden. */
export function isArchivePath(path: string): boolean {
  return /^archive\/(?:.*\/)?[^./][^/]*$/.test(path);
}

/** Yields the source itself or, if it is a WACZ, the selected archives in it. */
export async function* partsOf(
  source: Source,
  selection: PartSelection,
  unzip: Unzip | undefined,
): AsyncGenerator<ArchivePart, void> {
  const { offset = 0, length, entry } = selection;
  const isRemote = source.kind === "remote";
  const isNamedAsWacz = entry !== undefined || /\.wacz$/i.test(source.name);
  const readsRange = offset > 0 || length !== undefined;
  // Checking the first bytes of a remote file would double the requests for one record, so there the name has to decide.
  if (!unzip || (isRemote && readsRange && !isNamedAsWacz)) {
    yield { source };
    return;
  }

  let end = Infinity;
  if (source.kind === "stream" && length !== undefined) end = offset + length;
  if (isRemote && isNamedAsWacz) end = ZIP_MAGIC.length;
  const stored = storedInput(source, 0, end);
  let zip: ZipListing | undefined;
  try {
    if (!isZip(await stored.peek(0, ZIP_MAGIC.length))) {
      const canContinue = source.kind === "stream" || (isRemote && !isNamedAsWacz);
      yield canContinue ? { source, stored } : { source };
      return;
    }
    zip = await unzip(source, stored, entry);
    await stored.close();
    for (const archive of selectArchives(zip, source.name, selection)) yield { source: await archive.open() };
  } finally {
    await stored.close();
    zip?.close();
  }
}

/** Whether `entry` names an archive, or an inner package that holds it. The leading `archive/` is optional. */
function isSelected(path: string, entry: string): boolean {
  const isPackage = /\.wacz$/i.test(entry);
  return [entry, `archive/${entry}`].some(
    (name) => path === name || (isPackage && path.startsWith(`${name}/`)),
  );
}

function selectArchives(zip: ZipListing, file: string, { offset, entry }: PartSelection): ZippedFile[] {
  const errorOf = (code: "not-an-archive" | "bad-offset", detail: string): WarcError =>
    new WarcError({ code, detail, file, offset: offset ?? 0 });
  const archives = zip.entries.filter(({ path }) => isArchivePath(path));
  if (archives.length === 0 && !entry)
    throw errorOf(
      "not-an-archive",
      "not a WARC, ARC or WACZ file: it is a ZIP file with nothing under archive/",
    );
  const selected = entry ? archives.filter(({ path }) => isSelected(path, entry)) : archives;
  if (selected.length === 0) throw errorOf("bad-offset", `the WACZ has no entry ${quote(entry!)}`);
  if (selected.length > 1 && offset !== undefined) {
    const example = `${file}#${selected[0]!.path}`;
    throw errorOf(
      "bad-offset",
      `the WACZ holds several WARC files, so say which the offset is in: ${example}`,
    );
  }
  return selected;
}
