// The rows of the tables that have one for a capture.
import { unescape } from "node:querystring";
import { keyOf } from "../../store/capture.js";
import { MediaType } from "../../message/media-type.js";
import type { PayloadSample, Page } from "../../content/payload.js";
import { timeOf, toTimestamp } from "../../warc/date.js";
import type { Captured } from "../captured.js";
import { domainOf, isAddress, reversedHost } from "../hosts.js";
import type { Value } from "./columns.js";
import { dimensionsOf, threeLetterCode } from "./detect.js";

export interface Findings {
  readonly detected: string | undefined;
  readonly language: string | undefined;
}

const parsed = (url: string, base?: string): URL | undefined =>
  URL.canParse(url, base) ? new URL(url, base) : undefined;
const hostOf = (url: URL | undefined): string | undefined =>
  url?.hostname.toLowerCase().replace(/\.$/, "") || undefined;

function lastModified({ lastModified: text }: Captured): string | undefined {
  // HTTP's oldest date format names no zone, and is in GMT like the others.
  const date =
    text && /\d\d:\d\d/.test(text)
      ? new Date(/GMT|UTC?|Z$|[ :\d][+-]\d\d:?\d\d$|[ECMP][SD]T/.test(text) ? text : `${text} GMT`)
      : undefined;
  return date && date.getUTCFullYear() >= 0 && date.getUTCFullYear() <= 9999 ? toTimestamp(date) : undefined;
}

export function captureRow(
  capture: Captured,
  page: Page | undefined,
  { detected, language }: Findings,
): Value[] {
  const { status = 0, location } = capture;
  const url = parsed(capture.url);
  const host = hostOf(url);
  const labels = host && !isAddress(host) ? host.split(".").reverse() : [];
  const [registry, own] = [false, true].map((isPrivate) => (host ? domainOf(host, isPrivate) : undefined));
  const type = MediaType.parse(capture.type);
  return [
    keyOf(capture.url),
    capture.url,
    host,
    ...[0, 1, 2, 3, 4].map((i) => labels[i]),
    registry?.suffix,
    registry?.domain,
    own?.suffix,
    own?.domain,
    host && reversedHost(host),
    url?.protocol.slice(0, -1),
    url?.port ? Number(url.port) : undefined,
    url?.pathname,
    url?.search.slice(1) || undefined,
    timeOf(capture.timestamp),
    capture.status,
    status >= 300 && status < 400 && location ? (parsed(location, capture.url)?.href ?? location) : undefined,
    capture.digest,
    type?.essence,
    detected,
    page?.encoding ?? type?.charset,
    language && threeLetterCode(language),
    capture.truncated,
    capture.file,
    capture.length === undefined ? undefined : capture.offset,
    capture.length,
    /(?:^|\/)segments\/([^/]+)\//.exec(capture.file)?.[1],
    capture.id,
  ];
}

export function pageRow(capture: Captured, page: Page, { detected, language }: Findings): Value[] {
  const { timestamp, url, type } = capture;
  const host = hostOf(parsed(url));
  const domain = host && (domainOf(host, true).domain ?? host);
  return [
    timestamp,
    lastModified(capture),
    domain,
    url,
    MediaType.parse(type)?.essence,
    detected,
    language,
    page.title,
    page.text,
  ];
}

export function fileRow(
  capture: Captured,
  { bytes, size, hashes }: PayloadSample,
  { detected }: Findings,
): Value[] {
  const { timestamp, url, type } = capture;
  const name = unescape((parsed(url)?.pathname ?? url).split("/").at(-1)!);
  const extension = /.\.([a-z\d]{1,10})$/i.exec(name)?.[1]!.toLowerCase();
  const [width, height] = dimensionsOf(bytes, detected);
  const stated = MediaType.parse(type)?.essence;
  return [
    timestamp,
    lastModified(capture),
    url,
    name || undefined,
    extension,
    stated,
    detected,
    size,
    hashes!.md5,
    hashes!.sha1,
    width,
    height,
  ];
}
