// The links of the Memento protocol (RFC 7089). `collectionUrl` is the collection's URL, with its trailing slash.
import type { Capture } from "../store/capture.js";
import { headerSafe } from "./http.js";
import { httpDate } from "./time.js";

/** Clients refuse a response head of many kilobytes, so a URL longer than this appears in the header only once. */
const MAX_REPEATED_URL_LENGTH = 2000;

function link(url: string, attributes: string): string {
  return `<${headerSafe(url)}>; ${attributes}`;
}

export function originalLink(url: string): string {
  return link(url, 'rel="original"');
}

export function timeGateLink(collectionUrl: string, url: string): string {
  return link(collectionUrl + url, 'rel="timegate"');
}

export function timeMapLink(collectionUrl: string, url: string, relation: "timemap" | "self"): string {
  return link(`${collectionUrl}timemap/link/${url}`, `rel="${relation}"; type="application/link-format"`);
}

export function mementoLink(
  collectionUrl: string,
  { timestamp, url }: Capture,
  relation = "memento",
): string {
  return link(`${collectionUrl}${timestamp}/${url}`, `rel="${relation}"; datetime="${httpDate(timestamp)}"`);
}

/** The value of the `Link` header for a capture. */
export function linkHeaderOf(collectionUrl: string, capture: Capture): string {
  const { url } = capture;
  if (url.length > MAX_REPEATED_URL_LENGTH) return originalLink(url);
  return [
    originalLink(url),
    timeGateLink(collectionUrl, url),
    timeMapLink(collectionUrl, url, "timemap"),
    mementoLink(collectionUrl, capture),
  ].join(", ");
}
