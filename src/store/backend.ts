// What a place for collections has to offer. Everything else in this folder is written against these.
import type { Source } from "../storage/source.js";
import type { Cluster } from "../jobs/cluster.js";
import type { Capture, Span } from "./capture.js";
import type { Facet, FacetTally } from "./census.js";

/** A file of a collection, as its ledger has it. The index can be rebuilt from these alone. */
export interface StoredFile {
  /** Unique in the collection. */
  readonly name: string;
  readonly size: number;
  readonly sha256: string;
  /** The checksum of the file that was ingested, if this one is a seekable conversion of it. */
  readonly convertedFrom?: string | undefined;
  /** Where the file is, if it was indexed in place. */
  readonly path?: string | undefined;
  /** Changes whenever the file is written, so that it need not be hashed at each use. */
  readonly stamp: string;
  /** Where each archive of a WACZ lies in it. */
  readonly entries?: Readonly<Record<string, readonly [start: number, size: number]>> | undefined;
}

/** A collection's archive files, and the ledger of them. */
export interface FileStore {
  list(): Promise<StoredFile[]>;
  get(name: string): Promise<StoredFile | undefined>;
  /** What `readWarc` takes to read the file. */
  locate(file: StoredFile): string;
  /** The file, or an archive in it. It or its source throws `file-changed` if it is no longer what was ingested. */
  open(file: StoredFile, entry?: string): Promise<Source>;
}

export interface WritableFileStore extends FileStore {
  /** Enters a file in the ledger. With `from`, it is first copied in from there. */
  put(file: StoredFile, from?: string): Promise<void>;
  /** Takes a file out of the ledger, and deletes it if it is a copy. */
  remove(name: string): Promise<void>;
}

/** What the index holds of one file. */
export interface IndexedFile {
  readonly name: string;
  readonly size: number;
  readonly captures: number;
  /** The timestamps of its earliest and latest capture. */
  readonly first: string | undefined;
  readonly last: string | undefined;
}

export interface PageQuery extends Span {
  readonly limit: number;
  readonly reverse?: boolean | undefined;
  /** Goes on from beyond this capture. */
  readonly after?: Pick<Capture, "key" | "timestamp" | "file" | "offset"> | undefined;
  /** How many captures to pass over first. */
  readonly skip?: number | undefined;
}

/** Captures in order of key and time. */
export interface Index {
  page(query: PageQuery): Promise<Capture[]>;
  files(): Promise<IndexedFile[]>;
  /** A facet's most frequent values, in that order. */
  tallies(facet: Facet, limit: number): Promise<FacetTally[]>;
}

export interface IndexWriter extends Pick<Index, "files"> {
  /** Adds all of one file's captures. If `batches` throws, it adds none. */
  add(
    file: Pick<StoredFile, "name" | "size">,
    batches: AsyncIterable<readonly Capture[]>,
  ): Promise<IndexedFile>;
  /** Removes all of one file's captures. */
  remove(name: string): Promise<void>;
}

export interface CollectionParts {
  readonly files: FileStore;
  readonly index: Index;
  hasText(): boolean;
  /** The path of the text index on this machine, if the collection has one. */
  textPath(): Promise<string | undefined>;
}

/** A collection that is open for changes. */
export interface Draft {
  readonly files: WritableFileStore;
  readonly index: IndexWriter;
  /** No ingest has come to its end here yet. */
  readonly isNew: boolean;
  /** A local folder for temporary files. */
  readonly scratch: string;
  /** Says that the work is done. A new collection that got no file is removed. */
  finish(): Promise<void>;
  close(): Promise<void>;
}

export interface DraftOptions {
  /** Starts with an empty index, which replaces the old one at `finish`. */
  readonly rebuild?: boolean | undefined;
  readonly mode?: "create" | "append" | undefined;
  /** Told once if another process has to finish first. */
  readonly onWait?: (() => void) | undefined;
  readonly signal?: AbortSignal | undefined;
  readonly spark?: Cluster | undefined;
}

export interface StoreBackend {
  names(): Promise<string[]>;
  /** The ledger alone, which can be read even if the index cannot. */
  files(name: string): Promise<FileStore>;
  /** The collection as it is now. It is cheap enough to ask for each request. */
  open(name: string): Promise<CollectionParts | undefined>;
  /** Makes the collection if there is none. */
  edit(name: string, options: DraftOptions): Promise<Draft>;
  /**
   * Lets `work` change the text index, which is at `path` or is to be made there. It returns whether it did, and may be
   * called again if another process came first.
   */
  editText(
    name: string,
    options: DraftOptions,
    work: (path: string, parts: CollectionParts) => Promise<boolean>,
  ): Promise<void>;
  /** Whether an ingest that never ended left something under a name that no collection has. */
  hasRemains?(name: string): Promise<boolean>;
  drop(name: string, options: DraftOptions): Promise<void>;
  close(): void;
}

/** A name is a folder and a part of URLs. The server's own paths start with `_`. */
export function isCollectionName(name: string): boolean {
  return /^[a-z\d](?:[\w.-]{0,62}[a-z\d])?$/i.test(name);
}

export const STORE_FORMAT = 1;

/** Reads one of the store's JSON files, each of which states its format. */
export function parseStored<T>(text: string, place: string, remedy = ""): T {
  let parsed: { format?: unknown } | null = null;
  try {
    parsed = JSON.parse(text) as typeof parsed;
  } catch {
    // It is refused below.
  }
  const format = (parsed as { format?: unknown } | null)?.format;
  if (typeof format !== "number")
    throw new Error(`${place} is damaged: it is not JSON with a format version${remedy}`);
  if (format > STORE_FORMAT)
    throw new Error(`${place} has format version ${format}, which needs a newer warcsmith`);
  return parsed as T;
}
