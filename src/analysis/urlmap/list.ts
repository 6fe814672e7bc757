// Reads the URLs of a text file, which may be a plain list or a table with a `url` column.
import { MAX_URL_LENGTH } from "../../content/references.js";
import { WarcsmithError } from "../../message/error.js";
import { quote, WarcError } from "../../message/problem.js";
import { parseLines } from "../../read/node/text-lines.js";
import type { ReadOptions } from "../../read/reader.js";

const WITH_SCHEME = /^[a-z][\w+.-]*:[^\s,;]/iu;
const BARE_HOST = /^[\p{L}\d_-]+(?:\.[\p{L}\d_-]+)+(?:[/:?]|$)/iu;
const SURT_KEY = /^[\w,:-]+\)\//iu;

function looksLikeUrl(token: string): boolean {
  return WITH_SCHEME.test(token) || BARE_HOST.test(token) || SURT_KEY.test(token) || token.startsWith("/");
}

/** The first token of some text: a string in double quotes, or everything up to white space. */
function firstToken(text: string): string {
  const [, quoted, bare = ""] = /^[\s\u200b]*(?:"((?:[^"]|"")*)"|(\S*))/.exec(text)!;
  return quoted?.replaceAll('""', '"').trim() ?? bare;
}

/** A pattern that matches each cell of a line, whether it is quoted or not. */
function cellPattern(separator: string): RegExp {
  return new RegExp(`(?<=^|[${separator}])(?:\\s*"(?:[^"]|"")*"|[^${separator}]*)`, "g");
}

function invalidLine(reason: string): WarcsmithError {
  return new WarcsmithError("invalid-list", reason);
}

/** Takes a list line by line. Until the first URL, a line may be a title or a table's header. */
class UrlListParser {
  hasTitle = false;
  hasUrl = false;
  /** Where the URLs are, once a header has shown that the list is a table. */
  #table: { cellPattern: RegExp; urlColumn: number } | undefined;

  /** The URL on a line, or `undefined` if the line is blank, a comment, a title or a header. */
  parseLine(line: string): string | undefined {
    const token = firstToken(this.#urlCell(line));
    const isCommentOrEmptyRow = /^(?:#|[,;|]*$)/.test(token);
    if (isCommentOrEmptyRow) return undefined;
    if (token.length > MAX_URL_LENGTH) throw invalidLine("the URL is over the limit of 64 KiB");
    if (/[\0-\x1f\x7f\ufffd]/.test(token))
      throw invalidLine(
        `${quote(token)} is not a URL in UTF-8; the file is no archive, so it was read as a list`,
      );
    if (looksLikeUrl(token)) {
      this.hasUrl = true;
      return token;
    }
    const isRepeatedHeader = /^url$/i.test(token) && (this.hasUrl || this.#table !== undefined);
    if (isRepeatedHeader) return undefined;
    if (this.hasUrl) throw invalidLine(`${quote(token)} is not a URL; start a comment with #`);
    this.#readTitleOrHeader(line);
    return undefined;
  }

  #urlCell(line: string): string {
    if (!this.#table) return line;
    return line.match(this.#table.cellPattern)?.[this.#table.urlColumn] ?? "";
  }

  #readTitleOrHeader(line: string): void {
    const separator = /[,;|\t]/.exec(line)?.[0];
    const names = separator === undefined ? [line] : line.split(separator);
    const urlColumn = names.findIndex((name) => /^\s*"?url"?\s*$/i.test(name));
    if (urlColumn < 0) this.hasTitle = true;
    else if (separator !== undefined) this.#table = { cellPattern: cellPattern(separator), urlColumn };
  }
}

/** Yields a list's URLs, many at a time. Each is the first token of its line, or of the column that is headed `url`. */
export async function* listedUrls(path: string, options: ReadOptions): AsyncGenerator<string[], void> {
  const parser = new UrlListParser();
  yield* parseLines(path, options, "unreadable", (line) => parser.parseLine(line));
  if (parser.hasTitle && !parser.hasUrl) {
    const detail = "it is no archive, and no line of it starts with a URL";
    throw new WarcError({ code: "unreadable", file: options.name ?? path, offset: 0, detail });
  }
}
