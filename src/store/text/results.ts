// What the text index answers. The browser's code uses these types too.

/** Text in pieces, of which every second one matches the search. */
export type Marked = string[];

export interface SearchOptions {
  /** Only captures of this host and its subdomains. */
  readonly host?: string | undefined;
  /** Dates such as `2024` or `2024-03-01`. Both count whole. */
  readonly from?: string | undefined;
  readonly to?: string | undefined;
  /** 20 by default. */
  readonly limit?: number | undefined;
  readonly offset?: number | undefined;
}

export interface TextCapture {
  readonly url: string;
  readonly timestamp: string;
  readonly file: string;
  readonly offset: number;
}

/** One text, and the captures that have it. */
export interface SearchHit<One = TextCapture> {
  readonly title: Marked;
  readonly snippet: Marked;
  /** How many captures have this text. */
  readonly count: number;
  /** The timestamps of the earliest and the latest. */
  readonly first: string;
  readonly last: string;
  /** The latest ten. */
  readonly captures: One[];
}

export interface SearchResults<One = TextCapture> {
  /** How many different texts match. */
  readonly total: number;
  readonly hits: SearchHit<One>[];
}

/** A URL with the title and time of its latest capture. */
export interface ListedPage {
  readonly url: string;
  readonly timestamp: string;
  readonly title: string;
  readonly count: number;
}

/** The best-connected hosts, and how many captures of pages link from one to another. */
export interface HostLinks {
  readonly total: number;
  readonly hosts: { readonly name: string; readonly pages: number; readonly linkedFrom: number }[];
  readonly edges: [source: number, target: number, pages: number][];
}
