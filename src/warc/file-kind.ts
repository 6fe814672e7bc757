import { looksLikeText, toByteString } from "../message/bytes.js";
import { firstLine } from "../message/fields.js";
import { quote } from "../message/problem.js";

const KINDS: readonly (readonly [RegExp, string])[] = [
  [/^PK[\x03\x05]/, "a ZIP file"],
  [/^%PDF-/, "a PDF document"],
  [/^(?:\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP)/s, "an image"],
  [/^BZh\d/, "bzip2 data; decompress it first"],
  [/^(?:7z\xbc\xaf|Rar!)/, "a 7z or RAR file; unpack it first"],
  [/^.{257}ustar/s, "a tar file; unpack it first"],
  [/^\x1f\x8b\x08/, "gzip data inside compressed data; decompress it once first"],
  [
    /^(?:\xff\xfe|\xfe\xff|W\0A\0R\0C|\0W\0A\0R)/,
    "UTF-16 text; an archive does not survive saving in an editor",
  ],
  [/^version https:\/\/git-lfs/, "a Git LFS pointer; run git lfs pull"],
  [/^(?: ?CDX |!meta |\S+\)\S* \d{14,17} )/, "a CDX index of an archive"],
  [/^HTTP\/\d/, "an HTTP response"],
  [/^(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|head|body)/i, "an HTML page, perhaps a server's error page"],
  [/^(?:\xef\xbb\xbf)?\s*<[?!a-z]/i, "XML or HTML, perhaps a server's error message"],
  [/^(?:\xef\xbb\xbf)?\s*(?:\{\s*"|\[\s*[{["])/, "JSON"],
];

/** The well-known kind of file that starts with these bytes. */
export function knownFileKind(bytes: Uint8Array): string | undefined {
  const text = toByteString(bytes, 512);
  return KINDS.find(([signature]) => signature.test(text))?.[1];
}

/** Says that a file is no archive, and what it looks like instead. */
export function describeNonArchive(bytes: Uint8Array): string {
  const start = quote(firstLine(toByteString(bytes, 200)), 30);
  const kind =
    knownFileKind(bytes) ?? `${looksLikeText(bytes) ? "text" : "binary data"} that starts ${start}`;
  return `not a WARC or ARC file: it looks like ${kind}`;
}
