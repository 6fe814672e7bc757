// Reads the table that assigns URL prefixes to sites, however a spreadsheet or a person saved it.
import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import { parse } from "csv-parse/sync";
import { messageOf, OptionError } from "../../message/error.js";
import { quote } from "../../message/problem.js";

/** One row of the table of sites. */
export interface SitePrefix {
  /** The site's id. */
  readonly id: string;
  /** The URL prefix, as it was typed. */
  readonly prefix: string;
  /** The row's line number in the file. */
  readonly line: number;
}

interface CsvRow {
  readonly cells: string[];
  readonly line: number;
}

/** Which columns hold what. */
interface PrefixColumns {
  /** The header's cells. It is empty if the table has no header. */
  readonly header: readonly string[];
  readonly idColumn: number;
  readonly prefixColumn: number;
  /** How many cells a row may fill. */
  readonly width: number;
}

const ZERO_WIDTH_SPACE = "\u200b";
const REPLACEMENT_CHARACTER = "\ufffd";
/** Without a header, the table is as wide as the narrowest of this many rows. */
const ROWS_FOR_WIDTH = 1000;

function hasScheme(cell: string): boolean {
  return /^https?:\/\//i.test(cell);
}

/** Whether a cell is a host name without a scheme, perhaps with a port and a path. */
function isBareUrl(cell: string): boolean {
  return /^(?:[\p{L}\d-]+\.)+\p{L}[\p{L}\d-]+(?::\d+)?(?:\/\S*)?$/u.test(cell);
}

function filledCells({ cells }: CsvRow): number {
  return cells.filter(Boolean).length;
}

function isPrefix(cell = ""): boolean {
  return hasScheme(cell) || isBareUrl(cell);
}

/** Whether a row has a URL prefix, and something else that could be an id. */
function isDataRow(row: CsvRow): boolean {
  return filledCells(row) > 1 && row.cells.some((cell) => isPrefix(cell));
}

/** Whether a row that is not valid data was meant to be, and so must not be skipped as a title or a header. */
function isMistypedDataRow(row: CsvRow): boolean {
  const hasMistypedUrl = row.cells.some((cell) => /:\/|^\*\./.test(cell));
  const hasNumericId = filledCells(row) > 1 && /^\d+$/.test(row.cells[0]!);
  return hasMistypedUrl || hasNumericId;
}

function invalidTable(message: string): OptionError {
  return new OptionError(message, { code: "invalid-list" });
}

/** Parses CSV with one delimiter, leaving out comments and blank rows. */
function parseRows(text: string, delimiter: string): CsvRow[] {
  const records = parse(text, {
    delimiter,
    record_delimiter: ["\r\n", "\n", "\r"],
    relax_column_count: true,
    relax_quotes: true,
    trim: true,
    info: true,
    comment: "#",
    comment_no_infix: true,
  }) as unknown as { record: string[]; info: { lines: number } }[];
  const rows = records.map(({ record, info }) => ({
    cells: record.map((cell) => cell.replaceAll(ZERO_WIDTH_SPACE, "").trim()),
    line: info.lines,
  }));
  return rows.filter((row) => filledCells(row) > 0);
}

/** Parses the file with the delimiter that gives the most data rows. It throws if none gives any. */
function parseWithBestDelimiter(text: string, file: string): CsvRow[] {
  let best: CsvRow[] = [];
  let commaError: unknown;
  for (const delimiter of ["\t", ";", ",", "|", " "]) {
    // A space is the last resort, because it also splits tables that have another delimiter.
    if (delimiter === " " && (best.length > 0 || commaError !== undefined)) break;
    try {
      const rows = parseRows(text, delimiter);
      if (rows.filter(isDataRow).length > best.filter(isDataRow).length) best = rows;
    } catch (error) {
      if (delimiter === ",") commaError = error;
    }
  }
  if (best.length > 0) return best;
  const reason = commaError
    ? messageOf(commaError)
    : "no row has an id and a URL prefix, as in 1,https://example.org/news/";
  throw invalidTable(`${file}: ${reason}`);
}

/** Finds the columns by the header's names, or else by the cells of the first data row. */
function findColumns(
  header: readonly string[],
  dataRows: readonly CsvRow[],
  usesSchemes: boolean,
): PrefixColumns {
  const { cells } = dataRows[0]!;
  const columnsNamed = (pattern: RegExp): number[] =>
    [...header.keys()].filter((i) => pattern.test(header[i]!));

  const prefixCandidates = [
    ...columnsNamed(/prefix|url/i),
    cells.findIndex(usesSchemes ? hasScheme : isBareUrl),
    cells.findLastIndex(isBareUrl),
  ];
  const prefixColumn = prefixCandidates.find((column) => isPrefix(cells[column]))!;
  const idCandidates = [...columnsNamed(/^(?:site[ _]?)?id$/i), ...cells.keys()];
  const idColumn = idCandidates.find((column) => column !== prefixColumn && cells[column])!;

  const widths = dataRows.slice(0, ROWS_FOR_WIDTH).map((row) => row.cells.length);
  const width = header.length > 0 ? header.length : Math.min(...widths);
  return { header, idColumn, prefixColumn, width: Math.max(width, 2) };
}

function toSitePrefix({ cells, line }: CsvRow, columns: PrefixColumns, file: string): SitePrefix {
  const invalidRow = (reason: string): OptionError =>
    invalidTable(`${file}: line ${line}: ${reason}: ${quote(cells.join(","), 100)}`);
  const id = cells[columns.idColumn];
  const prefix = cells[columns.prefixColumn] ?? "";
  if (!id || !isPrefix(prefix)) throw invalidRow("expected an id and a URL prefix");
  if (cells.slice(columns.width).some(Boolean))
    throw invalidRow("the row has more cells than the others; put a prefix with a separator in quotes");
  if (columns.header.length === 0 && cells.filter(hasScheme).length > 1)
    throw invalidRow("the row has two URLs; give each prefix a row of its own");
  if (`${id}${prefix}`.includes(REPLACEMENT_CHARACTER))
    throw invalidRow("the row is not UTF-8; save the file as UTF-8");
  return { id, prefix, line };
}

/** Reads a table of site ids and URL prefixes. It may have a title and a header, and its columns in either order. */
export function parsePrefixes(bytes: Uint8Array, file: string): SitePrefix[] {
  const text = legacyHookDecode(bytes, "utf-8");
  const rows = parseWithBestDelimiter(text, file);
  const firstDataRow = rows.findIndex(isDataRow);
  const leadingRows = rows.slice(0, firstDataRow);
  const lastLeadingRow = leadingRows.at(-1);
  const header = lastLeadingRow && filledCells(lastLeadingRow) > 1 ? lastLeadingRow.cells : [];
  const columns = findColumns(header, rows.slice(firstDataRow), /https?:\/\//i.test(text));

  // Files that were concatenated repeat their header.
  const dataRows = rows.slice(firstDataRow).filter(({ cells }) => cells.join() !== header.join());
  // A mistyped first row is checked like the others, so that the error names its line.
  const mistypedRow = leadingRows.find(isMistypedDataRow);
  if (mistypedRow) dataRows.unshift(mistypedRow);
  return dataRows.map((row) => toSitePrefix(row, columns, file));
}
