// What the JSON API answers, as docs/api.md describes it. The browser's code uses these types too.
import type { Drawing } from "../../analysis/graph/drawing.js";
import type { ListedPage, SearchResults } from "../../store/text/results.js";
import type { Need } from "../../replay/need.js";

export interface Summary {
  readonly name: string;
  readonly files: number;
  readonly size: number;
  readonly captures: number;
  readonly first?: string | undefined;
  readonly last?: string | undefined;
}

export interface CaptureLink {
  /** Names this one capture in other calls. */
  readonly id: string;
  readonly url: string;
  readonly timestamp: string;
  /** Whether `/NAME/TIMESTAMP/URL` shows it. That is not so for the answer to a POST, among others. */
  readonly hasLink: boolean;
}

export interface CaptureItem extends CaptureLink {
  readonly mime?: string | undefined;
  readonly status?: number | undefined;
  readonly digest?: string | undefined;
  readonly file: string;
  readonly offset: number;
  readonly length: number;
}

export interface HistoryItem extends CaptureItem {
  readonly change: "first" | "changed" | "same";
  /** The id of the capture that it is compared with. */
  readonly previous?: string | undefined;
}

export type Count = [value: string, count: number];
export type Field = [name: string, value: string];

/** How many of the collection's files the text index has. */
export interface Coverage {
  readonly indexed: number;
  readonly files: number;
}

export interface DigestCheck {
  readonly of: "block" | "payload";
  readonly stated?: string | undefined;
  readonly verdict: "matches" | "differs" | "unchecked";
  readonly detail?: string | undefined;
}

/** Lines that both texts have, or only one. A changed line comes in pieces, of which every second one differs. */
export interface Change {
  readonly kind: "same" | "removed" | "added";
  readonly parts: string[];
}

export interface Answers {
  collections: { collections: (Summary | { readonly name: string; readonly error: string })[] };
  summary: Summary & Record<"days" | "hosts" | "mimes" | "statuses", Count[]>;
  pages: { pages: ListedPage[]; next?: string | undefined; coverage: Coverage };
  resolve: { kind: "history" | "captures" | "text"; url?: string };
  captures: { captures: CaptureItem[]; next?: string | undefined };
  history: { captures: HistoryItem[]; next?: string | undefined; similar: CaptureLink[] };
  search: SearchResults<CaptureLink> & { coverage: Coverage };
  graph: Drawing & { total: number; coverage: Coverage };
  record: {
    capture: CaptureItem;
    warc: { line: string; fields: Field[] };
    http?: { line: string; fields: Field[] } | undefined;
    /** Where a revisit's payload is. */
    original?: CaptureItem | undefined;
    type?: string | undefined;
    preview:
      | { kind: "image" | "empty" | "absent" }
      | { kind: "text" | "hex" | "error"; text: string; isCut: boolean };
  };
  digests: { checks: DigestCheck[] };
  needs: { needs: Need[]; isCut: boolean };
  diff: { a: CaptureItem; b: CaptureItem; changes: Change[]; isCoarse: boolean };
}
