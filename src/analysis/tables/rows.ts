// Makes the rows of `captures`, `pages` and `files`. Each row's values are in the order of the columns in columns.ts.
import { unescape } from "node:querystring";
import { detectType } from "../../content/detected-type.js";
import { dimensionsOf } from "../../content/image.js";
import { type LanguageDetector, threeLetterCode } from "../../content/natural-language.js";
import type { HtmlPage } from "../../content/page.js";
import type { PayloadSample } from "../../content/payload.js";
import { MediaType } from "../../message/media-type.js";
import { keyOf } from "../../store/capture.js";
import { timestampToMillis, toTimestamp } from "../../warc/date.js";
import type { CaptureMetadata } from "../capture-metadata.js";
import { domainOf, isIpAddress, reversedHost } from "../hosts.js";
import type { TableRow } from "./columns.js";

/** What was detected from a capture's content, as opposed to what its headers state. */
export interface DetectedProperties {
  readonly type: string | undefined;
  /** In ISO 639-1. */
  readonly language: string | undefined;
}

export async function detectProperties(
  capture: CaptureMetadata,
  content: PayloadSample | undefined,
  page: HtmlPage | undefined,
  detectLanguage: LanguageDetector | undefined,
): Promise<DetectedProperties> {
  return {
    type: content && (await detectType(content.bytes, MediaType.parse(capture.type))),
    language: page && detectLanguage?.(page.text),
  };
}

function tryParseUrl(url: string, base?: string): URL | undefined {
  return URL.canParse(url, base) ? new URL(url, base) : undefined;
}

function hostOf(url: URL | undefined): string | undefined {
  return url?.hostname.toLowerCase().replace(/\.$/, "") || undefined;
}

const TIME_OF_DAY = /\d\d:\d\d/;
const TIME_ZONE = /GMT|UTC?|Z$|[ :\d][+-]\d\d:?\d\d$|[ECMP][SD]T/;

/** The `Last-Modified` header as 14 digits, if it is a date. */
function lastModifiedOf({ lastModified }: CaptureMetadata): string | undefined {
  if (!lastModified || !TIME_OF_DAY.test(lastModified)) return undefined;
  // HTTP's oldest date format names no zone, and is in GMT like the others.
  const date = new Date(TIME_ZONE.test(lastModified) ? lastModified : `${lastModified} GMT`);
  const year = date.getUTCFullYear();
  return year >= 0 && year <= 9999 ? toTimestamp(date) : undefined;
}

function redirectTargetOf({ status = 0, location, url }: CaptureMetadata): string | undefined {
  if (status < 300 || status >= 400 || !location) return undefined;
  return tryParseUrl(location, url)?.href ?? location;
}

/** The values of the columns from `url_host_name` to `url_host_name_reversed`. */
function hostValues(host: string | undefined): TableRow {
  const labels = host && !isIpAddress(host) ? host.split(".") : [];
  const [last, secondLast, thirdLast, fourthLast, fifthLast] = labels.reverse();
  const byIcann = host ? domainOf(host, "icann") : undefined;
  const byPrivate = host ? domainOf(host, "private") : undefined;
  return [
    host,
    last,
    secondLast,
    thirdLast,
    fourthLast,
    fifthLast,
    byIcann?.suffix,
    byIcann?.domain,
    byPrivate?.suffix,
    byPrivate?.domain,
    host && reversedHost(host),
  ];
}

export function captureRow(
  capture: CaptureMetadata,
  page: HtmlPage | undefined,
  detected: DetectedProperties,
): TableRow {
  const url = tryParseUrl(capture.url);
  const type = MediaType.parse(capture.type);
  // A record that shares a compressed member with others has no length, and cannot be fetched by its offset.
  const offset = capture.length === undefined ? undefined : capture.offset;
  const commonCrawlSegment = /(?:^|\/)segments\/([^/]+)\//.exec(capture.file)?.[1];
  return [
    keyOf(capture.url),
    capture.url,
    ...hostValues(hostOf(url)),
    url?.protocol.slice(0, -1),
    url?.port ? Number(url.port) : undefined,
    url?.pathname,
    url?.search.slice(1) || undefined,
    timestampToMillis(capture.timestamp),
    capture.status,
    redirectTargetOf(capture),
    capture.digest,
    type?.essence,
    detected.type,
    page?.encoding ?? type?.charset,
    detected.language && threeLetterCode(detected.language),
    capture.truncated,
    capture.file,
    offset,
    capture.length,
    commonCrawlSegment,
    capture.id,
  ];
}

export function pageRow(capture: CaptureMetadata, page: HtmlPage, detected: DetectedProperties): TableRow {
  const host = hostOf(tryParseUrl(capture.url));
  const domain = host && (domainOf(host, "private").domain ?? host);
  return [
    capture.timestamp,
    lastModifiedOf(capture),
    domain,
    capture.url,
    MediaType.parse(capture.type)?.essence,
    detected.type,
    detected.language,
    page.title,
    page.text,
  ];
}

export function fileRow(
  capture: CaptureMetadata,
  content: PayloadSample,
  detected: DetectedProperties,
): TableRow {
  const path = tryParseUrl(capture.url)?.pathname ?? capture.url;
  const filename = unescape(path.split("/").at(-1)!);
  const extension = /.\.([a-z\d]{1,10})$/i.exec(filename)?.[1]!.toLowerCase();
  const dimensions = dimensionsOf(content.bytes, detected.type);
  return [
    capture.timestamp,
    lastModifiedOf(capture),
    capture.url,
    filename || undefined,
    extension,
    MediaType.parse(capture.type)?.essence,
    detected.type,
    content.size,
    content.hashes!.md5,
    content.hashes!.sha1,
    dimensions?.width,
    dimensions?.height,
  ];
}
