import { decodeHTML } from "entities/decode";
import { HttpResponse } from "../../http/message.js";
import { firstBytes, KIB } from "../../message/bytes.js";
import { decodeText } from "../../message/charset.js";
import { toJson } from "../../message/escape.js";
import type { MediaType } from "../../message/media-type.js";
import { WarcError } from "../../message/problem.js";
import { HttpRecord } from "../../warc/http-record.js";
import { TargetRecord, type BaseRecord } from "../../warc/record.js";

export const PAGES_HEADER: string = JSON.stringify({
  format: "json-pages-1.0",
  id: "pages",
  title: "All Pages",
});

/** How far into a page its title is looked for. */
const HEAD_SIZE = 64 * KIB;

/** The line of pages.jsonl for a record that is a successful capture of an HTML page. */
export async function pageLine(record: BaseRecord): Promise<string | undefined> {
  const { url, date } = record;
  if (
    !(record instanceof TargetRecord) ||
    !["response", "resource", "revisit"].includes(record.type) ||
    !url ||
    !date
  )
    return undefined;
  const http = record instanceof HttpRecord ? record.tryHttp() : undefined;
  const type = (http ?? record).contentType;
  if (type?.essence !== "text/html" && type?.essence !== "application/xhtml+xml") return undefined;
  if (http instanceof HttpResponse && http.status !== 200) return undefined;
  return toJson({
    id: record.id?.replace(/^urn:uuid:/, ""),
    url,
    ts: date.toISOString().replace(".000", ""),
    title: await titleOf(record, type),
  });
}

async function titleOf(record: TargetRecord, type: MediaType): Promise<string | undefined> {
  // A page whose body is corrupt is still a page.
  const head = await firstBytes(record.content, HEAD_SIZE, (error) => error instanceof WarcError);
  const text = decodeText(head.subarray(0, HEAD_SIZE), type);
  for (const [, title] of text.matchAll(
    /<!--.*?(?:-->|$)|<(?:script|svg)\b.*?(?:<\/(?:script|svg)|$)|<title\b[^<>]*>(.*?)(?:<\/title|$)/gis,
  )) {
    if (title !== undefined)
      return (
        decodeHTML(title.slice(0, 2 * KIB))
          .replace(/\s+/g, " ")
          .trim() || undefined
      );
  }
  return undefined;
}
