// Turns a URL into its SURT, the key under which pywb and the Wayback Machine index it.
//
// The result has to equal that of the Python `surt` package, oddities included, or their look-ups would miss. The one
// difference is that every control character is dropped, where Python drops only tabs and line ends. All of the work is
// done on byte strings.
import punycode from "punycode.js";
import { decodeByteString, encodeByteString, isAscii, percentEscape } from "../message/bytes.js";
import { withoutControls } from "../message/escape.js";

/** The groups are the scheme, the authority, the path and the query. */
const URL_PARTS = /^([a-z][a-z\d+.-]*):(?:\/\/([^/?#]*))?([^?#]*)(?:\?([^#]*))?/i;
/** All but the last scheme of a URL such as `http://https://example.com/`. */
const REPEATED_SCHEMES = /^(?:https?:\/\/)+(?=https?:\/\/)/;
const DEFAULT_PORTS = new Map([
  ["http", 80],
  ["https", 443],
]);

/** The forms that a session id takes in one part of a URL. */
interface SessionIdSyntax {
  /** Text that every match contains. Looking for it first is much quicker than running the patterns. */
  readonly marker: string;
  /** Each pattern has two groups: the text before the id, and the text after it. */
  readonly patterns: readonly RegExp[];
}

const PATH_SESSION_IDS: SessionIdSyntax = {
  marker: "(",
  patterns: [
    /^(.*\/)\((?:[a-z]\([\da-z]{24}\))+\)\/([^?]+\.aspx.*)$/,
    /^(.*\/)\([\da-z]{24}\)\/([^?]+\.aspx.*)$/,
  ],
};
const QUERY_SESSION_IDS: SessionIdSyntax = {
  marker: "id",
  patterns: [
    "jsessionid=[\\da-z]{32}",
    "phpsessid=[\\da-z]{32}",
    "sid=[\\da-z]{32}",
    "aspsessionid[a-z]{8}=[a-z]{24}",
    "cfid=[^&]+&cftoken=[^&]+",
  ].map((parameter) => new RegExp(`^(.*)${parameter}(?:&(.*))?$`)),
};
/** Longer text is not searched for ids. The patterns can take quadratic time, and no real session URL is so long. */
const MAX_SESSION_SEARCH_LENGTH = 16_384;
const MAX_IDNA_HOST_LENGTH = 1024;

/** A URL whose path only needs to be put in lower case, as most do. The groups are the origin and the path. */
const SIMPLE_URL =
  /^(https?:\/\/[a-z\d][a-z\d.-]{0,253}(?::\d{1,5})?)(\/(?:[\w~-][\w.~-]*\/){0,32}(?:[\w~-][\w.~-]*)?)$/;

/** The key of the latest simple URL's origin. It is cached because consecutive URLs usually share their origin. */
let cached = { origin: "", key: "" };

/**
 * Returns the key by which CDX indexes sort and look up a URL. For example, `http://www.Example.com/a/?b=2&a=1`
 * becomes `com,example)/a?a=1&b=2`.
 */
export function surt(url: string): string {
  const simple = SIMPLE_URL.exec(url);
  if (!simple) return surtOfAnyUrl(url);
  const origin = simple[1]!;
  // The key of a bare origin ends in a slash, which the path supplies here.
  if (origin !== cached.origin) cached = { origin, key: surtOfAnyUrl(origin).slice(0, -1) };
  return cached.key + withoutTrailingSlash(simple[2]!.toLowerCase());
}

function surtOfAnyUrl(url: string): string {
  // This is the URL of an ARC file's first record.
  if (url.startsWith("filedesc")) return url;
  const text = trim(encodeByteString(withoutControls(url)), " ");
  if (text === "") return "-";

  const parts = splitUrl(text);
  let host = canonicalHost(parts.host);
  const path = canonicalPath(parts.path, host !== "");
  const query = canonicalQuery(parts.query);
  if (parts.scheme !== "dns") host = host.replace(/^www\d*\./, "");

  const start = host === "" ? `${parts.scheme}:` : authorityKey(parts.scheme, host, parts.port);
  return query ? `${start}${path || "/"}?${query}` : start + path;
}

interface UrlParts {
  readonly scheme: string;
  readonly host: string;
  readonly port: string;
  readonly path: string;
  readonly query: string;
}

/** Splits any text into the parts of a URL. A part that is missing is the empty string. */
function splitUrl(text: string): UrlParts {
  const withScheme = URL_PARTS.test(text) ? text : `http://${text}`;
  const [, scheme = "", authority = "", path = "", query = ""] = URL_PARTS.exec(
    withScheme.replace(REPEATED_SCHEMES, ""),
  )!;
  const { host, port } = splitAuthority(authority);
  if (host === "" && path !== "" && scheme.startsWith("http")) {
    // With the wrong number of slashes, as in `http:/example.com/a`, the host is the path's first segment.
    const [, firstSegment = "", rest = ""] = /^\/*([^/]*)\/?(.*)$/s.exec(path)!;
    return { scheme, host: firstSegment, port, path: `/${rest}`, query };
  }
  return { scheme, host, port, path, query };
}

const BRACKETED_HOST_AND_PORT = /^[^[]*\[([^\]]*)[^:]*:?(.*)$/s;
const HOST_AND_PORT = /^([^:]*):?(.*)$/s;

function splitAuthority(authority: string): { host: string; port: string } {
  const address = authority.slice(authority.lastIndexOf("@") + 1);
  const [, host = "", rest = ""] = BRACKETED_HOST_AND_PORT.exec(address) ?? HOST_AND_PORT.exec(address)!;
  const port = trim(rest, ":");
  // Python throws for a port that is not a number. It is kept here, because a key is more useful than an error.
  return { host, port: /^\d+$/.test(port) ? port.replace(/^0+/, "") : escapeAndLowerCase(port) };
}

/** Returns the part of a key before the path, such as `com,example:8080)`. */
function authorityKey(scheme: string, host: string, port: string): string {
  const reversedHost = host.split(".").reverse().join(",");
  const isDefaultPort = port === "" || port === String(DEFAULT_PORTS.get(scheme.toLowerCase()));
  return isDefaultPort ? `${reversedHost})` : `${reversedHost}:${port})`;
}

function canonicalHost(rawHost: string): string {
  let host = unescapeFully(rawHost);
  if (!isAscii(host)) host = toPunycode(decodeByteString(host).replaceAll("\ufffd", "")) ?? host;
  host = trim(host.replaceAll("..", "."), ".");
  const ipAddress = /^[\d.]+$/.test(host) ? toDottedQuad(host) : undefined;
  return ipAddress ?? escapeAndLowerCase(host);
}

function canonicalPath(rawPath: string, hasHost: boolean): string {
  const unescaped = unescapeFully(rawPath);
  const path = escapeAndLowerCase(hasHost ? resolveDotSegments(unescaped) : unescaped);
  return withoutTrailingSlash(withoutSessionIds(path, PATH_SESSION_IDS));
}

function canonicalQuery(rawQuery: string): string {
  if (rawQuery === "") return "";
  const query = escapeAndLowerCase(unescapeFully(rawQuery));
  return sortQuery(withoutSessionIds(query, QUERY_SESSION_IDS));
}

/** Encodes a host by IDNA 2003, as Python does. `URL` follows a later standard, which keeps ß and ς. */
function toPunycode(host: string): string | undefined {
  if (host.length > MAX_IDNA_HOST_LENGTH) return undefined;
  const folded = host.normalize("NFKC").toLowerCase().replaceAll("ß", "ss").replaceAll("ς", "σ");
  const ascii = folded
    .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
    .split(/[.\u3002]/)
    .map((label) => (isAscii(label) ? label : `xn--${punycode.encode(label)}`))
    .join(".");
  const hasValidLabelLengths = /^(?:[^.]{1,63}(?:\.|$))+$/.test(ascii);
  return hasValidLabelLengths ? ascii : undefined;
}

/** Normalizes the forms of an IPv4 address that `inet_aton` accepts: fewer than four parts, and octal parts. */
function toDottedQuad(host: string): string | undefined {
  const parts = host.split(".");
  if (parts.length === 1) {
    // The low 32 bits of a decimal number depend only on its last 32 digits.
    const value = Number(BigInt(host.slice(-32)) & 0xffffffffn);
    return [24, 16, 8, 0].map((shift) => (value >>> shift) & 0xff).join(".");
  }
  const isInvalidOctal = host[0] === "0" && /[89]/.test(host);
  if (parts.length > 4 || parts.includes("") || isInvalidOctal) return undefined;
  if (parts.length === 4 && parts.every(isDecimalByte)) return host;
  return URL.canParse(`http://${host}`) ? new URL(`http://${host}`).host : undefined;
}

/** Whether digits are a number from 0 to 255, without leading zeros. */
function isDecimalByte(digits: string): boolean {
  return digits === String(Number(digits) & 0xff);
}

/** Undoes percent-encoding until none is left, so that `%2541` becomes `A`. It takes a single pass. */
function unescapeFully(text: string): string {
  if (!text.includes("%")) return text;
  const output: string[] = [];
  for (const character of text) {
    output.push(character);
    // A decoded character can complete an escape that started before it.
    while (output.at(-3) === "%") {
      const hex = output.at(-2)! + output.at(-1)!;
      if (!/^[\da-f]{2}$/i.test(hex)) break;
      output.splice(-3, 3, String.fromCharCode(parseInt(hex, 16)));
    }
  }
  return output.join("");
}

/** Percent-encodes `#`, `%` and all that is not visible ASCII, and puts the result in lower case. */
function escapeAndLowerCase(text: string): string {
  return text.replace(/[^!"$&-~]/g, percentEscape).toLowerCase();
}

/** Resolves `.` and `..`, and removes doubled slashes. As in Python, a `..` at the root is kept. */
function resolveDotSegments(path: string): string {
  if (path[0] === "/" && !/\/[./]/.test(path)) return path;
  const segments: string[] = [];
  for (const segment of path.split("/").slice(1)) {
    if (segment === ".." && segments.length > 0) segments.pop();
    else if (segment !== ".") segments.push(segment);
  }
  const lastIndex = segments.length - 1;
  return `/${segments.filter((segment, i) => segment !== "" || i === lastIndex).join("/")}`;
}

function withoutTrailingSlash(path: string): string {
  return path.length > 1 && path.endsWith("/") ? path.slice(0, -1) : path;
}

function withoutSessionIds(text: string, { marker, patterns }: SessionIdSyntax): string {
  if (text.length > MAX_SESSION_SEARCH_LENGTH || !text.includes(marker)) return text;
  let result = text;
  for (const pattern of patterns) result = result.replace(pattern, "$1$2");
  return result;
}

/** Sorts parameters by name and then by value. Swapping `=` for NUL meanwhile puts `a=2` before `a-b=1`. */
function sortQuery(query: string): string {
  if (!query.includes("&")) return query;
  const sorted = query
    .split("&")
    .map((parameter) => parameter.replace("=", "\0"))
    .sort();
  return sorted.join("&").replaceAll("\0", "=");
}

/** Removes any of `characters` from both ends of a text. */
function trim(text: string, characters: string): string {
  let start = 0;
  let end = text.length;
  while (start < end && characters.includes(text[start]!)) start++;
  while (end > start && characters.includes(text[end - 1]!)) end--;
  return text.slice(start, end);
}
