// The options and results of the text index's queries. The browser's code uses these types too.

/** Text split into parts that alternate: those at even indexes are plain, and those at odd indexes match the search. */
export type Marked = string[];

/** Narrows a text search, and chooses a page of its results. */
export interface SearchOptions {
  /** Finds only captures of this host and its subdomains. */
  readonly host?: string | undefined;
  /** Finds only captures from the start of this date on, such as `2024` or `2024-03-01`. */
  readonly from?: string | undefined;
  /** Finds only captures up to the end of this date, such as `2024` or `2024-03-01`. */
  readonly to?: string | undefined;
  /** The largest number of results to return. The default is 20. */
  readonly limit?: number | undefined;
  /** The number of results to skip. */
  readonly offset?: number | undefined;
}

/** A capture that a text search found. */
export interface TextCapture {
  /** The URL that was captured. */
  readonly url: string;
  /** The time of the capture, as 14 digits in UTC. */
  readonly timestamp: string;
  /** The name of its file in the collection. */
  readonly file: string;
  /** The offset of its record in that file. */
  readonly offset: number;
}

/** One result of a text search: a title and text, and the captures that have them. */
export interface SearchHit<CaptureType = TextCapture> {
  /** The page's title, with the matching words marked. */
  readonly title: Marked;
  /** The passage of the text that matches best, with the matching words marked. */
  readonly snippet: Marked;
  /** The number of captures that have this title and text. */
  readonly count: number;
  /** The timestamp of the earliest of those captures. */
  readonly first: string;
  /** The timestamp of the latest of those captures. */
  readonly last: string;
  /** The latest ten of those captures, the newest first. */
  readonly captures: CaptureType[];
}

/** One page of the results of a text search. */
export interface SearchResults<CaptureType = TextCapture> {
  /** The number of distinct texts that match, on all pages. */
  readonly total: number;
  /** The results on this page, the best match first. */
  readonly hits: SearchHit<CaptureType>[];
}

/** A URL, with the title and time of its latest capture. */
export interface ListedPage {
  readonly url: string;
  readonly timestamp: string;
  readonly title: string;
  /** The number of its captures that have a title. */
  readonly count: number;
}

/** A part of the list of a collection's pages. If there are more, `next` is the cursor for the next part. */
export interface PageList {
  readonly pages: ListedPage[];
  readonly next?: string | undefined;
}

/** The best-connected hosts, and how many captured pages link from one to another. */
export interface HostLinks {
  /** The number of hosts, including those that are not listed. */
  readonly total: number;
  readonly hosts: { readonly name: string; readonly pages: number; readonly linkedFrom: number }[];
  /** `source` and `target` are indexes into `hosts`. */
  readonly edges: [source: number, target: number, pages: number][];
}

/** How many of a collection's files are in its text index. */
export interface Coverage {
  readonly indexed: number;
  readonly files: number;
}
