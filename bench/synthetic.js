// Made-up captures, for the benchmarks that need millions of them. Each is a function of its index alone.
import { appendFileSync } from "node:fs";
import { cached } from "./input.js";

/** The number of hosts. URLs whose indexes differ by a multiple of this have the same host. */
export const HOST_COUNT = 10_000;

const WORDS =
  "news article archive photos sport local world opinion science health travel review report guide story video".split(
    " ",
  );
/** The multiplier of Knuth's multiplicative hash. */
const HASH_MULTIPLIER = 2654435761;
/** A large prime. Stepping by it visits the indexes in a fixed order that is scattered all over them. */
const SCATTER_STEP = 104_729;
const FIRST_CAPTURE_MS = Date.parse("2020-09-13T12:26:40Z");
const CAPTURE_INTERVAL_MS = 7000;
const RECORDS_PER_FILE = 1_000_000;
const ITEMS_PER_WRITE = 1000;

/** Returns the index to use in look-up number `step`, among `count` items. */
export function scatteredIndex(step, count) {
  return (step * SCATTER_STEP) % count;
}

/** Returns a URL of about 75 characters. One in four has capital letters, which take more room in the index. */
export function syntheticUrl(index) {
  const word = (salt) => WORDS[(Math.imul(index + salt, HASH_MULTIPLIER) >>> 20) % WORDS.length];
  const hostNumber = index % HOST_COUNT;
  const host = `www.${WORDS[hostNumber % WORDS.length]}-site${hostNumber}.example`;
  const year = 2010 + (index % 15);
  const ending = index % 4 === 0 ? "?Ref=Home" : ".html";
  return `https://${host}/${word(1)}/${year}/${word(2)}-${word(3)}-${word(4)}-${index}${ending}`;
}

/** Returns the text of a response record. */
export function syntheticRecord(index, type, body, url = syntheticUrl(index)) {
  const block = `HTTP/1.1 200 OK\r\nContent-Type: ${type}\r\n\r\n${body}`;
  const date = new Date(FIRST_CAPTURE_MS + index * CAPTURE_INTERVAL_MS).toISOString().replace(".000", "");
  const header = [
    "WARC/1.1",
    "WARC-Type: response",
    `WARC-Record-ID: <urn:made-up:${index}>`,
    `WARC-Date: ${date}`,
    `WARC-Target-URI: ${url}`,
    "Content-Type: application/http",
    `Content-Length: ${block.length}`,
  ];
  return `${header.join("\r\n")}\r\n\r\n${block}\r\n\r\n`;
}

/** Appends `textOf(index)` to a file for each index from `start` up to `end`. `encode` transforms each batch. */
export function appendItems(path, { start = 0, end, textOf, encode = (text) => text }) {
  for (let batchStart = start; batchStart < end; batchStart += ITEMS_PER_WRITE) {
    const length = Math.min(ITEMS_PER_WRITE, end - batchStart);
    const texts = Array.from({ length }, (_, offset) => textOf(batchStart + offset));
    appendFileSync(path, encode(texts.join("")));
  }
}

/** Makes uncompressed WARC files with `count` small responses in all, and returns their paths. */
export async function syntheticFiles(count) {
  const textOf = (index) => syntheticRecord(index, "text/plain", String(index));
  const files = [];
  for (let start = 0; start < count; start += RECORDS_PER_FILE) {
    const end = Math.min(count, start + RECORDS_PER_FILE);
    files.push(
      await cached(`synthetic-${start}-${end}.warc`, (path) => appendItems(path, { start, end, textOf })),
    );
  }
  return files;
}
