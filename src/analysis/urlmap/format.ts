/*
 * The layout of a URL map, version 1:
 *
 *   "WARCSMITH URLMAP" | version: u32 | blocks, with a directory page after every 256 | root | root's offset: u64
 *
 * Numbers are little-endian. Each block, each page and the root is one gzip member, so a CRC protects it.
 *
 * A block has 64 URLs, front-coded. Each entry is one byte that says how many leading bytes the URL shares with the one
 * before it (at most 255), then the rest of the URL, then a line feed.
 *
 * A page is a `UrlMapDirectory` of blocks, and the root is one of pages. Both are JSON. A URL's id is its position in
 * byte order, so dividing an id gives its block and its page.
 */

export const MAGIC = "WARCSMITH URLMAP";
export const VERSION = 1;
export const VERSION_SIZE = 4;
export const HEADER_SIZE: number = MAGIC.length + VERSION_SIZE;
export const TRAILER_SIZE = 8;
export const URLS_PER_BLOCK = 64;
export const BLOCKS_PER_PAGE = 256;
export const MAX_SHARED_BYTES = 255;

/** Lists the blocks of a page, or the pages of the root, in three parallel arrays. */
export interface UrlMapDirectory {
  /** The shortest prefix of each one's first URL that sorts after all earlier URLs, with one character for each byte. */
  readonly keys: string[];
  /** Where each one's gzip member starts in the file. */
  readonly offsets: number[];
  /** The size of each one's gzip member. */
  readonly sizes: number[];
}

export interface UrlMapRoot extends UrlMapDirectory {
  /** How many URLs the map has. */
  readonly count: number;
}
