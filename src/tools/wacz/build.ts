// Builds a WACZ: it indexes some archives, lists their pages, and packs all of that.
import { utf8 } from "../../message/bytes.js";
import { OptionError, WarcsmithError } from "../../message/error.js";
import { type Damage, WarcError } from "../../message/problem.js";
import { compileFilter } from "../../read/node/environment.js";
import { expandS3Prefixes } from "../../read/node/folders.js";
import type { Sources, WarcSource } from "../../storage/node/open.js";
import { ScratchFile } from "../../storage/node/scratch-file.js";
import { TemporaryCopies } from "../../storage/node/slices.js";
import { bytesSource } from "../../storage/source.js";
import type { BaseRecord } from "../../warc/record.js";
import { openOutput } from "../../write/node/outputs.js";
import { LostInputs } from "../output/lost-inputs.js";
import type { SourceOptions } from "../sources.js";
import {
  type PackableArchive,
  type PackageFile,
  packageFileOf,
  PackedNames,
  recordsIn,
  toPackable,
} from "./archives.js";
import { capturesOf } from "./captures.js";
import { IndexLines } from "./index-lines.js";
import { MissingOriginals } from "./missing-originals.js";
import { type WaczMetadata, writePackage } from "./package.js";
import { pageLine, PAGES_HEADER } from "./pages.js";
import { type OfferedArchive, selectRecords } from "./selection.js";
import { writeZipNum } from "./zipnum.js";

/** The options of `createWacz`. They include those of the reader. */
export interface WaczOptions extends Omit<SourceOptions, "onError" | "types">, WaczMetadata {
  /** Replaces the output if it exists. */
  readonly overwrite?: boolean | undefined;
  /** Other archives, from which only the originals of the sources' revisits are packed. */
  readonly originalsFrom?: Sources | undefined;
}

/** What `createWacz` packed. */
export interface WaczSummary {
  /** How many archives the package holds. */
  readonly archives: number;
  /** How many lines its index has. */
  readonly captures: number;
  /** How many pages it lists. */
  readonly pages: number;
  /** How many of its revisits have no original in it. Each was reported to `onWarning`. */
  readonly missingOriginals: number;
}

/** This leaves room for the other files within the 100,000 entries that a package may have when it is read. */
const MAX_ARCHIVES = 99_000;

/** Does the work of `createWacz`. If it fails, `path` stays as it was. */
export async function buildWacz(sources: Sources, path: string, options: WaczOptions): Promise<WaczSummary> {
  if (options.mainPageUrl !== undefined && !URL.canParse(options.mainPageUrl))
    throw new OptionError("the main page must be a whole URL");
  const inputs = await expandS3Prefixes(sources);
  const otherArchives = await expandS3Prefixes(options.originalsFrom ?? []);
  if (inputs.length === 0) throw new OptionError("there is no archive to pack");
  if (inputs.length + otherArchives.length > MAX_ARCHIVES)
    throw new WarcsmithError(
      "limit-exceeded",
      `a WACZ takes at most ${MAX_ARCHIVES} archives; merge them first`,
    );

  const output = openOutput(path, { overwrite: options.overwrite, inputs: [...inputs, ...otherArchives] });
  const copies = new TemporaryCopies();
  const emptyInputs = new LostInputs();
  const reading = { ...options, onWarning: emptyInputs.watchWarnings(options.overwrite, options.onWarning) };
  const contents = new WaczContents(path, reading);
  try {
    for (const archive of await archivesToPack(inputs, otherArchives, copies, reading))
      await contents.addArchive(archive);
    if (contents.summary.captures === 0) emptyInputs.noteEmptyResult(inputs.length);
    emptyInputs.throwIfAny();
    await writePackage(contents.finish(), options, output);
    await output.close();
    return contents.summary;
  } catch (error) {
    await output.abort(undefined);
    throw error;
  } finally {
    contents.close();
    copies.close();
  }
}

async function archivesToPack(
  inputs: readonly WarcSource[],
  otherArchives: readonly WarcSource[],
  copies: TemporaryCopies,
  options: WaczOptions,
): Promise<PackableArchive[]> {
  const filter = typeof options.filter === "string" ? compileFilter(options.filter) : options.filter;
  const offered: OfferedArchive[] = [];
  for (const input of inputs) offered.push({ archive: await toPackable(input, copies, options), filter });
  // Damage in these matters only if it costs an original, and that is reported.
  const tolerant = { ...options, strict: false, onWarning: undefined, onDamage: (): void => undefined };
  for (const other of otherArchives)
    offered.push({ archive: await toPackable(other, copies, tolerant), filter: () => false });
  const takesEverything = offered.every((offer) => offer.filter === undefined);
  return takesEverything ? offered.map(({ archive }) => archive) : selectRecords(offered, copies, options);
}

/** Collects the files of a package. The index and the list of pages grow in temporary files. */
class WaczContents {
  readonly summary = { archives: 0, captures: 0, pages: 0, missingOriginals: 0 };
  readonly #path: string;
  readonly #options: WaczOptions;
  /** Each file, by its path in the package. */
  readonly #files = new Map<string, PackageFile>();
  readonly #names = new PackedNames();
  readonly #indexLines = new IndexLines();
  readonly #missingOriginals = new MissingOriginals();
  readonly #indexFile = new ScratchFile();
  readonly #pagesFile = new ScratchFile();

  constructor(path: string, options: WaczOptions) {
    this.#path = path;
    this.#options = options;
    this.#pagesFile.append(utf8(`${PAGES_HEADER}\n`));
  }

  async addArchive(archive: PackableArchive): Promise<void> {
    const name = this.#names.take(archive);
    this.#files.set(`archive/${name}`, archive);
    this.summary.archives++;

    // Any filter was applied, and a copy's quirks were reported, while the copy was made.
    const reading: SourceOptions = archive.isCopy
      ? { ...this.#options, filter: undefined, onWarning: undefined, strict: false }
      : { ...this.#options, filter: undefined };
    // The archive is sound by now. So this is only about a record that is packed but cannot be indexed, which loses nothing.
    const onDamage = ({ code, detail, file, offset }: Damage): void =>
      this.#options.onWarning?.({ code, detail, file, offset });
    const fileOfOffsets = archive.isCopy ? `${this.#path}#archive/${name}` : archive.name;
    const records = this.#listPagesOf(recordsIn(archive.open(), reading));
    for await (const capture of capturesOf(records, name, onDamage)) {
      this.#indexLines.add(capture);
      this.#missingOriginals.add(capture, fileOfOffsets);
      this.summary.captures++;
    }
  }

  /** Reports the revisits without originals, adds the index and the list of pages, and returns all the files. */
  finish(): ReadonlyMap<string, PackageFile> {
    for (const problem of this.#missingOriginals.problems()) {
      if (this.#options.strict) throw new WarcError(problem);
      this.#options.onWarning?.(problem);
      this.summary.missingOriginals++;
    }
    const blockSummary = writeZipNum(this.#indexLines.sorted(), "index.cdx.gz", (block) =>
      this.#indexFile.append(block),
    );
    this.#files.set("indexes/index.cdx.gz", packageFileOf(this.#indexFile.asSource("index")));
    this.#files.set("indexes/index.idx", packageFileOf(bytesSource(utf8(`${blockSummary.join("\n")}\n`))));
    this.#files.set("pages/pages.jsonl", packageFileOf(this.#pagesFile.asSource("pages")));
    return this.#files;
  }

  close(): void {
    this.#indexLines.close();
    this.#missingOriginals.close();
    this.#indexFile.close();
    this.#pagesFile.close();
  }

  /** Passes records through, and adds those that are pages to the list of pages. */
  async *#listPagesOf(records: AsyncIterable<BaseRecord>): AsyncIterable<BaseRecord> {
    for await (const record of records) {
      const line = await pageLine(record);
      if (line) {
        this.#pagesFile.append(utf8(`${line}\n`));
        this.summary.pages++;
      }
      yield record;
    }
  }
}
