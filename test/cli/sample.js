// A small gzip WARC for the tests of the commands that read.
import {
  chunked,
  gzip,
  httpBlock,
  join,
  offsetsOf,
  page,
  record,
  request,
  response,
} from "../support/archives.js";

const encodedHello = httpBlock(chunked(gzip("hello")), [
  "Content-Encoding: gzip",
  "Transfer-Encoding: chunked",
]);

const records = {
  warcinfo: record({ type: "warcinfo" }),
  response: response(encodedHello, { fields: { "WARC-Record-ID": "<urn:x:1>" } }),
  request: request("GET / HTTP/1.1\r\n\r\n", { fields: { "WARC-Concurrent-To": "<urn:x:1>" } }),
  resource: page("a"),
};
const members = Object.values(records).map((bytes) => gzip(bytes));
const offsets = offsetsOf(members);

/** The whole file. */
export const ARCHIVE = join(members);

/** Each record's uncompressed `bytes`, and its `offset` and `length` in the file, by its type. */
export const RECORDS = Object.fromEntries(
  Object.entries(records).map(([type, bytes], index) => [
    type,
    { bytes, offset: offsets[index], length: members[index].length },
  ]),
);
