// Makes the lines of a WACZ's pages/pages.jsonl, which lists the pages that a viewer offers.
import { extractFromHtml } from "../../content/html/extract.js";
import { isHtml, isHtmlType, payloadKind } from "../../content/payload-type.js";
import { HttpResponse } from "../../http/message.js";
import { firstBytes, KIB, MIB } from "../../message/bytes.js";
import { decodeText } from "../../message/charset.js";
import { toJson } from "../../message/escape.js";
import type { MediaType } from "../../message/media-type.js";
import { WarcError } from "../../message/problem.js";
import { HttpRecord } from "../../warc/http-record.js";
import { type BaseRecord, TargetRecord } from "../../warc/record.js";
import { captureDateOf } from "../../cdx/entry.js";

/** The first line of pages.jsonl. */
export const PAGES_HEADER: string = JSON.stringify({
  format: "json-pages-1.0",
  id: "pages",
  title: "All Pages",
});

const CAPTURE_TYPES = new Set(["response", "resource", "revisit"]);
/** Most titles are in the first few kilobytes. Only a page without one there is read further. */
const TITLE_SEARCH_SIZES = [64 * KIB, 32 * MIB];

/** The line for a record that is a successful capture of an HTML page. Any other record gives `undefined`. */
export async function pageLine(record: BaseRecord): Promise<string | undefined> {
  const { url } = record;
  const date = captureDateOf(record);
  if (!(record instanceof TargetRecord) || !CAPTURE_TYPES.has(record.type) || !url || !date) return undefined;
  const http = record instanceof HttpRecord ? record.tryHttp() : undefined;
  const type = (http ?? record).contentType;
  if (http instanceof HttpResponse && http.status !== 200) return undefined;
  const isPage =
    payloadKind(type) === "unstated" ? isHtml(type, await startOf(record, KIB)) : isHtmlType(type);
  if (!isPage) return undefined;
  return toJson({
    id: record.id?.replace(/^urn:uuid:/, ""),
    url,
    ts: date.toISOString().replace(".000", ""),
    title: await titleOf(record, type),
  });
}

/** A page with a corrupt body is still listed, with any title that comes before the damage. */
async function startOf(record: TargetRecord, size: number): Promise<Uint8Array> {
  const bytes = await firstBytes(record.content, size, (error) => error instanceof WarcError);
  return bytes.subarray(0, size);
}

async function titleOf(record: TargetRecord, type: MediaType | undefined): Promise<string | undefined> {
  let title: string | undefined;
  for (const size of TITLE_SEARCH_SIZES) {
    const start = await startOf(record, size);
    title = extractFromHtml(decodeText(start, type), { isXml: payloadKind(type) === "xhtml" }).title;
    if (title || start.length < size) break;
  }
  return title;
}
