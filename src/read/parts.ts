import { startsWith } from "../message/bytes.js";
import { quote, WarcError } from "../message/problem.js";
import { type ByteInput, storedInput } from "../storage/input.js";
import type { Source } from "../storage/source.js";

/** The files in a ZIP file. */
export interface Package {
  readonly entries: readonly { readonly path: string; open(): Promise<Source> }[];
  close(): void;
}

export type Unzip = (source: Source, head: ByteInput) => Promise<Package>;

/** An archive to read, and its stored bytes if some are already fetched. */
export interface Part {
  readonly source: Source;
  readonly stored?: ByteInput;
}

export function isZip(bytes: Uint8Array): boolean {
  return startsWith(bytes, [0x50, 0x4b, 3, 4]);
}

export function isArchivePath(path: string): boolean {
  return /^archive\/(?:.*\/)?[^./][^/]*$/.test(path);
}

interface Wanted {
  readonly offset?: number | undefined;
  readonly length?: number | undefined;
  readonly entry?: string | undefined;
}

/** The archives in a source: itself, or the WARC files of a WACZ. */
export async function* partsOf(
  source: Source,
  wanted: Wanted,
  unzip: Unzip | undefined,
): AsyncGenerator<Part, void> {
  const { offset = 0, length, entry } = wanted;
  // Looking at the start of a remote file would double the requests for one record, so there its name has to tell.
  const remote = source.kind === "remote";
  const named = entry !== undefined || /\.wacz$/i.test(source.name);
  if (!unzip || (remote && !named && (offset > 0 || length !== undefined))) return yield { source };
  const head = storedInput(
    source,
    0,
    source.kind === "stream" && length !== undefined ? offset + length : remote && named ? 4 : Infinity,
  );
  let zip: Package | undefined;
  try {
    if (!isZip(await head.peek(0, 4))) {
      const reusable = source.kind === "stream" || (remote && !named);
      return yield reusable ? { source, stored: head } : { source };
    }
    zip = await unzip(source, head);
    await head.close();
    const archives = zip.entries.filter(({ path }) => isArchivePath(path));
    const chosen = entry
      ? archives.filter(({ path }) => path === entry || path === `archive/${entry}`)
      : archives;
    const fail = (code: "not-an-archive" | "bad-offset", detail: string): never => {
      throw new WarcError({ code, detail, file: source.name, offset });
    };
    if (archives.length === 0)
      fail("not-an-archive", "not a WARC, ARC or WACZ file: it is a ZIP file with nothing under archive/");
    if (chosen.length === 0) fail("bad-offset", `the WACZ has no entry ${quote(entry!)}`);
    if (chosen.length > 1 && wanted.offset !== undefined) {
      fail(
        "bad-offset",
        `the WACZ holds several WARC files, so say which the offset is in: ${source.name}#${chosen[0]!.path}`,
      );
    }
    for (const archive of chosen) yield { source: await archive.open() };
  } finally {
    await head.close();
    zip?.close();
  }
}
