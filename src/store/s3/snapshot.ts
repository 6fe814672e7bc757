import type { Source } from "../../storage/source.js";
import type { Index, IndexedFile, PageQuery, FileStore, StoredFile } from "../backend.js";
import type { Capture } from "../capture.js";
import { type Facet, type FacetTally, summed } from "../census.js";
import { captureOf, lineStart } from "./lines.js";
import type { Entry } from "./manifest.js";
import { openObject } from "./object.js";
import type { Run } from "./run.js";

/** Lines that are passed over are held this many at a time. */
const SKIP_STEP = 20_000;

/** The files and the index that one manifest names. */
export class Snapshot implements FileStore, Index {
  protected readonly prefix: string;
  protected readonly entries: Map<string, Entry>;
  readonly #runs: readonly Run[];

  constructor(prefix: string, files: readonly Entry[], runs: readonly Run[]) {
    this.prefix = prefix;
    this.entries = new Map(files.map((file) => [file.name, file]));
    this.#runs = runs;
  }

  async list(): Promise<Entry[]> {
    return [...this.entries.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  async get(name: string): Promise<StoredFile | undefined> {
    return this.entries.get(name);
  }

  locate({ name, path }: StoredFile): string {
    return path ?? this.prefix + this.entries.get(name)!.object!;
  }

  async open(file: StoredFile, entry?: string): Promise<Source> {
    return openObject(this.locate(file), file, entry);
  }

  async files(): Promise<IndexedFile[]> {
    return (await this.list()).flatMap(({ name, size, index }) =>
      index ? [{ name, size, captures: index.captures, first: index.first, last: index.last }] : [],
    );
  }

  async page(query: PageQuery): Promise<Capture[]> {
    const { from, to, limit, reverse } = query;
    let { after, skip = 0 } = query;
    for (; skip > 0; skip -= SKIP_STEP) {
      const count = Math.min(skip, SKIP_STEP);
      after = (await this.page({ from, to, reverse, after, limit: count }))[count - 1];
      if (!after) return [];
    }
    const low = after && !reverse ? `${lineStart(after)}~` : `${from[0]} ${from[1].padEnd(14, "0")}`;
    const high = after && reverse ? lineStart(after) : `${to[0]} ${to[1].padEnd(14, "0")}~`;
    const firstLines = async (run: Run): Promise<string[]> => {
      const found: string[] = [];
      for await (const lines of run.lines(low, high, limit, reverse))
        if (found.push(...lines) >= limit) break;
      return found;
    };
    const lines = (await Promise.all(this.#runs.map(firstLines))).flat().sort();
    return (reverse ? lines.reverse() : lines).slice(0, limit).map(captureOf);
  }

  async tallies(facet: Facet, limit: number): Promise<FacetTally[]> {
    return summed((await Promise.all(this.#runs.map((run) => run.tallies()))).flat(), facet, limit);
  }
}
