// The CDX server API as the Internet Archive speaks it.
import type { PageQuery } from "../../store/backend.js";
import { type Capture, REVISIT } from "../../store/capture.js";
import type { Collection } from "../../store/collection.js";
import { escapeField, toJson } from "../../message/escape.js";
import { type Exchange, HttpError, reply, replyStream } from "../../replay/http.js";
import { CdxQuery, compilePattern, type Fields, MAX_HELD } from "./cdx-query.js";

const USUAL = ["urlkey", "timestamp", "original", "mimetype", "statuscode", "digest", "length"];
const KNOWN = [...USUAL, "offset", "filename", "dupecount", "skipcount", "endtimestamp"];

interface Line {
  readonly capture: Capture;
  readonly fields: Fields;
}

function fieldsOf(
  { key, timestamp, url, digest, length, offset, file }: Capture,
  { mime, status }: Capture,
): Fields {
  return {
    urlkey: key,
    timestamp,
    original: url,
    mimetype: mime ?? "unk",
    statuscode: mime === REVISIT ? undefined : status?.toString(),
    digest,
    length: String(length),
    offset: String(offset),
    filename: file,
  };
}

function known(field: string): string {
  if (!KNOWN.includes(field)) throw new HttpError(400, `the fields are ${KNOWN.join(", ")}`);
  return field;
}

/** `[!][~]FIELD:PATTERN`. The pattern has to match the whole value, and after `~` it is a substring. */
function filterOf(text: string): (fields: Fields) => boolean {
  const [, not, contains, field, expression = ""] = /^(!?)(~?)(?:([a-z]+):)?(.*)$/s.exec(text)!;
  const names = field ? [known(field)] : USUAL;
  const pattern = contains ? undefined : compilePattern(expression);
  return (fields) => {
    const value = names.map((name) => fields[name] ?? "-").join(" ");
    return (pattern ? pattern.matches(value) : value.includes(expression)) !== (not === "!");
  };
}

function resumeKeyOf({ key, timestamp, file, offset }: Capture): string {
  return Buffer.from(JSON.stringify([key, timestamp, file, offset])).toString("base64url");
}

function resumedAt(resumeKey: string | null): PageQuery["after"] {
  if (!resumeKey) return undefined;
  try {
    const [key, timestamp, file, offset] = JSON.parse(
      Buffer.from(resumeKey, "base64url").toString(),
    ) as unknown[];
    return { key: String(key), timestamp: String(timestamp), file: String(file), offset: Number(offset) };
  } catch {
    throw new HttpError(400, "resumeKey is not one that this server gave");
  }
}

/** Filters and collapses. A line is held until the next is known, since it counts those that collapse into it. */
async function* linesOf(
  query: CdxQuery,
  parameters: URLSearchParams,
  pages: AsyncIterable<Capture[]>,
): AsyncGenerator<Line[], void> {
  const filters = parameters.getAll("filter").map(filterOf);
  const collapses = parameters
    .getAll("collapse")
    .filter(Boolean)
    .map((text) => {
      const [field = "", length] = text.split(":");
      known(field);
      return (fields: Fields): string | undefined => fields[field]?.slice(0, Number(length) || undefined);
    });
  const counts = query.flag("showDupeCount");
  const resolves = query.flag("resolveRevisits");
  let held: Line | undefined;
  let seen = { key: "", digests: new Map<string | undefined, number>() };
  for await (const page of pages) {
    const lines: Line[] = [];
    for (const capture of page) {
      const fields = fieldsOf(capture, (resolves && (await query.originalOf(capture))) || capture);
      if (counts) {
        if (seen.key !== capture.key) seen = { key: capture.key, digests: new Map() };
        fields.dupecount = String(seen.digests.get(capture.digest) ?? 0);
        seen.digests.set(capture.digest, Number(fields.dupecount) + 1);
      }
      if (!filters.every((passes) => passes(fields))) continue;
      if (held && collapses.some((part) => part(fields) === part(held!.fields))) {
        const skipcount = String(Number(held.fields.skipcount) + 1);
        held = {
          capture,
          fields: Object.assign(held.fields, { skipcount, endtimestamp: capture.timestamp }),
        };
        continue;
      }
      if (held) lines.push(held);
      held = { capture, fields: Object.assign(fields, { skipcount: "0", endtimestamp: capture.timestamp }) };
    }
    yield lines;
  }
  if (held) yield [held];
}

/** The last lines, for a negative limit. */
async function* tail(
  batches: AsyncIterable<Line[]>,
  count: number,
  isReversed: boolean,
): AsyncGenerator<Line[], void> {
  if (count > MAX_HELD) throw new HttpError(400, `a negative limit can be ${-MAX_HELD} at most`);
  let last: Line[] = [];
  for await (const lines of batches) {
    last.push(...lines);
    if (isReversed && last.length >= count) break;
    if (last.length > 2 * count) last = last.slice(-count);
  }
  yield isReversed ? last.slice(0, count).reverse() : last.slice(-count);
}

export async function answerWaybackCdx(
  exchange: Exchange,
  collection: Collection,
  parameters: URLSearchParams,
): Promise<void> {
  const query = new CdxQuery(collection, parameters);
  if (query.flag("showNumPages"))
    return reply(exchange, 200, "text/plain", `${(await query.pageCounts()).pages}\n`);
  const isJson = parameters.get("output") === "json";
  const extras = Object.entries({
    showDupeCount: "dupecount",
    showSkipCount: "skipcount",
    lastSkipTimestamp: "endtimestamp",
  });
  const names = [
    ...(parameters
      .get("fl")
      ?.split(",")
      .filter(Boolean)
      .map((name) => known(name.trim())) ?? USUAL),
    ...extras.filter(([flag]) => query.flag(flag)).map(([, name]) => name),
  ];
  const limit = query.number("limit", -Infinity) ?? Infinity;
  // The last lines can be read from the end, unless each depends on those before it.
  const fromEnd =
    limit < 0 &&
    !["collapse", "showDupeCount", "page", "resumeKey", "closest"].some((name) => parameters.has(name));
  const pages = await query.captures(resumedAt(parameters.get("resumeKey")), fromEnd);
  if (!pages) return reply(exchange, 200, isJson ? "application/json" : "text/plain", "");
  const all = linesOf(query, parameters, pages);

  async function* text(): AsyncGenerator<string, void> {
    let skip = query.number("offset") ?? 0;
    let left = limit < 0 ? Infinity : limit;
    let [last, more]: [Line | undefined, boolean] = [undefined, false];
    for await (const batch of limit < 0 ? tail(all, -limit, fromEnd) : all) {
      const lines = batch.slice(skip, skip + left);
      more = batch.length > skip + left;
      skip = Math.max(0, skip - batch.length);
      left = left - lines.length;
      const rows = lines.map(({ fields }) => names.map((name) => fields[name] ?? "-"));
      const header = isJson && !last ? `[${toJson(names)}` : "";
      if (rows.length > 0)
        yield (
          header +
          rows.map((row) => (isJson ? `,\n${toJson(row)}` : `${row.map(escapeField).join(" ")}\n`)).join("")
        );
      last = lines.at(-1) ?? last;
      if (more || exchange.response.destroyed) break;
    }
    const key = more && last && query.flag("showResumeKey") ? resumeKeyOf(last.capture) : undefined;
    if (isJson) yield last ? `${key ? `,\n[],\n["${key}"]` : ""}]\n` : "[]\n";
    else if (key) yield `\n${key}\n`;
  }
  return replyStream(exchange, isJson ? "application/json" : "text/plain; charset=utf-8", text());
}
