import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import { parse } from "csv-parse/sync";
import { quote } from "../../message/problem.js";
import { messageOf, OptionError } from "../../message/error.js";

export interface SitePrefix {
  readonly id: string;
  /** As it was typed. */
  readonly prefix: string;
  readonly line: number;
}

interface CsvRow {
  readonly record: string[];
  readonly info: { readonly lines: number };
}

const hasScheme = (cell: string): boolean => /^https?:\/\//i.test(cell);
const isBareUrl = (cell: string): boolean =>
  /^(?:[\p{L}\d-]+\.)+\p{L}[\p{L}\d-]+(?::\d+)?(?:\/\S*)?$/u.test(cell);

function rowsOf(text: string, delimiter: string): CsvRow[] {
  const options = {
    delimiter,
    record_delimiter: ["\r\n", "\n", "\r"],
    relax_column_count: true,
    relax_quotes: true,
    trim: true,
    info: true,
  };
  const rows = parse(text, { ...options, comment: "#", comment_no_infix: true }) as unknown as CsvRow[];
  return rows
    .map(({ record, info }) => ({ info, record: record.map((cell) => cell.replaceAll("\u200b", "").trim()) }))
    .filter(({ record }) => record.some(Boolean));
}

/** Reads a table of site ids and URL prefixes, with any title and header, in either order of columns. */
export function parsePrefixes(bytes: Uint8Array, file: string): SitePrefix[] {
  const text = legacyHookDecode(bytes, "utf-8");
  const isUrl = /https?:\/\//i.test(text) ? hasScheme : isBareUrl;
  const isData = ({ record }: CsvRow): boolean =>
    record.filter(Boolean).length > 1 && record.some((cell) => isUrl(cell) || isBareUrl(cell));
  // The separator is the one that gives the most rows of an id and a URL.
  let [rows, fault]: [CsvRow[], unknown] = [[], undefined];
  for (const delimiter of ["\t", ";", ",", "|", " "]) {
    try {
      const tried = rowsOf(text, delimiter);
      const isWorse = delimiter === " " && (rows.some(isData) || fault !== undefined);
      if (!isWorse && tried.filter(isData).length > rows.filter(isData).length) rows = tried;
    } catch (error) {
      if (delimiter === ",") fault = error;
    }
  }
  const start = rows.findIndex(isData);
  if (start < 0)
    throw new OptionError(
      `${file}: ${fault ? messageOf(fault) : "no row has an id and a URL prefix, as in 1,https://example.org/news/"}`,
    );

  const first = rows[start]!.record;
  const header =
    start > 0 && rows[start - 1]!.record.filter(Boolean).length > 1 ? rows[start - 1]!.record : [];
  const named = (pattern: RegExp): number[] => header.flatMap((name, i) => (pattern.test(name) ? [i] : []));
  const urlAt = [...named(/prefix|url/i), first.findIndex(isUrl), first.findLastIndex(isBareUrl)].find(
    (i) => i >= 0 && (isUrl(first[i] ?? "") || isBareUrl(first[i] ?? "")),
  )!;
  const idAt = [...named(/^(?:site[ _]?)?id$/i), ...first.keys()].find((i) => i !== urlAt && first[i])!;
  const width =
    header.length || Math.min(...rows.slice(start, start + 1000).map(({ record }) => record.length));
  const lone = rows
    .slice(0, start)
    .find(
      ({ record }) =>
        record.some((cell) => /:\/|^\*\./.test(cell)) ||
        (record.filter(Boolean).length > 1 && /^\d+$/.test(record[0]!)),
    );

  return [...(lone ? [lone] : []), ...rows.slice(start)].flatMap(({ record, info: { lines: line } }) => {
    if (record.join() === header.join() && line !== lone?.info.lines) return [];
    const fail = (reason: string): never => {
      throw new OptionError(`${file}: line ${line}: ${reason}: ${quote(record.join(","), 100)}`);
    };
    const [id, prefix = ""] = [record[idAt], record[urlAt]];
    if (!id || !(hasScheme(prefix) || isBareUrl(prefix))) fail("expected an id and a URL prefix");
    if (record.slice(Math.max(width, 2)).some(Boolean))
      fail("the row has more cells than the others; put a prefix with a separator in quotes");
    if (header.length === 0 && record.filter(hasScheme).length > 1)
      fail("the row has two URLs; give each prefix a row of its own");
    if (`${id}${prefix}`.includes("\ufffd")) fail("the row is not UTF-8; save the file as UTF-8");
    return [{ id: id!, prefix, line }];
  });
}
