// Turns the properties of a `NewRecord` into WARC header fields.
import { escapeField } from "../message/escape.js";
import { quote } from "../message/problem.js";
import { parseWarcDate } from "../warc/date.js";
import { HTTP_RECORD_TYPES } from "./block-prefix.js";
import { checkSingleLine, type FieldPair, hasField, invalidField, newId, toFields } from "./fields.js";
import type { NewRecord } from "./new-record.js";

/** The first line of a record. */
export type VersionLine = "WARC/1.1" | "WARC/1.0";

/** A date in UTC at any of the precisions that WARC 1.1 allows, from a year to nanoseconds. */
const UTC_DATE = /^\d{4}(?:-\d\d(?:-\d\d(?:T[\d:.]{5,18}Z)?)?)?$/;

/** A new record's WARC fields, except for its length and the digests that are computed from its block. */
export function warcFields(record: NewRecord, version: VersionLine): FieldPair[] {
  const extraFields = toFields(record.headers);
  if (hasField(extraFields, "Content-Length") || hasField(extraFields, "WARC-Block-Digest"))
    throw invalidField("the length and the block digest are computed, and cannot be given");

  const fields: FieldPair[] = [];
  /** Adds a field if it has a value. The default is not used if `record.headers` has the field. */
  function add<T>(
    name: string,
    value: T | undefined,
    format: (value: T, name: string) => string,
    makeDefault?: () => T | undefined,
  ): void {
    const chosen = value ?? (makeDefault && !hasField(extraFields, name) ? makeDefault() : undefined);
    if (chosen !== undefined) fields.push([name, format(chosen, name)]);
  }
  const asDate = (value: Date | string, name: string): string => formatDate(value, name, version);
  const asProfile = (value: string, name: string): string => formatProfile(value, name, version);
  const isRevisit = record.type === "revisit";

  add("WARC-Type", record.type, String);
  add("WARC-Record-ID", record.id, formatId, newId);
  add("WARC-Date", record.date, asDate, () => new Date());
  add("WARC-Target-URI", record.url, formatUri);
  add("WARC-Filename", record.filename, String);
  add("WARC-Warcinfo-ID", record.warcinfoId, formatId);
  for (const id of [record.concurrentTo ?? []].flat()) add("WARC-Concurrent-To", id, formatId);
  add("WARC-IP-Address", record.ipAddress, formatAddress);
  add("WARC-Profile", record.profile, asProfile, () => (isRevisit ? "identical-payload-digest" : undefined));
  add("WARC-Refers-To", record.refersTo, formatId);
  // pywb and wabac.js cannot replay a revisit that lacks this field.
  add("WARC-Refers-To-Target-URI", record.refersToUrl, formatUri, () => (isRevisit ? record.url : undefined));
  add("WARC-Refers-To-Date", record.refersToDate, asDate);
  add("WARC-Truncated", record.truncated, String);
  add("WARC-Segment-Number", record.segmentNumber, String);
  add("WARC-Segment-Origin-ID", record.segmentOriginId, formatId);
  add("WARC-Segment-Total-Length", record.segmentTotalLength, String);
  add("WARC-Identified-Payload-Type", record.identifiedPayloadType, String);
  add("WARC-Payload-Digest", record.payloadDigest, String);
  add("Content-Type", record.contentType, String, () => defaultContentType(record));
  return fields.concat(extraFields);
}

/** The number in a version line, such as "1.1". */
export function versionNumber(version: VersionLine): string {
  return version.slice("WARC/".length);
}

function withoutAngleBrackets(uri: string): string {
  return uri.replace(/^<(.*)>$/s, "$1");
}

function formatId(id: string): string {
  return `<${withoutAngleBrackets(id)}>`;
}

function formatUri(uri: string | URL, name: string): string {
  return escapeField(checkSingleLine(name, withoutAngleBrackets(uri.toString())));
}

/** Expands the short name of a standard profile to its URI. */
function formatProfile(profile: string, name: string, version: VersionLine): string {
  if (profile.includes(":")) return formatUri(profile, name);
  return `http://netpreserve.org/warc/${versionNumber(version)}/revisit/${profile}`;
}

/** WARC 1.0 has only whole seconds. In WARC 1.1, a date that is given as text keeps its precision. */
function formatDate(value: Date | string, name: string, version: VersionLine): string {
  const date = typeof value === "string" ? parseWarcDate(value) : value;
  if (!(date instanceof Date) || Number.isNaN(date.getTime()))
    throw invalidField(`${name} must be a date, not ${quote(String(value))}`);
  if (version === "WARC/1.0") return date.toISOString().replace(/\.\d+Z$/, "Z");
  if (typeof value === "string" && UTC_DATE.test(value)) return value;
  return date.toISOString().replace(".000", "");
}

/** Writes an IPv6 address in the canonical form of RFC 5952. Any other value is left as it is. */
function formatAddress(address: string): string {
  const url = `http://[${address.replace(/^\[(.*)\]$/, "$1")}]`;
  if (!address.includes(":") || !/^[\da-f:.[\]]+$/i.test(address) || !URL.canParse(url)) return address;
  // The URL parser produces that form, except that it writes a mapped IPv4 address in hexadecimal.
  const canonical = new URL(url).host.slice(1, -1);
  const mapped = /^::ffff:(\w+):(\w+)$/.exec(canonical);
  return mapped ? `::ffff:${toOctets(mapped[1]!)}.${toOctets(mapped[2]!)}` : canonical;
}

/** Converts a 16-bit hexadecimal group to two decimal octets, such as "c000" to "192.0". */
function toOctets(group: string): string {
  const value = parseInt(group, 16);
  return `${value >> 8}.${value & 0xff}`;
}

function defaultContentType({ type, http, fields, body, url }: NewRecord): string | undefined {
  if (fields) return "application/warc-fields";
  if (!http && (body === undefined || type === "continuation")) return undefined;
  if (HTTP_RECORD_TYPES.includes(type) && (http || /^<?https?:/i.test(String(url)))) {
    return `application/http; msgtype=${type === "request" ? "request" : "response"}`;
  }
  if (type === "warcinfo") return "application/warc-fields";
  return typeof body === "string" ? "text/plain; charset=utf-8" : "application/octet-stream";
}
