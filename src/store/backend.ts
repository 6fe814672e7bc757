// The interfaces that a kind of storage implements to hold collections. The rest of this folder is written against them.
import type { Cluster } from "../jobs/cluster.js";
import type { Source } from "../storage/source.js";
import type { Capture, Span } from "./capture.js";
import type { Facet, FacetTally } from "./facets.js";

/** A file's entry in a collection's ledger. The index can be rebuilt from the ledger and the files alone. */
export interface StoredFile {
  /** Unique in the collection. */
  readonly name: string;
  readonly size: number;
  readonly sha256: string;
  /** The checksum of the file that was ingested, if this one is a seekable conversion of it. */
  readonly convertedFrom?: string | undefined;
  /** Where the file is, if it was indexed in place. */
  readonly path?: string | undefined;
  /** The size with the modification time or ETag. While it is unchanged, the file need not be hashed again. */
  readonly stamp: string;
  /** For a WACZ, the byte range of each archive in it. */
  readonly entries?: Readonly<Record<string, readonly [start: number, size: number]>> | undefined;
}

/** A collection's archive files, and the ledger that lists them. */
export interface FileStore {
  list(): Promise<StoredFile[]>;
  get(name: string): Promise<StoredFile | undefined>;
  /** The path or URL from which `readWarc` can read the file. */
  locate(file: StoredFile): string;
  /**
   * Opens the file, or an archive in it. If the file is no longer what was ingested, this call or a read from its
   * result throws `file-changed`.
   */
  open(file: StoredFile, entry?: string): Promise<Source>;
}

export interface WritableFileStore extends FileStore {
  /** Enters a file in the ledger. If `copyFrom` is given, the file is first copied into the store from there. */
  put(file: StoredFile, copyFrom?: string): Promise<void>;
  /** Takes a file out of the ledger, and deletes it if it is a copy. */
  remove(name: string): Promise<void>;
}

/** A summary of what the index holds for one file. */
export interface IndexedFile {
  readonly name: string;
  readonly size: number;
  readonly captures: number;
  /** The timestamp of its earliest capture. */
  readonly first: string | undefined;
  /** The timestamp of its latest capture. */
  readonly last: string | undefined;
}

/** Asks for one page of the captures in a span. */
export interface PageQuery extends Span {
  readonly limit: number;
  readonly reverse?: boolean | undefined;
  /** Starts the page after this capture, which is usually the last of the previous page. */
  readonly after?: Pick<Capture, "key" | "timestamp" | "file" | "offset"> | undefined;
  /** How many captures to skip first. */
  readonly skip?: number | undefined;
}

/** A collection's captures, in order of key and time. */
export interface CaptureIndex {
  page(query: PageQuery): Promise<Capture[]>;
  files(): Promise<IndexedFile[]>;
  /** A facet's most frequent values, the most frequent first. */
  tallies(facet: Facet, limit: number): Promise<FacetTally[]>;
}

export interface IndexWriter extends Pick<CaptureIndex, "files"> {
  /** Adds all of one file's rows. If `batches` throws, it adds none. */
  add(
    file: Pick<StoredFile, "name" | "size">,
    batches: AsyncIterable<readonly Capture[]>,
  ): Promise<IndexedFile>;
  /** Removes all of one file's rows. */
  remove(name: string): Promise<void>;
}

/** A collection that is open for reading. */
export interface CollectionParts {
  readonly files: FileStore;
  readonly index: CaptureIndex;
  /** Whether the collection has a text index. */
  hasText(): boolean;
  /** The path of the text index on this machine, if the collection has one. A remote one is downloaded first. */
  textPath(): Promise<string | undefined>;
}

/** A collection that is open for changes. */
export interface Draft {
  readonly files: WritableFileStore;
  readonly index: IndexWriter;
  /** Whether no ingest into this collection has finished yet. */
  readonly isNew: boolean;
  /** Whether an earlier run of the same work called `markUnfinished`, and never came to `finishWork`. */
  readonly isResumed: boolean;
  /** A local folder for temporary files. */
  readonly scratch: string;
  /** Records that the work has begun. Call it before the first change, if a second run could not otherwise tell. */
  markUnfinished(): Promise<void>;
  /** Commits the changes. A new collection that got no file is removed. */
  finish(): Promise<void>;
  /** Releases the lock and the temporary files, whether or not `finish` was called. */
  close(): Promise<void>;
}

export interface DraftOptions {
  /** Starts with an empty index, which replaces the old one only if the change succeeds. */
  readonly rebuild?: boolean | undefined;
  /** Makes `finish` discard the text index. */
  readonly dropsText?: boolean | undefined;
  readonly mode?: "create" | "append" | undefined;
  /** Called once if another process has to finish with the collection first. */
  readonly onWait?: (() => void) | undefined;
  /** Cancels the work, including the wait for another process. */
  readonly signal?: AbortSignal | undefined;
  readonly spark?: Cluster | undefined;
}

/** Changes the text index, which is at `path` or is to be made there. It returns whether it changed anything. */
export type TextIndexEdit = (path: string, parts: CollectionParts) => Promise<boolean>;

export interface StoreBackend {
  names(): Promise<string[]>;
  /** Opens the ledger alone, which works even if the index cannot be read. */
  files(name: string): Promise<FileStore>;
  /** Opens the collection as it is now. This is cheap enough to call for each request. */
  open(name: string): Promise<CollectionParts | undefined>;
  /** Opens a collection for changes, and makes it if there is none. `workId` is a result of `workIdOf`. */
  edit(name: string, workId: string, options: DraftOptions): Promise<Draft>;
  /** Runs an edit of the text index. The edit is run again if another process changed the index first. */
  editText(name: string, options: DraftOptions, edit: TextIndexEdit): Promise<void>;
  /** The last step of any change. It deletes what killed runs of the work left, and undoes `markUnfinished`. */
  finishWork(name: string, workId: string, options: DraftOptions): Promise<void>;
  /** Whether an unfinished ingest or drop left files under a name that no collection has. */
  hasLeftovers(name: string): Promise<boolean>;
  drop(name: string, options: DraftOptions): Promise<void>;
  close(): void;
}

/** Whether a name is valid. It has to be safe as a folder and in URLs, where the server's own paths start with `_`. */
export function isCollectionName(name: string): boolean {
  return /^[a-z\d](?:[\w.-]{0,62}[a-z\d])?$/i.test(name);
}
