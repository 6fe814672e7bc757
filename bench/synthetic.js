// Made-up captures, for benchmarks that need millions.
import { appendFileSync } from "node:fs";
import { cached } from "./input.js";

const WORDS =
  "news article archive photos sport local world opinion science health travel review report guide story video".split(
    " ",
  );

/** A made-up URL of about 75 characters. A host has a thousand, and one in four has capitals, which cost the index more. */
export function syntheticUrl(i) {
  const word = (salt) => WORDS[(Math.imul(i + salt, 2654435761) >>> 20) % 16];
  return `https://www.${WORDS[(i % 10_000) % 16]}-site${i % 10_000}.example/${word(1)}/20${10 + (i % 15)}/${word(2)}-${word(3)}-${word(4)}-${i}${i % 4 ? ".html" : "?Ref=Home"}`;
}

export function syntheticRecord(i, type, body, url = syntheticUrl(i)) {
  const block = `HTTP/1.1 200 OK\r\nContent-Type: ${type}\r\n\r\n${body}`;
  const date = new Date(1.6e12 + i * 7000).toISOString().slice(0, 19);
  return `WARC/1.1\r\nWARC-Type: response\r\nWARC-Record-ID: <urn:made-up:${i}>\r\nWARC-Date: ${date}Z\r\nWARC-Target-URI: ${url}\r\nContent-Type: application/http\r\nContent-Length: ${block.length}\r\n\r\n${block}\r\n\r\n`;
}

/** Plain files of small responses, a million in each. */
export async function syntheticFiles(count) {
  const files = [];
  for (let from = 0; from < count; from += 1_000_000) {
    const make = async (path) => {
      let text = "";
      for (let i = from; i < Math.min(count, from + 1_000_000); i++) {
        text += syntheticRecord(i, "text/plain", String(i));
        if (text.length < 1e6) continue;
        appendFileSync(path, text);
        text = "";
      }
      appendFileSync(path, text);
    };
    files.push(await cached(`synthetic-${from}-${Math.min(count, from + 1_000_000)}.warc`, make));
  }
  return files;
}
