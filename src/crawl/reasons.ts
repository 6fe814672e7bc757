// Why a URL failed or was skipped. The frontier stores a code, and the English is made from that when it is shown.
import { MAX_REDIRECTS } from "../capture/redirects.js";
import { messageOf } from "../message/error.js";
import { AddressRefused } from "../net/guard.js";
import { MAX_ASSET_NESTING, MAX_URL_LENGTH } from "./traps.js";

/** Why a URL of a crawl failed or was skipped. These codes are stable, and docs/crawling.md explains each. */
export type CrawlReasonCode =
  | "other-domain"
  | "rejected"
  | "not-accepted"
  | "depth-limit"
  | "page-limit"
  | "byte-limit"
  | "time-limit"
  | "url-too-long"
  | "path-repeats"
  | "nesting-too-deep"
  | "redirect-loop"
  | "too-many-redirects"
  | "robots-disallowed"
  | "robots-unavailable"
  | "robots-unreadable"
  | "address-refused"
  | "fetch-failed"
  | "http-error"
  | "truncated"
  | "sitemap-unreadable";

export interface CrawlReason {
  readonly code: CrawlReasonCode;
  /** What varies within one code, such as an HTTP status or an error's message. */
  readonly detail?: string | undefined;
}

const DESCRIPTIONS: Record<CrawlReasonCode, (detail: string) => string> = {
  "other-domain": () => "the link leads to another domain",
  rejected: () => "the link matches a reject pattern",
  "not-accepted": () => "the link matches no accept pattern",
  "depth-limit": () => "the link is beyond the depth limit",
  "page-limit": () => "the page limit was reached",
  "byte-limit": () => "the byte limit was reached",
  "time-limit": () => "the time limit was reached",
  "url-too-long": () => `the URL is over ${MAX_URL_LENGTH} characters`,
  "path-repeats": () => "the path repeats itself",
  "nesting-too-deep": () => `assets nest more than ${MAX_ASSET_NESTING} deep`,
  "redirect-loop": () => "the redirects form a loop",
  "too-many-redirects": () => `more than ${MAX_REDIRECTS} redirects`,
  "robots-disallowed": () => "robots.txt forbids it",
  "robots-unavailable": (status) => `robots.txt answered ${status}, which forbids everything`,
  "robots-unreadable": (message) => `robots.txt is unreadable (${message})`,
  "address-refused": (message) => message,
  "fetch-failed": (message) => message,
  "http-error": (status) => `the server answered ${status}`,
  truncated: (truncation) => `the response is truncated (${truncation})`,
  "sitemap-unreadable": (message) => `the sitemap is unreadable: ${message}`,
};

/** A reason in English. */
export function describeReason({ code, detail = "" }: CrawlReason): string {
  return DESCRIPTIONS[code](detail);
}

/** The reason for a request that threw this error. */
export function reasonForError(error: unknown): CrawlReason {
  return {
    code: error instanceof AddressRefused ? "address-refused" : "fetch-failed",
    detail: messageOf(error),
  };
}
