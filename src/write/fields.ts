import { escapeField } from "../message/escape.js";
import { type Flaw, quote } from "../message/problem.js";
import { parseWarcDate } from "../warc/date.js";
import { CONTROL, TOKEN } from "../warc/field-rules.js";
import type { FieldsInit, NewRecord, RequestInit, ResponseInit } from "./new-record.js";

export type Version = "WARC/1.1" | "WARC/1.0";
export type Field = readonly [name: string, value: string];

/** A record that may not be written. The writer adds the file and the offset. */
export class InvalidRecord extends Error {
  readonly flaw: Flaw;

  constructor(flaw: Flaw) {
    super(flaw.detail);
    this.flaw = flaw;
  }
}

export function invalid(detail: string): InvalidRecord {
  return new InvalidRecord({ code: "invalid-field", detail });
}

export function toFields(init: FieldsInit | undefined): Field[] {
  if (!init) return [];
  const pairs = Symbol.iterator in init ? [...init] : Object.entries(init);
  return pairs.flatMap(([name, values]) =>
    [values ?? []].flat().map((value): Field => [name, String(value)]),
  );
}

function checkText(what: string, text: string): string {
  if (CONTROL.test(text)) throw invalid(`${what} has a line break or control character: ${quote(text)}`);
  return text;
}

/** `Name: value` lines. Nothing that could start another line gets through. */
export function fieldLines(fields: readonly Field[]): string {
  let text = "";
  for (const [name, value] of fields) {
    if (!TOKEN.test(name)) throw invalid(`${quote(name)} is not a field name`);
    text += `${name}: ${checkText(name, value)}\r\n`;
  }
  return text;
}

export function newId(): string {
  return `urn:uuid:${crypto.randomUUID()}`;
}

export function bareId(id: string): string {
  return id.replace(/^<(.*)>$/s, "$1");
}

function uri(name: string, value: string | URL): string {
  return escapeField(checkText(name, bareId(value.toString())));
}

/** WARC 1.0 has whole seconds only, and 1.1 keeps a precision that was given as text. */
function date(name: string, value: Date | string, version: Version): string {
  const parsed = typeof value === "string" ? parseWarcDate(value) : value;
  if (!(parsed instanceof Date) || Number.isNaN(parsed.getTime()))
    throw invalid(`${name} must be a date, not ${quote(String(value))}`);
  if (version === "WARC/1.0") return `${parsed.toISOString().slice(0, -5)}Z`;
  const isUtc = typeof value === "string" && /^\d{4}(?:-\d\d(?:-\d\d(?:T[\d:.]{5,18}Z)?)?)?$/.test(value);
  return isUtc ? value : parsed.toISOString().replace(".000", "");
}

/** The one spelling that RFC 5952 gives an IPv6 address. */
function address(value: string): string {
  const host = `http://[${value.replace(/^\[(.*)\]$/, "$1")}]`;
  if (!value.includes(":") || !/^[\da-f:.[\]]+$/i.test(value) || !URL.canParse(host)) return value;
  const dotted = (group: string): string => `${parseInt(group, 16) >> 8}.${parseInt(group, 16) & 255}`;
  return new URL(host).host
    .slice(1, -1)
    .replace(/^::ffff:(\w+):(\w+)$/, (_, a: string, b: string) => `::ffff:${dotted(a)}.${dotted(b)}`);
}

/** A new record's WARC fields, but for its length and the digests that are computed. */
export function warcFields(record: NewRecord, version: Version): Field[] {
  const extra = toFields(record.headers);
  const given = (name: string): boolean =>
    extra.some(([other]) => other.toLowerCase() === name.toLowerCase());
  const fields: Field[] = [];
  const add = <T>(
    name: string,
    value: T | undefined,
    format: (name: string, value: T) => string,
    fallback?: () => T | undefined,
  ): void => {
    const chosen = value ?? (fallback && !given(name) ? fallback() : undefined);
    if (chosen !== undefined) fields.push([name, format(name, chosen)]);
  };
  const text = (_: string, value: { toString(): string }): string => value.toString();
  const id = (_: string, value: string): string => `<${bareId(value)}>`;
  const when = (name: string, value: Date | string): string => date(name, value, version);
  const profile = (name: string, value: string): string =>
    value.includes(":")
      ? uri(name, value)
      : `http://netpreserve.org/warc/${version.slice(5)}/revisit/${value}`;
  const isRevisit = record.type === "revisit";
  if (given("Content-Length") || given("WARC-Block-Digest"))
    throw invalid("the length and the block digest are computed, and cannot be given");

  add("WARC-Type", record.type, text);
  add("WARC-Record-ID", record.id, id, newId);
  add("WARC-Date", record.date, when, () => new Date());
  add("WARC-Target-URI", record.url, uri);
  add("WARC-Filename", record.filename, text);
  add("WARC-Warcinfo-ID", record.warcinfoId, id);
  for (const other of [record.concurrentTo ?? []].flat()) add("WARC-Concurrent-To", other, id);
  add("WARC-IP-Address", record.ipAddress, (_, value) => address(value));
  add("WARC-Profile", record.profile, profile, () => (isRevisit ? "identical-payload-digest" : undefined));
  add("WARC-Refers-To", record.refersTo, id);
  // pywb and wabac.js cannot replay a revisit that lacks this.
  add("WARC-Refers-To-Target-URI", record.refersToUrl, uri, () => (isRevisit ? record.url : undefined));
  add("WARC-Refers-To-Date", record.refersToDate, when);
  add("WARC-Truncated", record.truncated, text);
  add("WARC-Segment-Number", record.segmentNumber, text);
  add("WARC-Segment-Origin-ID", record.segmentOriginId, id);
  add("WARC-Segment-Total-Length", record.segmentTotalLength, text);
  add("WARC-Identified-Payload-Type", record.identifiedPayloadType, text);
  add("WARC-Payload-Digest", record.payloadDigest, text);
  add("Content-Type", record.contentType, text, () => defaultType(record));
  return fields.concat(extra);
}

function defaultType({ type, http, fields, body, url }: NewRecord): string | undefined {
  if (fields) return "application/warc-fields";
  if (!http && (body === undefined || type === "continuation")) return undefined;
  if (["request", "response", "revisit"].includes(type) && (http || /^<?https?:/i.test(String(url)))) {
    return `application/http; msgtype=${type === "request" ? "request" : "response"}`;
  }
  if (type === "warcinfo") return "application/warc-fields";
  return typeof body === "string" ? "text/plain; charset=utf-8" : "application/octet-stream";
}

/** The text that a record's `http` or `fields` puts at the start of its block. */
export function blockPrefix({ type, http, fields, url }: NewRecord, bodySize: number | undefined): string {
  if (fields && http) throw invalid("a record has either fields or an HTTP head, not both");
  if (fields) return fieldLines(toFields(fields));
  if (!http) return "";
  if (!["request", "response", "revisit"].includes(type)) throw invalid(`a ${type} record has no HTTP head`);
  const headers = toFields(http.headers);
  const version = http.version ?? "HTTP/1.1";
  let line: string;
  if (type === "request") {
    const parsed = URL.canParse(String(url)) ? new URL(url!) : undefined;
    const { method = "GET", target = parsed ? parsed.pathname + parsed.search : "/" } = http as RequestInit;
    if (parsed && !headers.some(([name]) => name.toLowerCase() === "host"))
      headers.unshift(["Host", parsed.host]);
    // Unlike a response, a request has no body unless it says so.
    const framed = headers.some(([name]) => /^(?:content-length|transfer-encoding)$/i.test(name));
    if (bodySize && !framed) headers.push(["Content-Length", String(bodySize)]);
    line = `${method} ${target} ${version}`;
  } else {
    const { status, reason = status === 200 ? "OK" : "" } = http as ResponseInit;
    if (!/^\d{3}$/.test(String(status))) throw invalid(`an HTTP status has three digits, unlike ${status}`);
    line = `${version} ${status} ${reason}`;
  }
  return `${checkText("the HTTP start line", line)}\r\n${fieldLines(headers)}\r\n`;
}
