// The answers of the JSON API, which docs/api.md describes. The browser's code uses these types too.
import type { Drawing } from "../../analysis/graph/drawing.js";
import type { Need } from "../../replay/need.js";
import type { Coverage, PageList, SearchResults } from "../../store/text/results.js";

export type { Coverage };

/** The size of a collection, and the timestamps of its earliest and latest capture. */
export interface SummaryItem {
  readonly name: string;
  readonly files: number;
  readonly size: number;
  readonly captures: number;
  readonly first?: string | undefined;
  readonly last?: string | undefined;
}

/** As much of a capture as is needed to link to it. */
export interface CaptureLink {
  /** Identifies this capture in other calls. */
  readonly id: string;
  readonly url: string;
  readonly timestamp: string;
  /** Whether `/NAME/TIMESTAMP/URL` replays this capture. It does not for the response to a POST, for example. */
  readonly hasLink: boolean;
}

/** A capture, with the fields of its index row. */
export interface CaptureItem extends CaptureLink {
  readonly mime?: string | undefined;
  readonly status?: number | undefined;
  readonly digest?: string | undefined;
  readonly file: string;
  readonly offset: number;
  readonly length: number;
}

/** A capture in the history of a URL. */
export interface HistoryItem extends CaptureItem {
  /** How its payload compares with that of the capture `previous`. */
  readonly change: "first" | "changed" | "same";
  /** The id of the earlier capture that it is compared with. */
  readonly previous?: string | undefined;
}

/** A day, host, media type or status, and the number of captures that have it. */
export type ValueCount = [value: string, count: number];

/** A WARC or HTTP header field. */
export type HeaderPair = [name: string, value: string];

/** The result of checking one of a record's digests. */
export interface DigestCheck {
  readonly of: "block" | "payload";
  /** The digest that the record states. */
  readonly stated?: string | undefined;
  readonly verdict: "matches" | "differs" | "unchecked";
  readonly detail?: string | undefined;
}

/** A run of lines in a diff, which both texts have or only one of them. */
export interface DiffRun {
  readonly kind: "same" | "removed" | "added";
  /** The text of the lines. The parts at odd indexes are the words that changed. */
  readonly parts: string[];
}

/** The start of a payload. It is `absent` for a revisit whose original is not in the collection. */
export type PayloadPreview =
  { kind: "image" | "empty" | "absent" } | { kind: "text" | "hex" | "error"; text: string; isCut: boolean };

/** The answer of each call, by the call's name. */
export interface Answers {
  collections: { collections: (SummaryItem | { readonly name: string; readonly error: string })[] };
  summary: SummaryItem & Record<"days" | "hosts" | "mimes" | "statuses", ValueCount[]>;
  pages: PageList & { coverage: Coverage };
  resolve: { kind: "history" | "captures" | "text"; url?: string };
  captures: { captures: CaptureItem[]; next?: string | undefined };
  history: { captures: HistoryItem[]; next?: string | undefined; similar: CaptureLink[] };
  search: SearchResults<CaptureLink> & { coverage: Coverage };
  graph: Drawing & { total: number; coverage: Coverage };
  record: {
    capture: CaptureItem;
    warc: { line: string; fields: HeaderPair[] };
    http?: { line: string; fields: HeaderPair[] } | undefined;
    /** For a revisit, the capture that holds its payload. */
    original?: CaptureItem | undefined;
    type?: string | undefined;
    preview: PayloadPreview;
  };
  digests: { checks: DigestCheck[] };
  needs: { needs: Need[]; isCut: boolean };
  diff: { a: CaptureItem; b: CaptureItem; changes: DiffRun[]; isCoarse: boolean };
}
