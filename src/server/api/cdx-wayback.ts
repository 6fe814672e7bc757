// The CDX server API in the Internet Archive's dialect.
import { escapeField, toJson } from "../../message/escape.js";
import { HttpError, reply, replyStream } from "../../replay/http.js";
import { type Capture, REVISIT } from "../../store/capture.js";
import type { CollectionView } from "../../store/view.js";
import type { CollectionContext } from "../context.js";
import { type CdxFields, CdxQuery, compilePattern, inTurns, MAX_BUFFERED_CAPTURES } from "./cdx-query.js";
import { cursorAfter, parseCursor } from "./ids.js";

const DEFAULT_FIELDS = ["urlkey", "timestamp", "original", "mimetype", "statuscode", "digest", "length"];
/** The fields that are appended to each line if a flag asks for them. */
const FLAGGED_FIELDS = [
  { flag: "showDupeCount", field: "dupecount" },
  { flag: "showSkipCount", field: "skipcount" },
  { flag: "lastSkipTimestamp", field: "endtimestamp" },
];
const ALL_FIELDS = [...DEFAULT_FIELDS, "offset", "filename", ...FLAGGED_FIELDS.map(({ field }) => field)];
/** With any of these parameters, a line depends on those before it, so the index cannot be read backwards. */
const FORWARD_ONLY_PARAMETERS = ["collapse", "showDupeCount", "page", "resumeKey", "closest"];

interface WaybackLine {
  readonly fields: CdxFields;
  /** The last capture that was collapsed into this line. A resume key continues after it. */
  lastCapture: Capture;
}

/** How lines are written as text or as JSON. */
interface WaybackFormat {
  readonly mediaType: string;
  /** Comes before the first line, if there is one. */
  header(names: readonly string[]): string;
  line(values: readonly string[]): string;
  /** Comes after the last line, if there is one. */
  footer(resumeKey: string | undefined): string;
  /** The whole answer if there is no line. */
  readonly empty: string;
}

const TEXT_FORMAT: WaybackFormat = {
  mediaType: "text/plain; charset=utf-8",
  header: () => "",
  line: (values) => `${values.map(escapeField).join(" ")}\n`,
  footer: (resumeKey) => (resumeKey ? `\n${resumeKey}\n` : ""),
  empty: "",
};

const JSON_FORMAT: WaybackFormat = {
  mediaType: "application/json",
  header: (names) => `[${toJson(names)}`,
  line: (values) => `,\n${toJson(values)}`,
  footer: (resumeKey) => (resumeKey ? `,\n[],\n["${resumeKey}"]]\n` : "]\n"),
  empty: "[]\n",
};

/** If a revisit's original is given, the line has that capture's media type and status. */
function fieldsOf(capture: Capture, original: Capture | undefined): CdxFields {
  const { key, timestamp, url, digest, length, offset, file } = capture;
  const { mime, status } = original ?? capture;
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

function checkedFieldName(name: string): string {
  if (!ALL_FIELDS.includes(name)) throw new HttpError(400, `the fields are ${ALL_FIELDS.join(", ")}`);
  return name;
}

function fieldNamesOf(query: CdxQuery, parameters: URLSearchParams): string[] {
  const listed = parameters.get("fl")?.split(",").filter(Boolean);
  const names = listed?.map((name) => checkedFieldName(name.trim())) ?? DEFAULT_FIELDS;
  const flagged = FLAGGED_FIELDS.filter(({ flag }) => query.flag(flag));
  return [...names, ...flagged.map(({ field }) => field)];
}

/**
 * Parses `[!][~][FIELD:]OPERAND`. The operand is a pattern for the whole value, or with `~` a substring. Without a
 * field, the filter applies to the whole line.
 */
function parseFilter(text: string): (fields: CdxFields) => boolean {
  const [, negation, tilde, field, operand = ""] = /^(!?)(~?)(?:([a-z]+):)?(.*)$/s.exec(text)!;
  const names = field ? [checkedFieldName(field)] : DEFAULT_FIELDS;
  const pattern = tilde ? undefined : compilePattern(operand);
  return (fields) => {
    const value = names.map((name) => fields[name] ?? "-").join(" ");
    const matches = pattern ? pattern.matches(value) : value.includes(operand);
    return negation ? !matches : matches;
  };
}

/** Parses `FIELD[:LENGTH]`, and returns a test of whether two lines agree in that field or in its first characters. */
function parseCollapse(text: string): (a: CdxFields, b: CdxFields) => boolean {
  const [field = "", lengthText] = text.split(":");
  const name = checkedFieldName(field);
  const length = Number(lengthText) || undefined;
  return (a, b) => a[name]?.slice(0, length) === b[name]?.slice(0, length);
}

/** Returns a function that counts how many earlier captures of a capture's key had its digest. */
function duplicateCounter(): (capture: Capture) => number {
  const countsByDigest = new Map<string | undefined, number>();
  let currentKey: string | undefined;
  return ({ key, digest }) => {
    if (key !== currentKey) countsByDigest.clear();
    currentKey = key;
    const count = countsByDigest.get(digest) ?? 0;
    countsByDigest.set(digest, count + 1);
    return count;
  };
}

/** Filters and collapses captures. A line is held back until the next one starts, as it counts those that it absorbs. */
async function* linesOf(
  query: CdxQuery,
  parameters: URLSearchParams,
  batches: AsyncIterable<Capture[]>,
): AsyncGenerator<WaybackLine[], void> {
  const filters = parameters.getAll("filter").map(parseFilter);
  const collapseTests = parameters.getAll("collapse").filter(Boolean).map(parseCollapse);
  const countDuplicates = query.flag("showDupeCount") ? duplicateCounter() : undefined;
  const resolvesRevisits = query.flag("resolveRevisits");
  let openLine: WaybackLine | undefined;
  for await (const batch of batches) {
    const finishedLines: WaybackLine[] = [];
    for (const capture of batch) {
      const fields = fieldsOf(capture, resolvesRevisits ? await query.originalOf(capture) : undefined);
      if (countDuplicates) fields.dupecount = String(countDuplicates(capture));
      if (!filters.every((passes) => passes(fields))) continue;
      const openFields = openLine?.fields;
      if (openLine && collapseTests.some((agree) => agree(openFields!, fields))) {
        openLine.fields.skipcount = String(Number(openLine.fields.skipcount) + 1);
        openLine.lastCapture = capture;
      } else {
        if (openLine) finishedLines.push(openLine);
        fields.skipcount = "0";
        openLine = { fields, lastCapture: capture };
      }
      openLine.fields.endtimestamp = capture.timestamp;
    }
    yield finishedLines;
  }
  if (openLine) yield [openLine];
}

/** The last `count` lines, for a negative limit. With `isReversed`, the batches start at the end of the index. */
async function* lastLines(
  view: CollectionView,
  batches: AsyncIterable<WaybackLine[]>,
  count: number,
  isReversed: boolean,
): AsyncGenerator<WaybackLine[], void> {
  if (count > MAX_BUFFERED_CAPTURES)
    throw new HttpError(400, `a negative limit can be ${-MAX_BUFFERED_CAPTURES} at most`);
  let lines: WaybackLine[] = [];
  for await (const batch of batches) {
    lines.push(...batch);
    if (isReversed && lines.length >= count) break;
    if (lines.length > 2 * count) lines = lines.slice(-count);
  }
  yield* inTurns(view, isReversed ? lines.slice(0, count).reverse() : lines.slice(-count));
}

export async function waybackCdx(context: CollectionContext): Promise<void> {
  const { exchange, view } = context;
  const parameters = context.query.all;
  const query = new CdxQuery(view, parameters);
  if (query.flag("showNumPages")) {
    const { pages } = await query.pageCounts();
    return reply(exchange, 200, "text/plain", `${pages}\n`);
  }
  const format = parameters.get("output") === "json" ? JSON_FORMAT : TEXT_FORMAT;
  const names = fieldNamesOf(query, parameters);
  const limit = query.integer("limit", -Infinity) ?? Infinity;
  const fromEnd = limit < 0 && !FORWARD_ONLY_PARAMETERS.some((name) => parameters.has(name));
  const captureBatches = await query.batches(parseCursor(parameters.get("resumeKey"), "resumeKey"), fromEnd);
  if (!captureBatches) return reply(exchange, 200, format.mediaType, "");
  const allLines = linesOf(query, parameters, captureBatches);
  const lineBatches = limit < 0 ? lastLines(view, allLines, -limit, fromEnd) : allLines;
  const formatLine = ({ fields }: WaybackLine): string =>
    format.line(names.map((name) => fields[name] ?? "-"));

  async function* chunks(): AsyncGenerator<string, void> {
    let toSkip = query.integer("offset") ?? 0;
    let remaining = limit < 0 ? Infinity : limit;
    let lastSent: WaybackLine | undefined;
    let hasMore = false;
    for await (const batch of lineBatches) {
      const lines = batch.slice(toSkip, toSkip + remaining);
      hasMore = batch.length > toSkip + remaining;
      toSkip = Math.max(0, toSkip - batch.length);
      remaining -= lines.length;
      if (lines.length > 0) {
        const header = lastSent ? "" : format.header(names);
        lastSent = lines.at(-1);
        yield header + lines.map(formatLine).join("");
      }
      if (hasMore) break;
    }
    const needsResumeKey = hasMore && query.flag("showResumeKey");
    if (lastSent) yield format.footer(needsResumeKey ? cursorAfter(lastSent.lastCapture) : undefined);
    else yield format.empty;
  }
  return replyStream(exchange, format.mediaType, chunks());
}
