// Builds archives byte by byte, without the code under test.
import { createCipheriv, createHash } from "node:crypto";
import { gzipSync } from "node:zlib";

/** Joins strings (one byte a character) and bytes. */
export const join = (...parts) =>
  Buffer.concat(parts.flat().map((part) => (typeof part === "string" ? Buffer.from(part, "latin1") : part)));

/** The same incompressible bytes for the same seed. */
export function noise(size, seed = 0) {
  const key = createHash("md5").update(String(seed)).digest();
  return createCipheriv("aes-128-ctr", key, Buffer.alloc(16)).update(Buffer.alloc(size));
}

let serial = 0;

/** A record. A field set to `null` is left out, and an array repeats it. */
export function record({
  type = "resource",
  url = "http://example.com/",
  block = "",
  fields = {},
  ...form
} = {}) {
  const { version = "WARC/1.1", eol = "\r\n", trailer = "\r\n\r\n" } = form;
  const body = join(block);
  const all = {
    "WARC-Type": type,
    "WARC-Record-ID": `<urn:uuid:00000000-0000-4000-8000-${String(++serial).padStart(12, "0")}>`,
    "WARC-Date": "2024-05-06T07:08:09Z",
    "WARC-Target-URI": type === "warcinfo" ? null : url,
    "Content-Type": "text/plain",
    "Content-Length": body.length,
    ...fields,
  };
  const lines = Object.entries(all).flatMap(([name, value]) =>
    [value ?? []].flat().map((one) => `${name}: ${one}`),
  );
  return join([version, ...lines, "", ""].join(eol), body, trailer);
}

export const httpBlock = (body = "", headers = ["Content-Type: text/html"], line = "HTTP/1.1 200 OK") =>
  join([line, ...headers, "", ""].join("\r\n"), body);

const exchange =
  (type, msgtype) =>
  (block, options = {}) =>
    record({
      type,
      block,
      ...options,
      fields: { "Content-Type": `application/http; msgtype=${msgtype}`, ...options.fields },
    });
export const response = exchange("response", "response");
export const request = exchange("request", "request");
export const revisit = exchange("revisit", "response");

/** A resource record at `http://example.com/NAME`. */
export const page = (name, block = `the page called ${name}`, options = {}) =>
  record({ url: `http://example.com/${name}`, block, ...options });

export const gzip = (bytes, level = 6) => gzipSync(bytes, { level });

export function chunked(body, size = 7) {
  const bytes = join(body);
  const parts = [];
  for (let at = 0; at < bytes.length; at += size) {
    const piece = bytes.subarray(at, at + size);
    parts.push(`${piece.length.toString(16)}\r\n`, piece, "\r\n");
  }
  return join(parts, "0\r\n\r\n");
}

const ARC_LEGEND = "1 0 Test\nURL IP-address Archive-date Content-type Archive-length\n";

export const arcHeader = (block = ARC_LEGEND, { length = block.length, after = "\n" } = {}) =>
  join(`filedesc://test.arc 0.0.0.0 20010203040506 text/plain ${length}\n`, block, after);

export const arcRecord = (
  url,
  block,
  middle = "192.0.2.1 20010203040506 text/html",
  length = join(block).length,
) => join(`${url} ${middle} ${length}\n`, block, "\n");

/** Where each part starts when they are joined. */
export const offsetsOf = (parts) =>
  parts.map((_, i) => parts.slice(0, i).reduce((sum, part) => sum + part.length, 0));

export function flipped(bytes, at, mask = 0xff) {
  const copy = Buffer.from(bytes);
  copy[at] ^= mask;
  return copy;
}

export async function* inPieces(bytes, sizes) {
  for (let at = 0, i = 0; at < bytes.length; i++) yield bytes.subarray(at, (at += sizes[i % sizes.length]));
}
