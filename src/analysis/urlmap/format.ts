/*
 * A URL map, version 1:
 *
 *   "WARCSMITH URLMAP" | version: u32 | blocks, with a directory page after every 256 | root | root's offset: u64
 *
 * Numbers are little-endian, and each block, page and the root is one gzip member, whose CRC guards it. A block has 64
 * URLs. Each is the number of bytes that it shares with the one before, as one byte of at most 255, then its other bytes
 * and a line feed. A page and the root are a `Directory` in JSON. A URL's id is its position, so block and page follow
 * from an id by division.
 */

export const MAGIC = "WARCSMITH URLMAP";
export const VERSION = 1;
export const HEAD_SIZE: number = MAGIC.length + 4;
export const BLOCK_URLS = 64;
export const PAGE_BLOCKS = 256;

/** The blocks of a page, or the pages of the root. */
export interface Directory {
  /** For each, the shortest start of its first URL that sorts after all earlier URLs, with one character a byte. */
  readonly keys: string[];
  readonly offsets: number[];
  readonly sizes: number[];
}

export interface Root extends Directory {
  readonly count: number;
}
