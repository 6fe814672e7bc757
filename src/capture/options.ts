// The options that every way of capturing shares.
import type { DialOptions } from "../net/dialer.js";
import { type FieldPair, toFields } from "../write/fields.js";
import type { FieldsInit } from "../write/new-record.js";
import type { Truncation } from "./transfer.js";

/** How the recording HTTP client connects, how long it waits, and what it stores. */
export interface ClientOptions extends DialOptions {
  /** Milliseconds to wait for a connection, and then for each byte. The default is 60,000, and 0 means no limit. */
  readonly readTimeout?: number | undefined;
  /** Milliseconds after which a response is cut off and marked as truncated. */
  readonly maxTime?: number | undefined;
  /** Bytes after which a response is cut off and marked as truncated. Its headers are always kept whole. */
  readonly maxLength?: number | undefined;
  /** Stores credentials as they were sent, instead of masking them. */
  readonly keepCredentials?: boolean | undefined;
  /** Whether a repeated payload is stored as a revisit record. The default is `true`. */
  readonly dedupe?: boolean | undefined;
}

/** The options of everything that makes its own requests, as opposed to forwarding those of a proxy's client. */
export interface FetchOptions extends ClientOptions {
  /** Lets links, assets and redirects reach any private address. */
  readonly allowPrivate?: boolean | undefined;
  /** Hosts that may have a private address, besides those of the URLs that you name. */
  readonly allowHosts?: readonly string[] | undefined;
  /** The `User-Agent` header. The default is `warcsmith/VERSION`. */
  readonly userAgent?: string | undefined;
  /** Headers to send with every request. Credentials among them do not follow a redirect to another origin. */
  readonly headers?: FieldsInit | undefined;
}

/** The headers that the options add to every request. */
export function configuredFields({ userAgent, headers }: FetchOptions): FieldPair[] {
  const userAgentFields: FieldPair[] = userAgent === undefined ? [] : [["User-Agent", userAgent]];
  return [...userAgentFields, ...toFields(headers)];
}

/** Whether a response was cut off by a limit that the user set, in which case the truncation is not a failure. */
export function isRequestedTruncation(truncation: Truncation, { maxTime }: ClientOptions): boolean {
  return truncation === "length" || (truncation === "time" && maxTime !== undefined);
}
