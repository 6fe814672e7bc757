// Builds the text that comes before the body in a new record's block: an HTTP header, or `name: value` lines.
import { checkSingleLine, type FieldPair, fieldLines, hasField, invalidField, toFields } from "./fields.js";
import type { HttpRequestInit, HttpResponseInit, NewRecord } from "./new-record.js";

/** The record types whose block can be an HTTP message. */
export const HTTP_RECORD_TYPES: readonly string[] = ["request", "response", "revisit"];
const DEFAULT_HTTP_VERSION = "HTTP/1.1";

/** The text for a record's `http` or `fields` property. `bodySize` is `undefined` if the body is a stream. */
export function blockPrefix({ type, http, fields, url }: NewRecord, bodySize: number | undefined): string {
  if (fields && http) throw invalidField("a record has either fields or an HTTP head, not both");
  if (fields) return fieldLines(toFields(fields));
  if (!http) return "";
  if (!HTTP_RECORD_TYPES.includes(type)) throw invalidField(`a ${type} record has no HTTP head`);
  return type === "request"
    ? formatRequestHead(http, url, bodySize)
    : formatResponseHead(http as HttpResponseInit);
}

function formatRequestHead(
  request: HttpRequestInit,
  recordUrl: NewRecord["url"],
  bodySize: number | undefined,
): string {
  const url = URL.canParse(String(recordUrl)) ? new URL(recordUrl!) : undefined;
  const { method = "GET", target = url ? url.pathname + url.search : "/" } = request;
  const headers = toFields(request.headers);
  if (url && !hasField(headers, "Host")) headers.unshift(["Host", url.host]);
  // Unlike a response, a request has no body unless a header announces one.
  const announcesBody = hasField(headers, "Content-Length") || hasField(headers, "Transfer-Encoding");
  if (bodySize && !announcesBody) headers.push(["Content-Length", String(bodySize)]);
  return formatHttpHead(`${method} ${target} ${request.version ?? DEFAULT_HTTP_VERSION}`, headers);
}

function formatResponseHead(response: HttpResponseInit): string {
  const { status, reason = status === 200 ? "OK" : "" } = response;
  if (!/^\d{3}$/.test(String(status)))
    throw invalidField(`an HTTP status has three digits, unlike ${status}`);
  return formatHttpHead(
    `${response.version ?? DEFAULT_HTTP_VERSION} ${status} ${reason}`,
    toFields(response.headers),
  );
}

function formatHttpHead(startLine: string, headers: readonly FieldPair[]): string {
  return `${checkSingleLine("the HTTP start line", startLine)}\r\n${fieldLines(headers)}\r\n`;
}
