// Makes the lines of a WACZ's pages/pages.jsonl, which lists the pages that a viewer offers.
import { extractFromHtml } from "../../content/html/extract.js";
import { isHtmlType, payloadKind } from "../../content/payload-type.js";
import { HttpResponse } from "../../http/message.js";
import { firstBytes, KIB } from "../../message/bytes.js";
import { decodeText } from "../../message/charset.js";
import { toJson } from "../../message/escape.js";
import type { MediaType } from "../../message/media-type.js";
import { WarcError } from "../../message/problem.js";
import { HttpRecord } from "../../warc/http-record.js";
import { type BaseRecord, TargetRecord } from "../../warc/record.js";

/** The first line of pages.jsonl. */
export const PAGES_HEADER: string = JSON.stringify({
  format: "json-pages-1.0",
  id: "pages",
  title: "All Pages",
});

const CAPTURE_TYPES = new Set(["response", "resource", "revisit"]);
/** How much of a page is searched for its title. */
const TITLE_SEARCH_SIZE = 64 * KIB;

/** The line for a record that is a successful capture of an HTML page. Any other record gives `undefined`. */
export async function pageLine(record: BaseRecord): Promise<string | undefined> {
  const { url, date } = record;
  if (!(record instanceof TargetRecord) || !CAPTURE_TYPES.has(record.type) || !url || !date) return undefined;
  const http = record instanceof HttpRecord ? record.tryHttp() : undefined;
  const type = (http ?? record).contentType;
  if (!isHtmlType(type)) return undefined;
  if (http instanceof HttpResponse && http.status !== 200) return undefined;
  return toJson({
    id: record.id?.replace(/^urn:uuid:/, ""),
    url,
    ts: date.toISOString().replace(".000", ""),
    title: await titleOf(record, type),
  });
}

async function titleOf(record: TargetRecord, type: MediaType | undefined): Promise<string | undefined> {
  // A page with a corrupt body is still listed, with any title that comes before the damage.
  const start = await firstBytes(record.content, TITLE_SEARCH_SIZE, (error) => error instanceof WarcError);
  const html = decodeText(start.subarray(0, TITLE_SEARCH_SIZE), type);
  return extractFromHtml(html, { isXml: payloadKind(type) === "xhtml" }).title;
}
