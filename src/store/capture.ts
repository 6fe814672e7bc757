// A row of a collection's index, its key, and ranges of keys.
import { comparableDigest } from "../cdx/revisit-rules.js";
import { escapeField } from "../message/escape.js";
import { surt } from "../url/surt.js";
import type { Digest } from "../warc/digest.js";

/** One row of a collection's index: a response, resource or revisit, and where it is stored. */
export interface Capture {
  /** The URL's SURT, with the method and body of a request other than GET. */
  readonly key: string;
  /** The time of capture as 14 digits, in UTC. */
  readonly timestamp: string;
  /** The URL that was captured. */
  readonly url: string;
  /** The payload's media type without parameters, or `warc/revisit`. */
  readonly mime: string | undefined;
  /** The HTTP status, if the record has one. */
  readonly status: number | undefined;
  /** The payload's digest: bare base32 for SHA-1, and otherwise `ALGORITHM:HEX`. */
  readonly digest: string | undefined;
  /** The file's name in the collection. An archive in a WACZ is `NAME#ENTRY`. */
  readonly file: string;
  /** Where the record starts in its file, in bytes. */
  readonly offset: number;
  /** How many bytes of the file the record takes. */
  readonly length: number;
  /** A hash of the request's body, which tells apart bodies that give the same key. It is absent for GET. */
  readonly requestHash?: string | undefined;
}

/** A position in the index's order, which is by key and then by time. */
type SpanBound = readonly [key: string, timestamp: string];

/** The captures from one position in the index to another, both included. */
export interface Span {
  readonly from: SpanBound;
  readonly to: SpanBound;
}

/** Which captures a URL selects: its own, those that start with it, those of its host, or also those of subdomains. */
export type MatchType = "exact" | "prefix" | "host" | "domain";

/** The `mime` of a revisit. */
export const REVISIT = "warc/revisit";
export const EARLIEST = "00000000000000";
const LATEST = "99999999999999";
/** Sorts after every character that a key can have. */
const AFTER_ALL = "\x7f";

/** Every capture. It starts at the character after `!`, and so leaves out the internal keys. */
export const EVERYTHING: Span = { from: ['"', EARLIEST], to: [AFTER_ALL, LATEST] };

/** Whether a row is one of the index's own, such as a later segment or a look-up row, and not a capture. */
export function isInternalKey(key: string): boolean {
  return key[0] === "!";
}

/** The index key of a URL that was requested with GET. */
export function keyOf(url: string): string {
  return escapeField(surt(url));
}

/** A key's host and port, such as `org,example`. It is empty if the key has none. */
export function hostOfKey(key: string): string {
  return key.slice(0, Math.max(0, key.indexOf(")")));
}

/** Turns a key's host into the form that people write, such as `example.org`. Keys do not keep a leading `www`. */
export function hostName(host: string): string {
  const isIpv6 = /:.*:/.test(host);
  if (isIpv6) return `[${host}]`;
  const [, labels = "", port = ""] = /^(.*?)(:\d+)?$/s.exec(host)!;
  return labels.split(",").reverse().join(".") + port;
}

/** The captures of one key, optionally within a period. */
export function keySpan(key: string, from: string = EARLIEST, to: string = LATEST): Span {
  return { from: [key, from], to: [key, to] };
}

/** The captures whose keys start with a prefix. */
export function prefixSpan(prefix: string): Span {
  return { from: [prefix, EARLIEST], to: [prefix + AFTER_ALL, LATEST] };
}

/** The captures of a key's host and of its subdomains. */
export function domainSpan(host: string): Span {
  // In a key, ")" follows the host itself and "," starts a subdomain. No character of a host name sorts between them.
  return { from: [`${host})`, EARLIEST], to: [`${host},${AFTER_ALL}`, LATEST] };
}

/** What the keys of a segmented record's later segments start with. */
export function segmentsKey(originId: string): string {
  return `!segment:${encodeURIComponent(originId)}:`;
}

/** Removes the wildcard from a pattern, and returns the kind of match that it stood for. */
function parsePattern(
  pattern: string,
  matchType: MatchType | undefined,
): { url: string; implied: MatchType } {
  if (/^(?:https?:\/\/)?\*\./i.test(pattern)) return { url: pattern.replace("*.", ""), implied: "domain" };
  if (pattern.endsWith("*") && matchType !== "exact") return { url: pattern.slice(0, -1), implied: "prefix" };
  return { url: pattern, implied: "exact" };
}

/** The span for a URL as people and CDX clients write it. `host/path*` is a prefix, and `*.host` is a domain. */
export function urlSpan(pattern: string, matchType?: MatchType): Span {
  if (pattern === "*") return EVERYTHING;
  const parsed = parsePattern(pattern, matchType);
  const url = withScheme(parsed.url);
  const key = keyOf(url);
  const host = key.split(")", 1)[0]!;
  switch (matchType ?? parsed.implied) {
    case "exact":
      return keySpan(key);
    case "host":
      return prefixSpan(`${host})`);
    case "domain":
      return domainSpan(host);
    case "prefix": {
      // A key drops a final slash or question mark. In a prefix that character narrows the match, so it is put back.
      const last = url.at(-1)!;
      const wasDropped = (last === "/" || last === "?") && !key.endsWith(last);
      return prefixSpan(wasDropped ? key + last : key);
    }
  }
}

/** Adds `http://` to a URL without a scheme. `example.org:8080/a` has no scheme, but `urn:screenshot:x` has one. */
export function withScheme(url: string): string {
  const hasScheme = /^[a-z][a-z\d+.-]*:(?!\d+(?:[/?#]|$))/i.test(url);
  if (!hasScheme) return `http://${url.replace(/^\/+/, "")}`;
  // A reverse proxy may have merged the two slashes after the scheme.
  return url.replace(/^(https?):\/(?!\/)/i, "$1://");
}

/** A digest in the form that a capture's `digest` has. */
export function digestText(digest: Digest | undefined): string | undefined {
  const text = comparableDigest(digest);
  return text && escapeField(text);
}

/** The end of a record's `file` that names an archive in a WACZ, with its `#`. It is empty for any other file. */
export function waczEntryOf(recordFile: string): string {
  return /#archive\/.*$/s.exec(recordFile)?.[0] ?? "";
}

/** Splits a capture's `file` into the name in the ledger and, for a WACZ, the path of the archive in it. */
export function splitArchiveName(file: string): { name: string; entry: string | undefined } {
  const mark = file.indexOf("#");
  if (mark < 0) return { name: file, entry: undefined };
  return { name: file.slice(0, mark), entry: file.slice(mark + 1) };
}
