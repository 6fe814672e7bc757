import { nodePlatform } from "../codecs/node/platform.js";
import { decodeByteString, encodeByteString, isUtf8, percentUnescape } from "../message/bytes.js";

/** Well under every file system's limits, with room for a suffix. */
const MAX_NAME = 120;
const MAX_PATH = 600;
const MAX_DEPTH = 24;

/** What some system forbids or hides, what changes how text is shown, and `%` since it marks those. */
const UNSAFE = /[\p{C}\p{Zl}\p{Zp}<>:"/\\|?*%]|^[. -]|[. ]$/gu;
const DEVICE = /^(?=(?:con|prn|aux|nul|com\d|lpt\d|conin\$|conout\$)(?:[. ]|$))/i;

const EXTENSIONS = new Map([
  ["text/html", ".html"],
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

function unescaped(text: string): string {
  const bytes = percentUnescape(encodeByteString(text));
  return isUtf8(bytes) ? decodeByteString(bytes) : text;
}

/** A name that is safe on any file system. One that is too long is cut, and ends in a hash of the whole. */
function safeName(text: string, extension = ""): string {
  const escape = (character: string): string =>
    Buffer.from(character).toString("hex").toUpperCase().replace(/../g, "%$&");
  const name = (text + extension).replace(UNSAFE, escape).replace(DEVICE, "_");
  if (Buffer.byteLength(name) <= MAX_NAME) return name;
  const start = Buffer.from(name)
    .toString("utf8", 0, MAX_NAME - 24)
    .replaceAll("\ufffd", "");
  return `${start}-${Buffer.from(nodePlatform.hash("sha256", Buffer.from(text))!).toString("hex", 0, 6)}${extension}`;
}

/** Where a URL's payload would ideally go: the folders and then the file's name. No part can lead out of its folder. */
export function pathFor(url: string, mediaType: string | undefined): string[] {
  const [, scheme = "", authority = "", path = "", query] =
    /^([a-z][\w+.-]*:)?(?:\/\/(?:[^/?#]*@)?([^/?#]*))?([^?#]*)(?:\?([^#]*))?/is.exec(url)!;
  const segments = path.split("/");
  const last = unescaped(segments.pop()!) || "index";
  const folders = [
    authority.toLowerCase().replace(/:(\d*)$/, "_$1") || scheme.slice(0, -1) || "other",
    ...segments.filter(Boolean).map(unescaped),
  ];

  const own = /(?<=.)\.[a-z\d]{1,8}$/i.exec(last)?.[0];
  const extension = own ?? EXTENSIONS.get(mediaType ?? "") ?? "";
  const stem = last.slice(0, last.length - (own?.length ?? 0)) + (query ? `@${unescaped(query)}` : "");

  const names: string[] = [];
  for (const [i, folder] of folders.entries()) {
    const crowded =
      names.length === MAX_DEPTH || Buffer.byteLength(names.join("/")) > MAX_PATH - 3 * MAX_NAME;
    names.push(safeName(crowded ? folders.slice(i).join("/") : folder));
    if (crowded) break;
  }
  return [...names, safeName(stem, extension)];
}

/** `page.html` as the second of its name is `page~2.html`. */
export function numbered(name: string, n: number): string {
  return n === 1 ? name : name.replace(/(?<=.)(?:\.[a-z\d]{1,8})?$/i, (extension) => `~${n}${extension}`);
}
