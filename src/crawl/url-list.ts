import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import { quote } from "../message/problem.js";
import { OptionError } from "../message/error.js";
import { typedUrl, withoutPasswords } from "../capture/request-head.js";

const LINES = /[^\r\n]*(?:\r\n?|\n|$)/g;
const SCHEME = /https?:\/\//i;

/** One row's cells. A quoted cell may hold the delimiter. */
function cellsOf(line: string, delimiter: string): string[] {
  const cells = line.matchAll(
    new RegExp(` *(?:"((?:[^"]|"")*)" *|([^${delimiter}]*))(?:${delimiter}|$)`, "g"),
  );
  return Array.from(cells, ([, quoted, bare]) => quoted?.replaceAll('""', '"') ?? bare!);
}

/** A cell without what lists and word processors put around a URL. */
function bare(cell: string): string {
  const text = cell
    .replace(/\u200b|\ufeff/g, "")
    .trim()
    .replace(/\s+#(?:\s.*)?$/, "")
    .replace(/^(?:[-*•]|\d+[.)])\s+/, "");
  return /^(?:<(.*)>|"(.*)"|'(.*)'|“(.*)”)$/.exec(text)?.slice(1).join("") ?? text;
}

/**
 * What separates cells. A comma or semicolon may be part of a URL, so it counts only with some evidence: a header
 * with it, or a place where no URL would have it.
 */
function delimiterOf(rows: readonly string[], file: string): string {
  const header =
    rows
      .slice(
        0,
        Math.max(
          0,
          rows.findIndex((row) => SCHEME.test(row)),
        ),
      )
      .at(-1) ?? "";
  const tabBesideUrl = /\t *"?https?:\/\/|https?:\/\/[^\s,;]*\t/i;
  if (rows.every((row) => row.includes("\t")) || rows.some((row) => tabBesideUrl.test(row.trim())))
    return "\t";
  for (const delimiter of [";", ",", "|"]) {
    const evidence = new RegExp(
      `^[^:]*[${delimiter}] *"?https?://|[${delimiter}] *(?:"|https?://|$)|"[${delimiter}]`,
      "i",
    );
    const data = rows.filter((row) => SCHEME.test(row));
    const everywhere = data.length > 0 && data.every((row) => row.includes(delimiter));
    if (data.some((row) => evidence.test(row)) || (everywhere && header.includes(delimiter)))
      return delimiter;
    if (everywhere && data.length > 1) {
      throw new OptionError(
        `${file}: every line has a "${delimiter}", which may end a column or belong to the URL; add a header row for columns, or put the URLs in quotes`,
      );
    }
  }
  return "\t";
}

/**
 * The URLs in a list as people save them: one a line or in a table's column, with comments, empty rows and a title.
 * A later line without a URL is an error, since it may be a mistyped one.
 */
export function* parseUrlList(bytes: Uint8Array, file: string): Iterable<URL> {
  const text = legacyHookDecode(bytes, "utf-8");
  const isEmpty = (line: string): boolean => /^[\s,;|"]*(?:#|```|$)/.test(line);
  const sample = text
    .slice(0, 65_536)
    .split(/\r\n?|\n/)
    .slice(0, text.length > 65_536 ? -1 : undefined)
    .filter((line) => !isEmpty(line));
  const quoted = sample.every((line) => !SCHEME.test(line) || /^\s*"[^"]*"\s*$/.test(line));
  const delimiter = quoted ? "\t" : delimiterOf(sample, file);
  // Where URLs have schemes, a title such as "seeds.txt" is not a host.
  const hasSchemes = SCHEME.test(text);
  let number = 0;
  let found = 0;

  for (const [ending] of text.matchAll(LINES)) {
    const line = ending.trimEnd();
    number++;
    if (isEmpty(line)) continue;
    const fail = (reason: string): never => {
      throw new OptionError(`${file}: line ${number}: ${reason}: ${quote(withoutPasswords(line), 100)}`);
    };
    const simple = /^https?:\/\/[^\s,;|"]*$/.test(line);
    const cells = simple
      ? [line]
      : cellsOf(line, delimiter === "|" ? "\\|" : delimiter).flatMap((cell) =>
          bare(cell).split(/\s+(?=https?:\/\/)/i),
        );
    const withScheme = cells.filter((cell) => /^https?:\/\//i.test(cell));
    const mayBeTitle =
      found === 0 &&
      hasSchemes &&
      !/\/|^www\.|:\d/i.test(cells[0] ?? "") &&
      /\.(?:txt|csv|tsv|xlsx?|md)$/i.test(cells[0] ?? "");
    const candidates =
      withScheme.length > 0 || mayBeTitle ? withScheme : cells.filter((cell) => typedUrl(cell)).slice(0, 1);
    if (candidates.length === 0 && (found > 0 || /:\/\/|^ht+ps?\W/i.test(line)))
      fail("expected an http(s) URL");
    for (const candidate of candidates) {
      if (/\s/.test(candidate))
        fail("text follows the URL; write a space in a URL as %20, and start a comment with #");
      if (candidate.includes("\ufffd")) fail("the URL is not UTF-8; save the file as UTF-8");
      yield typedUrl(candidate) ?? fail("the URL is malformed");
      found++;
    }
  }
  if (found === 0)
    throw new OptionError(`${file} lists no URLs${text.includes("\0") ? "; save it as UTF-8 text" : ""}`);
}
