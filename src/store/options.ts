// The options and results of a store's methods.
import type { SourceOptions } from "../tools/sources.js";
import type { DraftOptions } from "./backend.js";

/** Options for how a store reads archives. Without `onDamage`, a damaged file is refused whole. */
export interface StoreReadOptions
  extends
    Pick<
      SourceOptions,
      | "threads"
      | "limits"
      | "headers"
      | "onWarning"
      | "onDamage"
      | "onError"
      | "onProgress"
      | "signal"
      | "spark"
    >,
    Pick<DraftOptions, "onWait"> {}

/** Options for the methods that build a collection's indexes. */
export interface IndexOptions extends StoreReadOptions {
  /** Set this to `false` to skip the text index. Otherwise it is built once the captures can be replayed. */
  readonly text?: boolean | undefined;
  /** Called when text indexing starts. */
  readonly onText?: (() => void) | undefined;
}

/** Options for `Store.reindex`. */
export interface ReindexOptions extends IndexOptions {
  /** Replaces the indexes even if files cannot be read. Those go to `onError`, and their captures are left out. */
  readonly skipUnreadable?: boolean | undefined;
}

/** Options for `Store.dropFile`. */
export interface DropFileOptions extends Pick<StoreReadOptions, "onWait" | "signal"> {
  /** Drops the files even if revisits or segmented records in other files need their records. */
  readonly force?: boolean | undefined;
}

/** Options for `Store.ingest`. */
export interface IngestOptions extends IndexOptions {
  /** With `create` a collection that exists is refused, and with `append` one that does not. */
  readonly mode?: "create" | "append" | undefined;
  /**
   * Indexes files where they are. With `true` nothing is ever copied, so streams, http(s) URLs and files that are not
   * seekable are refused with `not-indexable-in-place`. With `if-possible`, those are copied or converted into the store.
   */
  readonly inPlace?: boolean | "if-possible" | undefined;
  /** Called for each source when it has been dealt with. */
  readonly onFile?: ((file: Ingested) => void) | undefined;
}

/** What an ingest did with one source. */
export interface Ingested {
  /** The source's path or URL, as the caller wrote it. */
  readonly source: string;
  /** The file's name in the collection. */
  readonly name: string;
  /**
   * What became of the source. It is `known` if the collection already had a file with the same content, `converted` if
   * it was added in a seekable form, and `replaced` if it takes the place of what was indexed at its path before.
   */
  readonly outcome: "added" | "converted" | "known" | "replaced";
  /** Whether the store has its own copy of the file, and does not read it in place. */
  readonly isCopy: boolean;
  /** How many captures were added. */
  readonly captures: number;
}
