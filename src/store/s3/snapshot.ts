// The files and the index that one manifest names.
import type { Source } from "../../storage/source.js";
import type { FileStore, CaptureIndex, IndexedFile, PageQuery, StoredFile } from "../backend.js";
import type { Capture } from "../capture.js";
import { type Facet, type FacetTally, mostFrequent } from "../facets.js";
import { AFTER_LINE_START, formatKeyAndTime, lineStart, parseLine } from "./lines.js";
import type { ManifestFile } from "./manifest.js";
import { openObject } from "./object.js";
import type { RunReader } from "./run-reader.js";

/** To bound memory, captures are skipped this many at a time. */
const SKIP_STEP = 20_000;

/** The files of a manifest. */
export class ManifestFileStore implements FileStore {
  /** The collection's prefix, with its final slash. */
  protected readonly prefix: string;
  readonly filesByName: Map<string, ManifestFile>;

  constructor(prefix: string, files: readonly ManifestFile[]) {
    this.prefix = prefix;
    this.filesByName = new Map(files.map((file) => [file.name, file]));
  }

  async list(): Promise<ManifestFile[]> {
    return [...this.filesByName.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  async get(name: string): Promise<StoredFile | undefined> {
    return this.filesByName.get(name);
  }

  locate({ name, path }: StoredFile): string {
    return path ?? this.prefix + this.filesByName.get(name)!.object!;
  }

  async open(file: StoredFile, entry?: string): Promise<Source> {
    return openObject(this.locate(file), file, entry);
  }

  /** The summaries of the files that have been indexed. */
  async indexedFiles(): Promise<IndexedFile[]> {
    const files = await this.list();
    return files.flatMap(({ name, size, index }) =>
      index ? [{ name, size, captures: index.captures, first: index.first, last: index.last }] : [],
    );
  }
}

/** The index of a manifest, which merges its runs as it reads them. */
export class ManifestIndex implements CaptureIndex {
  readonly #files: ManifestFileStore;
  readonly #runs: readonly RunReader[];

  constructor(files: ManifestFileStore, runs: readonly RunReader[]) {
    this.#files = files;
    this.#runs = runs;
  }

  files(): Promise<IndexedFile[]> {
    return this.#files.indexedFiles();
  }

  async page(query: PageQuery): Promise<Capture[]> {
    let after = query.after;
    for (let toSkip = query.skip ?? 0; toSkip > 0; toSkip -= SKIP_STEP) {
      const limit = Math.min(toSkip, SKIP_STEP);
      const skipped = await this.#readPage({ ...query, after, limit });
      if (skipped.length < limit) return [];
      after = skipped.at(-1);
    }
    return this.#readPage({ ...query, after });
  }

  async tallies(facet: Facet, limit: number): Promise<FacetTally[]> {
    const talliesOfRuns = await Promise.all(this.#runs.map((run) => run.tallies()));
    return mostFrequent(talliesOfRuns.flat(), facet, limit);
  }

  async #readPage({ from, to, limit, reverse, after }: Omit<PageQuery, "skip">): Promise<Capture[]> {
    let low = formatKeyAndTime(...from);
    let high = formatKeyAndTime(...to) + AFTER_LINE_START;
    if (after && reverse) high = lineStart(after);
    else if (after) low = lineStart(after) + AFTER_LINE_START;

    const firstLinesOf = async (run: RunReader): Promise<string[]> => {
      const found: string[] = [];
      for await (const lines of run.lines(low, high, limit, reverse)) {
        found.push(...lines);
        if (found.length >= limit) break;
      }
      return found;
    };
    const lines = (await Promise.all(this.#runs.map(firstLinesOf))).flat().sort();
    if (reverse) lines.reverse();
    return lines.slice(0, limit).map(parseLine);
  }
}
