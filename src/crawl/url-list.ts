// Parses lists of URLs as people save them: one on each line, or in a column of a table from a spreadsheet.
import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import { parseUserUrl, withoutPasswords } from "../capture/user-url.js";
import { OptionError } from "../message/error.js";
import { quote } from "../message/problem.js";

const LINE_WITH_ENDING = /[^\r\n]*(?:\r\n?|\n|$)/g;
const HAS_SCHEME = /https?:\/\//i;
const STARTS_WITH_SCHEME = /^https?:\/\//i;
/** A line that is nothing but a URL. Most lines are, and they need no splitting. */
const PLAIN_URL_LINE = /^https?:\/\/[^\s,;|"]*$/;
/** A blank line, a row of empty cells, a comment or a Markdown code fence. */
const IGNORED_LINE = /^[\s,;|"]*(?:#|```|$)/;
const ONE_QUOTED_CELL = /^\s*"[^"]*"\s*$/;
const TAB_BESIDE_URL = /\t *"?https?:\/\/|https?:\/\/[^\s,;]*\t/i;
/** A line that was meant to be a URL, but has another scheme or a mistyped one. */
const MISTYPED_URL = /:\/\/|^ht+ps?\W/i;
/** How many characters from the start of a list are used to find its delimiter. */
const SAMPLE_LENGTH = 65_536;

/**
 * Yields the URLs of a list, skipping its title, comments and empty rows. After the first URL, any other line without
 * one is an error, since it may be a mistyped URL. `file` is used in messages.
 */
export function* parseUrlList(bytes: Uint8Array, file: string): Iterable<URL> {
  const text = legacyHookDecode(bytes, "utf-8");
  const delimiter = delimiterOf(sampleRows(text), file);
  const listHasSchemes = HAS_SCHEME.test(text);
  let lineNumber = 0;
  let hasFoundUrl = false;

  for (const [lineWithEnding] of text.matchAll(LINE_WITH_ENDING)) {
    const line = lineWithEnding.trimEnd();
    lineNumber++;
    if (IGNORED_LINE.test(line)) continue;
    const lineError = (problem: string): OptionError =>
      listError(`${file}: line ${lineNumber}: ${problem}: ${quote(withoutPasswords(line), 100)}`);
    // Where the URLs have schemes, a title such as "seeds.txt" is not a host name.
    const urlTexts = urlCellsOf(cellsOf(line, delimiter), listHasSchemes && !hasFoundUrl);
    if (urlTexts.length === 0 && (hasFoundUrl || MISTYPED_URL.test(line)))
      throw lineError("expected an http(s) URL");
    for (const urlText of urlTexts) {
      if (/\s/.test(urlText))
        throw lineError("text follows the URL; write a space in a URL as %20, and start a comment with #");
      if (urlText.includes("\ufffd")) throw lineError("the URL is not UTF-8; save the file as UTF-8");
      const url = parseUserUrl(urlText);
      if (!url) throw lineError("the URL is malformed");
      yield url;
      hasFoundUrl = true;
    }
  }
  if (hasFoundUrl) return;
  const isBinary = text.includes("\0");
  throw listError(`${file} lists no URLs${isBinary ? "; save it as UTF-8 text" : ""}`);
}

function listError(message: string): OptionError {
  return new OptionError(message, { code: "invalid-list" });
}

/** The first rows of a list, without those that are ignored. */
function sampleRows(text: string): string[] {
  const lines = text.slice(0, SAMPLE_LENGTH).split(/\r\n?|\n/);
  const isLastLineCut = text.length > SAMPLE_LENGTH;
  if (isLastLineCut) lines.pop();
  return lines.filter((line) => !IGNORED_LINE.test(line));
}

/**
 * The character that separates cells. A comma, semicolon or bar can also be part of a URL, so it counts only if the
 * header has it too, or if it stands where no URL would have it. A URL never has a tab, so that is the default.
 */
function delimiterOf(rows: readonly string[], file: string): string {
  const urlRows = rows.filter((row) => HAS_SCHEME.test(row));
  if (urlRows.every((row) => ONE_QUOTED_CELL.test(row))) return "\t";
  if (rows.every((row) => row.includes("\t")) || rows.some((row) => TAB_BESIDE_URL.test(row.trim())))
    return "\t";

  const firstUrlRow = rows.findIndex((row) => HAS_SCHEME.test(row));
  const header = rows[firstUrlRow - 1] ?? "";
  for (const delimiter of [";", ",", "|"]) {
    const outsideUrl = delimiterOutsideUrl(delimiter);
    if (urlRows.some((row) => outsideUrl.test(row))) return delimiter;
    if (!urlRows.every((row) => row.includes(delimiter))) continue;
    if (header.includes(delimiter)) return delimiter;
    if (urlRows.length > 1) {
      const problem = `every line has a "${delimiter}", which may end a column or belong to the URL`;
      throw listError(`${file}: ${problem}; add a header row for columns, or put the URLs in quotes`);
    }
  }
  return "\t";
}

/** Matches a delimiter where it cannot be part of a URL. */
function delimiterOutsideUrl(delimiter: string): RegExp {
  const beforeFirstUrl = `^[^:]*[${delimiter}] *"?https?://`;
  const beforeQuoteUrlOrEnd = `[${delimiter}] *(?:"|https?://|$)`;
  const afterQuote = `"[${delimiter}]`;
  return new RegExp(`${beforeFirstUrl}|${beforeQuoteUrlOrEnd}|${afterQuote}`, "i");
}

/** The cells of a row. A quoted cell may hold the delimiter, and several URLs in one cell become a cell each. */
function cellsOf(line: string, delimiter: string): string[] {
  if (PLAIN_URL_LINE.test(line)) return [line];
  const cellPattern = new RegExp(` *(?:"((?:[^"]|"")*)" *|([^${delimiter}]*))(?:[${delimiter}]|$)`, "g");
  const cells = Array.from(
    line.matchAll(cellPattern),
    ([, quoted, plain]) => quoted?.replaceAll('""', '"') ?? plain!,
  );
  return cells.flatMap((cell) => withoutDecoration(cell).split(/\s+(?=https?:\/\/)/i));
}

/** Removes what lists and word processors put around a URL. */
function withoutDecoration(cell: string): string {
  const text = cell
    .replace(/\u200b|\ufeff/g, "") // Invisible characters.
    .trim()
    .replace(/\s+#(?:\s.*)?$/, "") // A comment.
    .replace(/^(?:[-*•]|\d+[.)])\s+/, ""); // A bullet or a number.
  const isEnclosed = /^(?:<.*>|".*"|'.*'|“.*”)$/.test(text);
  return isEnclosed ? text.slice(1, -1) : text;
}

/** The cells that hold URLs: all those with a scheme, or else the first that is a URL without one. */
function urlCellsOf(cells: readonly string[], mayBeTitle: boolean): string[] {
  const withScheme = cells.filter((cell) => STARTS_WITH_SCHEME.test(cell));
  if (withScheme.length > 0) return withScheme;
  if (mayBeTitle && isFileName(cells[0] ?? "")) return [];
  const withoutScheme = cells.find((cell) => parseUserUrl(cell) !== undefined);
  return withoutScheme === undefined ? [] : [withoutScheme];
}

function isFileName(cell: string): boolean {
  const hasPathWwwOrPort = /\/|^www\.|:\d/i.test(cell);
  return !hasPathWwwOrPort && /\.(?:txt|csv|tsv|xlsx?|md)$/i.test(cell);
}
