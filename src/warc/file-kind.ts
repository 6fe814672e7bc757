// Recognizes the files that people mistake for archives, so that an error can say what a file really is.
import { looksLikeText, toByteString } from "../message/bytes.js";
import { firstLine } from "../message/fields.js";
import { quote } from "../message/problem.js";

interface FileKind {
  /** Matches the start of the file, as a byte string. */
  readonly signature: RegExp;
  /** Completes the sentence "It looks like …". */
  readonly description: string;
}

/** The first kind that matches is used. */
const FILE_KINDS: readonly FileKind[] = [
  { signature: /^PK[\x03\x05]/, description: "a ZIP file" },
  { signature: /^%PDF-/, description: "a PDF document" },
  { signature: /^(?:\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP)/s, description: "an image" },
  { signature: /^BZh\d/, description: "bzip2 data; decompress it first" },
  { signature: /^(?:7z\xbc\xaf|Rar!)/, description: "a 7z or RAR file; unpack it first" },
  { signature: /^.{257}ustar/s, description: "a tar file; unpack it first" },
  { signature: /^\x1f\x8b\x08/, description: "gzip data inside compressed data; decompress it once first" },
  {
    signature: /^(?:\xff\xfe|\xfe\xff|W\0A\0R\0C|\0W\0A\0R)/,
    description: "UTF-16 text; an archive does not survive saving in an editor",
  },
  { signature: /^version https:\/\/git-lfs/, description: "a Git LFS pointer; run git lfs pull" },
  { signature: /^(?: ?CDX |!meta |\S+\)\S* \d{14,17} )/, description: "a CDX index of an archive" },
  { signature: /^HTTP\/\d/, description: "an HTTP response" },
  {
    signature: /^(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|head|body)/i,
    description: "an HTML page, perhaps a server's error page",
  },
  {
    signature: /^(?:\xef\xbb\xbf)?\s*<[?!a-z]/i,
    description: "XML or HTML, perhaps a server's error message",
  },
  { signature: /^(?:\xef\xbb\xbf)?\s*(?:\{\s*"|\[\s*[{["])/, description: "JSON" },
];

const SAMPLE_SIZE = 512;

/** Describes the kind of file that starts with these bytes, if it is a well-known one. */
export function knownFileKind(bytes: Uint8Array): string | undefined {
  const sample = toByteString(bytes, SAMPLE_SIZE);
  return FILE_KINDS.find(({ signature }) => signature.test(sample))?.description;
}

/** Says that a file is not an archive, and what it looks like instead. */
export function describeNonArchive(bytes: Uint8Array): string {
  return `not a WARC or ARC file: it looks like ${knownFileKind(bytes) ?? describeUnknownFile(bytes)}`;
}

function describeUnknownFile(bytes: Uint8Array): string {
  const excerpt = quote(firstLine(toByteString(bytes, SAMPLE_SIZE)), 30);
  return `${looksLikeText(bytes) ? "text" : "binary data"} that starts ${excerpt}`;
}
