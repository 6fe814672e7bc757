// Writes archives for tests, with the code under test.
import { readFileSync } from "node:fs";
import { createWarc } from "warcsmith";
import { page } from "./archives.js";
import { folder, tool } from "./system.js";

/** Writes records to a new file, and returns its path. */
export async function written(records, name = "a.warc.gz", options = {}) {
  const path = `${folder()}/${name}`;
  const writer = createWarc(path, options);
  try {
    await writer.writeAll(records);
  } finally {
    await writer.close();
  }
  return path;
}

/** Trains a small zstd dictionary on sample records. */
export function dictionary(context) {
  const samples = Object.fromEntries(Array.from({ length: 200 }, (_, i) => [`s${i}`, page(`sample/${i}`)]));
  const directory = folder(samples);
  const paths = Object.keys(samples).map((name) => `${directory}/${name}`);
  tool(context, "zstd")(["-q", "--train", "--maxdict=2000", "-o", `${directory}/dictionary`, ...paths]);
  return readFileSync(`${directory}/dictionary`);
}

const url = "http://example.com/";

/** A valid new record of every standard type, one of a custom type, and a record in two segments. */
export const EVERY_TYPE = [
  { type: "warcinfo", filename: "a.warc", fields: { software: "tests" } },
  { type: "request", url, http: { method: "POST", headers: { "Content-Length": 3 } }, body: "a=1" },
  {
    type: "response",
    url,
    id: "urn:x:1",
    ipAddress: "192.0.2.1",
    http: { status: 200, headers: { "Content-Length": 5 } },
    body: "hello",
  },
  { type: "resource", url: "urn:x:2", body: Uint8Array.of(0, 255) },
  { type: "metadata", url, refersTo: "urn:x:1", fields: [["outlink", url]] },
  {
    type: "revisit",
    url,
    refersTo: "urn:x:1",
    refersToDate: new Date(0),
    payloadDigest: "sha1:VL2MMHO4YXUKFWV63YHTWSBM3GXKSQ2N",
    http: { status: 200 },
  },
  { type: "conversion", url, refersTo: "urn:x:1", body: "hello" },
  { type: "screenshot", url, contentType: "image/png", headers: { Width: 1 }, body: "png" },
  { type: "resource", url, id: "urn:x:3", segmentNumber: 1, body: "one" },
  {
    type: "continuation",
    url,
    segmentOriginId: "urn:x:3",
    segmentNumber: 2,
    segmentTotalLength: 6,
    body: "two",
  },
];
