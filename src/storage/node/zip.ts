/*
 * Opens a WACZ from any source, together with the packages in it. Browsertrix's downloads are such multi-WACZ files.
 *
 * The archives of an inner package are listed as if they lay in a folder of its name. So `archive/data.warc.gz` in
 * `a.wacz` is `archive/a.wacz/data.warc.gz`, and whatever can name an archive in a WACZ can name that one too.
 */
import { WarcError } from "../../message/problem.js";
import { type ByteInput, storedInput } from "../input.js";
import type { Source } from "../source.js";
import { TemporaryCopies } from "./slices.js";
import { MAX_ENTRIES, readZipDirectory, type ZipEntry } from "./zip-directory.js";

/** The outer package, or one inside it. */
export interface WaczPackage {
  /** Its name in messages. */
  readonly name: string;
  /** The files in its own directory. */
  readonly files: readonly ZipEntry[];
  /** Those of `files` that are packages. */
  readonly innerPackages: ReadonlySet<ZipEntry>;
}

/** An open WACZ. */
export interface OpenZip {
  /** The files under `archive/` in all of the packages. */
  readonly entries: readonly ZipEntry[];
  readonly packages: readonly WaczPackage[];
  /** Deletes any temporary copies. The source that was passed to `openZip` stays open. */
  close(): void;
}

/** How many packages may lie around an inner package. Browsertrix needs one. */
const MAX_NESTING = 4;
const ARCHIVE_FOLDER = "archive/";
/** Matches the path of an inner package. Hidden files do not count, because macOS adds one for each real file. */
const PACKAGE_PATH = /(?:^|\/)[^./][^/]*\.wacz$/i;

/**
 * Reads the directories of a WACZ and of the packages in it. `input` already holds the source's first bytes. With
 * `entry`, only the inner packages that it can select are opened.
 */
export async function openZip(source: Source, input: ByteInput, entry?: string): Promise<OpenZip> {
  const listing = new PackageListing(source.name, entry);
  try {
    await listing.addPackage(source, input, []);
    return listing;
  } catch (error) {
    listing.close();
    throw error;
  }
}

class PackageListing implements OpenZip {
  readonly packages: WaczPackage[] = [];
  readonly #name: string;
  /** The selected archive or inner package, without `archive/`. */
  readonly #selection: string | undefined;
  readonly #copies = new TemporaryCopies();
  readonly #archives: ZipEntry[] = [];
  /** The inner packages that cannot be read, as entries that throw the reason when they are opened. */
  readonly #unreadable: ZipEntry[] = [];
  #fileCount = 0;

  constructor(name: string, entry: string | undefined) {
    this.#name = name;
    this.#selection = entry ? withoutArchiveFolder(entry) : undefined;
  }

  /** The unreadable packages come last, so that a reader gets all the other archives before it fails. */
  get entries(): ZipEntry[] {
    return [...this.#archives, ...this.#unreadable];
  }

  /** `parents` are the entries that lead to the package, the outermost first. */
  async addPackage(source: Source, input: ByteInput, parents: readonly ZipEntry[]): Promise<void> {
    if (parents.length > MAX_NESTING)
      throw overLimit(source.name, `packages are nested more than ${MAX_NESTING} deep, which is the limit`);
    const files = await readZipDirectory(await this.#seekable(source, input));
    this.#fileCount += files.length;
    if (this.#fileCount > MAX_ENTRIES)
      throw overLimit(this.#name, `its packages have more entries than the limit of ${MAX_ENTRIES}`);

    const innerPackages = new Set(files.filter(({ path }) => PACKAGE_PATH.test(path)));
    this.packages.push({ name: source.name, files, innerPackages });
    for (const file of files) {
      if (innerPackages.has(file)) await this.#addInnerPackage(file, parents);
      else if (file.path.startsWith(ARCHIVE_FOLDER)) this.#archives.push(this.#asOuterEntry(file, parents));
    }
  }

  close(): void {
    this.#copies.close();
  }

  async #addInnerPackage(file: ZipEntry, parents: readonly ZipEntry[]): Promise<void> {
    const entry = this.#asOuterEntry(file, parents);
    if (!this.#mayHoldSelection(withoutArchiveFolder(entry.path))) return;
    let input: ByteInput | undefined;
    try {
      const source = await entry.open();
      input = storedInput(source, 0, Infinity);
      await this.addPackage(source, input, [...parents, file]);
    } catch (error) {
      if (!(error instanceof WarcError) || error.code === "limit-exceeded") throw error;
      const fail = (): Promise<never> => Promise.reject(error);
      this.#unreadable.push({ ...entry, extent: fail, open: fail });
    } finally {
      await input?.close();
    }
  }

  #mayHoldSelection(packagePath: string): boolean {
    const selection = this.#selection;
    if (selection === undefined) return true;
    return `${selection}/`.startsWith(`${packagePath}/`) || packagePath.startsWith(`${selection}/`);
  }

  /** Gives a file of an inner package its path, name and position in the outer one. */
  #asOuterEntry(file: ZipEntry, parents: readonly ZipEntry[]): ZipEntry {
    const chain = [...parents, file];
    const path = ARCHIVE_FOLDER + chain.map((link) => withoutArchiveFolder(link.path)).join("/");
    return {
      path,
      stored: chain.every((link) => link.stored),
      async extent() {
        const extents = await Promise.all(chain.map((link) => link.extent()));
        const start = extents.reduce((sum, [linkStart]) => sum + linkStart, 0);
        return [start, extents.at(-1)![1]];
      },
      open: async () => ({ ...(await file.open()), name: `${this.#name}#${path}` }),
    };
  }

  /** A ZIP file's directory is at its end, so a stream or a deflated package is first copied to a temporary file. */
  async #seekable(source: Source, input: ByteInput): Promise<Source> {
    if (source.kind !== "stream") return source;
    return this.#copies.add(source.name, async (append) => {
      let size = 0;
      for (let bytes = await input.peek(0, 1); bytes.length > 0; bytes = await input.peek(size, 1)) {
        append(bytes);
        size += bytes.length;
        input.release(size);
      }
    });
  }
}

function withoutArchiveFolder(path: string): string {
  return path.startsWith(ARCHIVE_FOLDER) ? path.slice(ARCHIVE_FOLDER.length) : path;
}

function overLimit(file: string, detail: string): WarcError {
  return new WarcError({ code: "limit-exceeded", file, offset: 0, detail });
}
