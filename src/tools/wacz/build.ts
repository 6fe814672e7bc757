// Builds a WACZ: it indexes some archives, lists their pages, and packs all of that.
import { cdxFormat } from "../../cdx/format.js";
import { indexRecords } from "../../cdx/index-warc.js";
import { LineSorter } from "../../jobs/line-sorter.js";
import { utf8 } from "../../message/bytes.js";
import { OptionError } from "../../message/error.js";
import type { Damage } from "../../message/problem.js";
import { listOf, type Sources, type WarcSource } from "../../storage/node/open.js";
import { ScratchFile } from "../../storage/node/scratch-file.js";
import { bytesSource, type LocalSource } from "../../storage/source.js";
import type { BaseRecord } from "../../warc/record.js";
import { openOutput } from "../../write/node/outputs.js";
import type { SourceOptions } from "../sources.js";
import { openPackable, packedName, recordsIn } from "./archives.js";
import { type WaczMetadata, writePackage } from "./package.js";
import { pageLine, PAGES_HEADER } from "./pages.js";
import { writeZipNum } from "./zipnum.js";

/** The options of `createWacz`. They include those of the reader. */
export interface WaczOptions extends Omit<SourceOptions, "onError" | "types">, WaczMetadata {
  /** Replaces the output if it exists. */
  readonly overwrite?: boolean | undefined;
}

/** What `createWacz` packed. */
export interface WaczSummary {
  /** How many archives the package holds. */
  readonly archives: number;
  /** How many lines its index has. */
  readonly captures: number;
  /** How many pages it lists. */
  readonly pages: number;
}

/** Does the work of `createWacz`. If it fails, no file is left at `path`. */
export async function buildWacz(sources: Sources, path: string, options: WaczOptions): Promise<WaczSummary> {
  if (options.mainPageUrl !== undefined && !URL.canParse(options.mainPageUrl))
    throw new OptionError("the main page must be a whole URL");
  const inputs = listOf(sources);
  const output = openOutput(path, { overwrite: options.overwrite, inputs });
  const contents = new WaczContents(options);
  try {
    for (const input of inputs) await contents.addArchive(input);
    await writePackage(contents.finish(), options, output);
    await output.close();
    return contents.summary;
  } catch (error) {
    await output.abort(undefined);
    throw error;
  } finally {
    contents.close();
  }
}

/** Collects the files of a package. The index and the list of pages grow in temporary files. */
class WaczContents {
  readonly summary = { archives: 0, captures: 0, pages: 0 };
  readonly #options: WaczOptions;
  /** Each file, by its path in the package. */
  readonly #files = new Map<string, LocalSource>();
  readonly #format = cdxFormat({ format: "CDXJ" });
  readonly #indexLines = new LineSorter();
  readonly #indexFile = new ScratchFile();
  readonly #pagesFile = new ScratchFile();

  constructor(options: WaczOptions) {
    this.#options = options;
    this.#pagesFile.append(utf8(`${PAGES_HEADER}\n`));
  }

  async addArchive(input: WarcSource): Promise<void> {
    const archive = await openPackable(input, this.#options);
    const name = packedName(archive, (candidate) => this.#files.has(`archive/${candidate}`));
    this.#files.set(`archive/${name}`, archive.source);
    this.summary.archives++;

    // Any filter was applied, and a converted file's quirks were reported, during the conversion.
    const reading: SourceOptions = archive.isConverted
      ? { ...this.#options, filter: undefined, onWarning: undefined, strict: false }
      : { ...this.#options, filter: undefined };
    // The archive is sound by now. So this is only about a record that is packed but cannot be indexed, which loses nothing.
    const onDamage = ({ code, detail, file, offset }: Damage): void =>
      this.#options.onWarning?.({ code, detail, file, offset });
    const records = this.#listPagesOf(recordsIn(archive.source, reading));
    for await (const entry of indexRecords(records, () => name, { ...reading, onDamage, postAppend: true })) {
      this.#indexLines.add(this.#format.line(entry));
      this.summary.captures++;
    }
  }

  /** Adds the index and the list of pages, and returns all the files by their paths. */
  finish(): ReadonlyMap<string, LocalSource> {
    const blockSummary = writeZipNum(this.#indexLines.sorted(), "index.cdx.gz", (block) =>
      this.#indexFile.append(block),
    );
    this.#files.set("indexes/index.cdx.gz", this.#indexFile.asSource("index"));
    this.#files.set("indexes/index.idx", bytesSource(utf8(`${blockSummary.join("\n")}\n`)));
    this.#files.set("pages/pages.jsonl", this.#pagesFile.asSource("pages"));
    return this.#files;
  }

  close(): void {
    for (const file of this.#files.values()) file.close();
    this.#indexLines.close();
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
