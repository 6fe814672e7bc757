// Chooses the file name for a URL's payload. The name has to be safe on any file system, whatever the URL contains.
import { nodePlatform } from "../codecs/node/platform.js";
import { isHtmlType } from "../content/payload-type.js";
import { decodeByteString, encodeByteString, isUtf8, percentUnescape } from "../message/bytes.js";

// These limits are well under those of every file system, which leaves room for a suffix such as `~2`.
const MAX_NAME_BYTES = 120;
const MAX_PATH_BYTES = 600;
const MAX_DEPTH = 24;
/** Once a path is longer than this, all remaining folders become one, so that the file's name still fits. */
const MAX_FOLDER_PATH_BYTES = MAX_PATH_BYTES - 3 * MAX_NAME_BYTES;
/** A name that is cut keeps this many bytes, which leaves room for a hash and an extension. */
const CUT_NAME_BYTES = MAX_NAME_BYTES - 24;
const HASH_BYTES = 6;

/**
 * The characters to percent-encode: those that some system forbids, those that hide a file or make it look like a flag,
 * those that change how text is displayed, and `%` itself.
 */
const UNSAFE_CHARACTERS = /[\p{C}\p{Zl}\p{Zp}<>:"/\\|?*%]|^[. -]|[. ]$/gu;
/** The names that Windows reserves for devices, with any extension. */
const DEVICE_NAME = /^(?:con|prn|aux|nul|com\d|lpt\d|conin\$|conout\$)(?:[. ]|$)/i;
const EXTENSION = /(?<=.)\.[a-z\d]{1,8}$/i;
/** Splits any text like a URL, leaving out the user name and the fragment. It also takes what `URL` would refuse. */
const URL_PARTS =
  /^(?:(?<scheme>[a-z][\w+.-]*):)?(?:\/\/(?:[^/?#]*@)?(?<authority>[^/?#]*))?(?<path>[^?#]*)(?:\?(?<query>[^#]*))?/is;

/** The extension for a URL that has none, by media type. */
const EXTENSIONS_BY_TYPE = new Map([
  ["text/css", ".css"],
  ["text/plain", ".txt"],
  ["text/javascript", ".js"],
  ["application/javascript", ".js"],
  ["application/json", ".json"],
  ["application/pdf", ".pdf"],
  ["image/jpeg", ".jpg"],
  ["image/png", ".png"],
  ["image/gif", ".gif"],
  ["image/webp", ".webp"],
  ["image/svg+xml", ".svg"],
]);

/** Returns the preferred path for a URL's payload, as its folders and then its name. No part can lead out of its folder. */
export function pathFor(url: string, mediaType: string | undefined): string[] {
  const { scheme, authority = "", path = "", query } = URL_PARTS.exec(url)!.groups!;
  const hostFolder = authority.toLowerCase().replace(/:(\d*)$/, "_$1") || scheme || "other";
  const pathSegments = path.split("/").map(percentDecode);
  const lastSegment = pathSegments.pop() || "index";
  const folders = [hostFolder, ...pathSegments.filter((segment) => segment !== "")];

  const extension = EXTENSION.exec(lastSegment)?.[0] ?? extensionFor(mediaType);
  const stem = lastSegment.replace(EXTENSION, "") + (query ? `@${percentDecode(query)}` : "");
  return [...safeFolderNames(folders), safeName(stem, extension)];
}

/** Numbers a name that is taken. The second `page.html` is `page~2.html`, and the first keeps its name. */
export function numberedName(name: string, number: number): string {
  if (number === 1) return name;
  const extension = EXTENSION.exec(name)?.[0] ?? "";
  return `${name.replace(EXTENSION, "")}~${number}${extension}`;
}

function extensionFor(mediaType = ""): string {
  return isHtmlType(mediaType) ? ".html" : (EXTENSIONS_BY_TYPE.get(mediaType) ?? "");
}

/** Decodes percent-escapes, unless the result would not be UTF-8. */
function percentDecode(text: string): string {
  const bytes = percentUnescape(encodeByteString(text));
  return isUtf8(bytes) ? decodeByteString(bytes) : text;
}

function percentEncode(character: string): string {
  return Buffer.from(character).toString("hex").toUpperCase().replace(/../g, "%$&");
}

function safeFolderNames(folders: readonly string[]): string[] {
  const names: string[] = [];
  for (const [index, folder] of folders.entries()) {
    const isFull = names.length === MAX_DEPTH || Buffer.byteLength(names.join("/")) > MAX_FOLDER_PATH_BYTES;
    if (isFull) return [...names, safeName(folders.slice(index).join("/"))];
    names.push(safeName(folder));
  }
  return names;
}

/** Makes a name safe on any file system. A name that is too long is cut, and gets a hash of the whole stem. */
function safeName(stem: string, extension = ""): string {
  const encoded = (stem + extension).replace(UNSAFE_CHARACTERS, percentEncode);
  const name = DEVICE_NAME.test(encoded) ? `_${encoded}` : encoded;
  if (Buffer.byteLength(name) <= MAX_NAME_BYTES) return name;
  // A cut in the middle of a character decodes as U+FFFD.
  const start = Buffer.from(name).toString("utf8", 0, CUT_NAME_BYTES).replaceAll("\ufffd", "");
  const hash = Buffer.from(nodePlatform.hash("sha256", Buffer.from(stem))!).toString("hex", 0, HASH_BYTES);
  return `${start}-${hash}${extension}`;
}
