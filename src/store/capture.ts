import { escapeField } from "../message/escape.js";
import { surt } from "../url/surt.js";
import type { Digest } from "../warc/digest.js";

/** One row of a collection's index: a response, resource or revisit, and where it is stored. */
export interface Capture {
  /** The URL's SURT, with the method and body of a request other than GET. */
  readonly key: string;
  /** 14 digits, in UTC. */
  readonly timestamp: string;
  readonly url: string;
  /** The payload's media type without parameters, or `warc/revisit`. */
  readonly mime: string | undefined;
  readonly status: number | undefined;
  /** Of the payload: bare base32 for SHA-1, and otherwise `ALGORITHM:HEX`. */
  readonly digest: string | undefined;
  /** The file's name in the collection. An archive in a WACZ is `NAME#ENTRY`. */
  readonly file: string;
  readonly offset: number;
  readonly length: number;
  /** Tells apart request bodies that give one key. Absent for GET. */
  readonly requestHash?: string | undefined;
}

/** A place in the index's order, which is by key and then by time. */
export type Bound = readonly [key: string, timestamp: string];

/** The captures from one bound to another, both included. */
export interface Span {
  readonly from: Bound;
  readonly to: Bound;
}

export type MatchType = "exact" | "prefix" | "host" | "domain";

export const REVISIT = "warc/revisit";
const EARLIEST = "00000000000000";
const LATEST = "99999999999999";
/** Sorts after every character of a key. */
const PAST = "\x7f";

/** Every capture. Keys that start with `!` are the index's own. */
export const EVERYTHING: Span = { from: ['"', EARLIEST], to: [PAST, LATEST] };

export function keyOf(url: string): string {
  return escapeField(surt(url));
}

/** A key's host and port, such as `org,example`. It is empty if there is none. */
export function hostOfKey(key: string): string {
  return key.slice(0, Math.max(0, key.indexOf(")")));
}

/** Such a host as people write it, which is without `www`. */
export function hostName(host: string): string {
  if (/:.*:/.test(host)) return `[${host}]`;
  const [, name = "", port = ""] = /^(.*?)(:\d+)?$/s.exec(host)!;
  return name.split(",").reverse().join(".") + port;
}

export function keySpan(key: string, from: string = EARLIEST, to: string = LATEST): Span {
  return { from: [key, from], to: [key, to] };
}

export function prefixSpan(prefix: string): Span {
  return { from: [prefix, EARLIEST], to: [prefix + PAST, LATEST] };
}

/** What the keys of a segmented record's later segments start with. */
export function segmentsKey(originId: string): string {
  return `!segment:${encodeURIComponent(originId)}:`;
}

/** The span for a URL as people and CDX clients write it. `host/path*` is a prefix, and `*.host` a domain. */
export function urlSpan(pattern: string, matchType?: MatchType): Span {
  if (pattern === "*") return EVERYTHING;
  const isDomain = /^(?:https?:\/\/)?\*\./i.test(pattern);
  const isPrefix = !isDomain && pattern.endsWith("*") && matchType !== "exact";
  const bare = isDomain ? pattern.replace("*.", "") : isPrefix ? pattern.slice(0, -1) : pattern;
  const url = withScheme(bare);
  const key = keyOf(url);
  const host = key.slice(0, key.indexOf(")") >>> 0);
  switch (matchType ?? (isDomain ? "domain" : isPrefix ? "prefix" : "exact")) {
    case "exact":
      return keySpan(key);
    case "host":
      return prefixSpan(`${host})`);
    case "domain":
      // After a host's name come ")" for itself and "," for its subdomains, and "-" is the next character after those.
      return { from: [`${host})`, EARLIEST], to: [`${host},${PAST}`, LATEST] };
    case "prefix":
      // A key loses a final slash or question mark, which here narrows the match.
      return prefixSpan(/[/?]$/.test(url) && !key.endsWith(url.at(-1)!) ? key + url.at(-1)! : key);
  }
}

/** `example.org:8080/a` has no scheme, but `urn:screenshot:x` has. A server on the way may have merged two slashes. */
export function withScheme(url: string): string {
  if (!/^[a-z][a-z\d+.-]*:(?!\d+(?:[/?#]|$))/i.test(url)) return `http://${url.replace(/^\/+/, "")}`;
  return url.replace(/^(https?):\/(?!\/)/i, "$1://");
}

export function digestText(digest: Digest | undefined): string | undefined {
  if (digest?.algorithm === "sha1") return digest.base32 ?? escapeField(digest.value);
  return digest && escapeField(`${digest.algorithm}:${digest.hex ?? digest.value}`);
}
