import { parsedLines } from "../../read/node/text-lines.js";
import type { ReadOptions } from "../../read/reader.js";
import { quote, WarcError } from "../../message/problem.js";
import { MAX_URL } from "../../content/payload.js";

/** With a scheme or without, or as a key. */
const URL_LIKE = /^[a-z][\w+.-]*:[^\s,;]|^[\p{L}\d_-]+(?:\.[\p{L}\d_-]+)+(?:[/:?]|$)|^[\w,:-]+\)\/|^\//iu;
const CELL = /^[\s\u200b]*(?:"((?:[^"]|"")*)"|(\S*))/;
const cellsBetween = (separator: string): RegExp =>
  new RegExp(`(?<=^|[${separator}])(?:\\s*"(?:[^"]|"")*"|[^${separator}]*)`, "g");

/** The first token of each line of a list, without comments or a title. Under a header, it is the column `url`. */
export async function* listedUrls(path: string, options: ReadOptions): AsyncGenerator<string[], void> {
  let table: { cells: RegExp; column: number } | undefined;
  let hasTitle = false;
  let hasUrl = false;
  const urlIn = (line: string): string | undefined => {
    const cells = table && line.match(table.cells);
    const [, quoted, bare = ""] = CELL.exec(cells ? (cells[table!.column] ?? "") : line)!;
    const token = quoted?.replaceAll('""', '"').trim() ?? bare;
    if (/^(?:#|[,;|]*$)/.test(token)) return undefined;
    if (token.length > MAX_URL) throw new Error("the URL is over the limit of 64 KiB");
    if (/[\0-\x1f\x7f\ufffd]/.test(token))
      throw new Error(
        `${quote(token)} is not a URL in UTF-8; the file is no archive, so it was read as a list`,
      );
    if (URL_LIKE.test(token)) return ((hasUrl = true), token);
    if (/^url$/i.test(token) && (hasUrl || table)) return undefined;
    if (hasUrl) throw new Error(`${quote(token)} is not a URL; start a comment with #`);
    const separator = /[,;|\t]/.exec(line)?.[0] ?? "\n";
    const column = line.split(separator).findIndex((name) => /^\s*"?url"?\s*$/i.test(name));
    if (column >= 0 && separator !== "\n") table = { cells: cellsBetween(separator), column };
    hasTitle ||= column < 0;
    return undefined;
  };
  yield* parsedLines(path, options, "unreadable", urlIn);
  const detail = "it is no archive, and no line of it starts with a URL";
  if (hasTitle && !hasUrl)
    throw new WarcError({ code: "unreadable", file: options.name ?? path, offset: 0, detail });
}
