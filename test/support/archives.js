// Builds archives byte by byte, without the code under test.
import { createCipheriv, createHash } from "node:crypto";
import { gzipSync } from "node:zlib";

/** Concatenates bytes and strings. Each character of a string becomes one byte. */
export const join = (...parts) =>
  Buffer.concat(parts.flat().map((part) => (typeof part === "string" ? Buffer.from(part, "latin1") : part)));

/** Incompressible bytes, which are the same for the same seed. */
export function noise(size, seed = 0) {
  const key = createHash("md5").update(String(seed)).digest();
  return createCipheriv("aes-128-ctr", key, Buffer.alloc(16)).update(Buffer.alloc(size));
}

let serial = 0;

/** A WARC record. A field that is set to `null` is left out, and an array repeats the field. */
export function record({
  type = "resource",
  url = "http://example.com/",
  block = "",
  fields = {},
  version = "WARC/1.1",
  eol = "\r\n",
  trailer = "\r\n\r\n",
} = {}) {
  serial++;
  const body = join(block);
  const allFields = {
    "WARC-Type": type,
    "WARC-Record-ID": `<urn:uuid:00000000-0000-4000-8000-${String(serial).padStart(12, "0")}>`,
    "WARC-Date": "2024-05-06T07:08:09Z",
    "WARC-Target-URI": type === "warcinfo" ? null : url,
    "Content-Type": "text/plain",
    "Content-Length": body.length,
    ...fields,
  };
  const lines = Object.entries(allFields).flatMap(([name, values]) =>
    [values ?? []].flat().map((value) => `${name}: ${value}`),
  );
  return join([version, ...lines, "", ""].join(eol), body, trailer);
}

/** An HTTP message, by default a successful HTML response. */
export const httpBlock = (body = "", headers = ["Content-Type: text/html"], line = "HTTP/1.1 200 OK") =>
  join([line, ...headers, "", ""].join("\r\n"), body);

const httpRecordBuilder =
  (type, msgtype) =>
  (block, options = {}) =>
    record({
      type,
      block,
      ...options,
      fields: { "Content-Type": `application/http; msgtype=${msgtype}`, ...options.fields },
    });
export const response = httpRecordBuilder("response", "response");
export const request = httpRecordBuilder("request", "request");
export const revisit = httpRecordBuilder("revisit", "response");

/** A resource record at `http://example.com/NAME`. */
export const page = (name, block = `the page called ${name}`, options = {}) =>
  record({ url: `http://example.com/${name}`, block, ...options });

export const gzip = (bytes, level = 6) => gzipSync(bytes, { level });

/** A body in HTTP's chunked transfer coding. */
export function chunked(body, size = 7) {
  const bytes = join(body);
  const parts = [];
  for (let at = 0; at < bytes.length; at += size) {
    const chunk = bytes.subarray(at, at + size);
    parts.push(`${chunk.length.toString(16)}\r\n`, chunk, "\r\n");
  }
  return join(parts, "0\r\n\r\n");
}

const ARC_LEGEND = "1 0 Test\nURL IP-address Archive-date Content-type Archive-length\n";

/** The version block with which an ARC file starts. */
export const arcHeader = (block = ARC_LEGEND, { length = block.length, after = "\n" } = {}) =>
  join(`filedesc://test.arc 0.0.0.0 20010203040506 text/plain ${length}\n`, block, after);

/** An ARC record. `middle` is the part of its header line between the URL and the length. */
export const arcRecord = (
  url,
  block,
  middle = "192.0.2.1 20010203040506 text/html",
  length = join(block).length,
) => join(`${url} ${middle} ${length}\n`, block, "\n");

/** Where each part starts when they are joined. */
export const offsetsOf = (parts) =>
  parts.map((_, i) => parts.slice(0, i).reduce((sum, part) => sum + part.length, 0));

/** A copy of `bytes` with the bits of `mask` flipped in one byte. */
export function flipped(bytes, at, mask = 0xff) {
  const copy = Buffer.from(bytes);
  copy[at] ^= mask;
  return copy;
}

/** Streams `bytes` in chunks whose sizes cycle through `sizes`. */
export async function* inPieces(bytes, sizes) {
  let start = 0;
  for (let i = 0; start < bytes.length; i++) {
    const end = start + sizes[i % sizes.length];
    yield bytes.subarray(start, end);
    start = end;
  }
}

/** The offset and length of each part when they are joined. */
export const extentsOf = (parts) =>
  offsetsOf(parts).map((offset, i) => ({ offset, length: parts[i].length }));

/** A table for `describe.each`. `pack` turns a list of records into the parts of an uncompressed or a gzip file. */
export const PLAIN_AND_GZIP = [
  { format: "plain", pack: (records) => records },
  { format: "gzip", pack: (records) => records.map((bytes) => gzip(bytes)) },
];
