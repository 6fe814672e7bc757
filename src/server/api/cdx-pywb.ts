// The CDX server API in pywb's dialect.
import { escapeField, toJson } from "../../message/escape.js";
import { type Exchange, headerSafe, HttpError, replyJson, replyStream } from "../../replay/http.js";
import { httpDate } from "../../replay/time.js";
import { type Capture, REVISIT } from "../../store/capture.js";
import type { CollectionView } from "../../store/view.js";
import type { CollectionContext } from "../context.js";
import { type CdxFields, CdxQuery, compilePattern } from "./cdx-query.js";

/** How the lines of one value of the `output` parameter are written. */
interface PywbFormat {
  readonly mediaType: string;
  readonly separator: string;
  readonly formatLine: (fields: CdxFields, names: readonly string[]) => string;
}

/** pywb also accepts these of the Internet Archive's field names. */
const FIELD_ALIASES = new Map([
  ["original", "url"],
  ["mimetype", "mime"],
  ["statuscode", "status"],
]);

function canonicalName(field: string): string {
  return FIELD_ALIASES.get(field) ?? field;
}

/** The name comes from the client, so it must not reach the object's prototype. */
function valueOf(fields: CdxFields, name: string): string | undefined {
  return Object.hasOwn(fields, name) ? fields[name] : undefined;
}

/** A JSON object with the spacing of Python's `json.dumps`, so that lines are identical to pywb's. */
function jsonLine(fields: CdxFields, names: readonly string[]): string {
  const presentNames = names.filter((name) => valueOf(fields, name) !== undefined);
  return `{${presentNames.map((name) => `"${name}": ${toJson(fields[name])}`).join(", ")}}`;
}

function cdxjLine(fields: CdxFields, names: readonly string[]): string {
  const jsonNames = names.filter((name) => name !== "urlkey" && name !== "timestamp");
  return `${fields.urlkey} ${fields.timestamp} ${jsonLine(fields, jsonNames)}`;
}

function textLine(fields: CdxFields, names: readonly string[]): string {
  return names.map((name) => escapeField(valueOf(fields, name) ?? "-")).join(" ");
}

function linkLine(fields: CdxFields): string {
  const attributes = `datetime="${httpDate(fields.timestamp!)}"; collection="${fields["source-coll"]}"`;
  return `<${headerSafe(fields.url!)}>; rel="memento"; ${attributes}`;
}

const FORMATS = new Map<string, PywbFormat>([
  ["cdxj", { mediaType: "text/x-cdxj", separator: "\n", formatLine: cdxjLine }],
  ["json", { mediaType: "text/x-ndjson", separator: "\n", formatLine: jsonLine }],
  ["text", { mediaType: "text/plain", separator: "\n", formatLine: textLine }],
  ["link", { mediaType: "application/link-format", separator: ",\n", formatLine: linkLine }],
]);

function fieldsOf(capture: Capture, collectionName: string): CdxFields {
  const { key, timestamp, url, mime = "unk", status, digest, length, offset, file } = capture;
  return {
    urlkey: key,
    timestamp,
    url,
    mime,
    status: mime === REVISIT ? undefined : status?.toString(),
    digest,
    length: String(length),
    offset: String(offset),
    method: /[?&]__wb_method=(\w+)/.exec(key)?.[1]!.toUpperCase(),
    filename: file,
    "source-coll": collectionName,
  };
}

/** The fields that `resolveRevisits` adds or replaces. A capture with no original gets dashes. */
function originalFields(original: Capture | undefined): CdxFields {
  if (!original) return { "orig.length": "-", "orig.offset": "-", "orig.filename": "-" };
  const { mime, status, length, offset, filename } = fieldsOf(original, "");
  return { mime, status, "orig.length": length, "orig.offset": offset, "orig.filename": filename };
}

/** With `=`, the operand is the whole value. With `~`, it is a pattern for the start. Otherwise it is a substring. */
function valueTest(operator: string | undefined, operand: string): (value: string) => boolean {
  if (operator === "=") return (value) => value === operand;
  if (operator !== "~") return (value) => value.includes(operand);
  const pattern = compilePattern(operand);
  return (value) => pattern.matcher(value).lookingAt();
}

/** Parses `[!][=|~][FIELD:]OPERAND`. Without a field, the filter applies to the whole CDXJ line. */
function parseFilter(text: string): (fields: CdxFields) => boolean {
  const [, negation, operator, field, operand = ""] = /^(!?)([=~]?)(?:([^:]*):)?(.*)$/s.exec(text)!;
  const matches = valueTest(operator, operand);
  return (fields) => {
    const value = field
      ? (valueOf(fields, canonicalName(field)) ?? "")
      : cdxjLine(fields, Object.keys(fields));
    return negation ? !matches(value) : matches(value);
  };
}

/** Every field is shown by default, except for the method of a GET request. */
function defaultNames(fields: CdxFields): string[] {
  return Object.keys(fields).filter((name) => name !== "method" || fields.method);
}

/** Returns a test for `collapseTime`. It rejects a line with the same status and leading time digits as the last. */
function timeCollapser(digits: number): (fields: CdxFields) => boolean {
  let previousGroup: string | undefined;
  return ({ timestamp, status }) => {
    const group = `${timestamp!.slice(0, digits)} ${status}`;
    const isNewGroup = group !== previousGroup;
    previousGroup = group;
    return isNewGroup;
  };
}

/** Answers a CDX query. The TimeMaps in JSON and CDXJ use this too. */
export async function sendPywbCdx(
  exchange: Exchange,
  view: CollectionView,
  parameters: URLSearchParams,
): Promise<void> {
  const query = new CdxQuery(view, parameters);
  const output = parameters.get("output") || "cdxj";
  const format = FORMATS.get(output);
  if (!format) throw new HttpError(400, "output must be cdxj, json, text or link");
  if (query.flag("showNumPages")) return replyJson(exchange, await query.pageCounts());

  const fieldList = parameters.get("fl") || parameters.get("fields");
  const requestedNames = fieldList?.split(",").map((name) => canonicalName(name.trim()));
  const filters = parameters.getAll("filter").map(parseFilter);
  const collapseDigits = query.integer("collapseTime");
  // Collapsing comes last, so that it sees only the lines that pass the filters.
  if (collapseDigits) filters.push(timeCollapser(collapseDigits));
  const resolvesRevisits = query.flag("resolveRevisits");
  const limit = query.integer("limit") ?? Infinity;
  const batches = await query.batches();
  if (!batches) throw new HttpError(400, `page ${parameters.get("page")} is past the last`);

  const { mediaType, separator, formatLine } = format;
  async function* chunks(captureBatches: AsyncIterable<Capture[]>): AsyncGenerator<string, void> {
    let lineCount = 0;
    for await (const batch of captureBatches) {
      let text = "";
      for (const capture of batch) {
        if (lineCount === limit) break;
        const fields = fieldsOf(capture, view.name);
        if (resolvesRevisits) Object.assign(fields, originalFields(await query.originalOf(capture)));
        // pywb gives a revisit no status, but cdx_toolkit cannot fetch a capture that lacks the field.
        if (output === "json" && !requestedNames) fields.status ??= "-";
        if (!filters.every((passes) => passes(fields))) continue;
        if (lineCount > 0) text += separator;
        text += formatLine(fields, requestedNames ?? defaultNames(fields));
        lineCount++;
      }
      if (text) yield text;
      if (lineCount === limit) break;
    }
    if (lineCount > 0) yield "\n";
  }
  return replyStream(exchange, mediaType, chunks(batches));
}

export function pywbCdx({ exchange, view, query }: CollectionContext): Promise<void> {
  return sendPywbCdx(exchange, view, query.all);
}
