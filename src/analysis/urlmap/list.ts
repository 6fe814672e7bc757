import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { bytesOf } from "../../io/node/places.js";
import type { ReadOptions } from "../../io/reader.js";
import { quote, WarcError } from "../../message/problem.js";
import { MAX_URL } from "../../tools/content.js";

/** How many lines may come before the first URL and be taken for a title and a header. */
const MAX_TITLE = 10;
const looksLikeUrl = (token: string): boolean =>
  /:\/\/|^(?:urn|dns|mailto):|^[\w-]+(?:\.[\w-]+)+\/|^www\./i.test(token);

async function* linesOf(path: string, options: ReadOptions): AsyncIterable<string[]> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let partial = "";
  for await (const chunk of bytesOf(path, options)) {
    decoder ??= new TextDecoder(getBOMEncoding(chunk) ?? "utf-8");
    const lines = (partial + decoder.decode(chunk, { stream: true })).split(/\r\n|\r(?!$)|\n/);
    partial = lines.pop()!.slice(0, 2 * MAX_URL);
    yield lines;
  }
  yield [partial];
}

/** The first token of each line of a list, without comments, a title or a header. */
export async function* listedUrls(path: string, options: ReadOptions): AsyncGenerator<string[], void> {
  let title: string[] | undefined = [];
  /** A spreadsheet's separator, if the header shows that there are columns. */
  let separator: string | undefined;
  let number = 0;
  for await (const lines of linesOf(path, options)) {
    const urls: string[] = [];
    for (const line of lines) {
      number++;
      const [, quoted, bare = ""] = /^[\s\u200b]*(?:"((?:[^"]|"")*)"|(\S*))/.exec(line)!;
      const token = quoted?.replaceAll('""', '"').trim() ?? (separator ? bare.split(separator, 1)[0]! : bare);
      if (/^(?:#|[,;|]*$)/.test(token)) continue;
      const fault =
        token.length > MAX_URL
          ? "the URL is over the limit of 64 KiB"
          : /[\0-\x1f\x7f\ufffd]|^\\N$/.test(token) && `${quote(token)} is not a URL in UTF-8`;
      if (fault)
        throw new WarcError({
          code: "unreadable",
          file: options.name ?? path,
          offset: 0,
          detail: `line ${number}: ${fault}; it is no archive, so it was read as a list`,
        });
      if (title && !looksLikeUrl(token) && title.push(token) <= MAX_TITLE) {
        separator = /^"?url"?([,;|])/i.exec(line.trim())?.[1];
        continue;
      }
      urls.push(...(title && title.length > MAX_TITLE ? title : [token]));
      title = undefined;
    }
    yield urls;
  }
  yield title ?? [];
}
