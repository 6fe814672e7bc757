// Signs and sends one request to S3, and retries it if S3 is busy or the connection breaks.
import { hash } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { AwsV4Signer } from "aws4fetch";
import { percentEscape } from "../../message/bytes.js";
import { messageOf, systemReason, WarcsmithError } from "../../message/error.js";
import { FinalFailure } from "../http-source.js";
import { sendRequest } from "../node/http-get.js";
import { splitS3 } from "./address.js";
import { s3Settings } from "./settings.js";
import { readXml, type XmlNode } from "./xml.js";

/** Query parameters or headers. Those whose value is `undefined` are left out. */
type OptionalFields = Readonly<Record<string, string | undefined>>;

export interface S3Request {
  /** The default is GET. */
  readonly method?: string;
  readonly query?: OptionalFields;
  readonly headers?: OptionalFields;
  readonly body?: Uint8Array;
  readonly signal?: AbortSignal | undefined;
}

/** The status with which S3 refuses a request whose `If-Match` or `If-None-Match` does not hold. */
export const PRECONDITION_FAILED = 412;

/** The delays between this many attempts add up to about a minute. */
const MAX_ATTEMPTS = 12;
/** A server that has never responded is probably a wrong setting, so it gets fewer attempts. */
const MAX_ATTEMPTS_IF_NEVER_REACHED = 4;
const FIRST_RETRY_DELAY_MS = 50;
const MAX_RETRY_DELAY_MS = 20_000;
const RETRYABLE_S3_CODES = new Set([
  "RequestTimeout",
  "ConditionalRequestConflict",
  "InternalError",
  "SlowDown",
]);
/** The statuses with which S3 may say that a bucket is in another region. */
const WRONG_REGION_STATUSES = new Set([301, 307, 400]);
/** S3's message for these codes can quote the keys, so it is not shown. */
const CREDENTIAL_S3_CODE = /Signature|Token|Authorization|AccessKey/;
const MAX_MESSAGE_LENGTH = 300;

/** The origins that have responded to this process. */
const reachedOrigins = new Set<string>();
/** The regions that S3 has redirected to, keyed by endpoint and bucket. */
const bucketRegions = new Map<string, string>();
const signingKeyCache = new Map<string, ArrayBuffer>();

/** An error response from S3. Its `code` is always `s3-failed`. */
export class S3Error extends FinalFailure {
  /** The HTTP status. */
  readonly status: number;
  /** S3's own code, such as `NoSuchKey`, or "" if the response has none. */
  readonly s3Code: string;

  constructor(status: number, body: XmlNode) {
    const s3Code = body.text("Code") ?? "";
    const summary = `S3 answered ${status} ${s3Code}`.trim();
    const reason = CREDENTIAL_S3_CODE.test(s3Code) ? "check the keys and the region" : body.text("Message");
    super("s3-failed", reason ? `${summary}: ${reason.slice(0, MAX_MESSAGE_LENGTH)}` : summary);
    this.status = status;
    this.s3Code = s3Code;
  }
}

/**
 * Sends a request for the object or bucket at an `s3://` URL. A successful response is passed to `onSuccess`, and a
 * failure there, such as a broken body, is retried too. Any other response throws an `S3Error`.
 */
export async function requestS3<T>(
  s3Url: string,
  request: S3Request,
  onSuccess: (response: IncomingMessage) => T | Promise<T>,
): Promise<T> {
  const { method = "GET", body, signal } = request;
  for (let attempt = 1; ; attempt++) {
    const { url, headers, regionKey } = await signRequest(s3Url, request).catch(throwAsFinal);
    try {
      const response = await sendRequest(
        url,
        { method, headers: { "User-Agent": "warcsmith", ...headers }, signal },
        body,
      );
      reachedOrigins.add(url.origin);
      if (response.statusCode! < 300) return await onSuccess(response);
      const error = new S3Error(response.statusCode!, await readXml(response));
      const region = redirectedRegion(response);
      if (region === undefined || region === bucketRegions.get(regionKey)) throw error;
      bucketRegions.set(regionKey, region);
    } catch (cause) {
      signal?.throwIfAborted();
      const maxAttempts = reachedOrigins.has(url.origin) ? MAX_ATTEMPTS : MAX_ATTEMPTS_IF_NEVER_REACHED;
      if (!isRetryable(cause) || attempt >= maxAttempts) throw asS3Failure(cause, url);
      await sleep(retryDelayMs(attempt), undefined, { signal });
    }
  }
}

/** A mistake in the URL or the settings would recur, so callers must not retry it. */
function throwAsFinal(cause: unknown): never {
  const code = cause instanceof WarcsmithError ? cause.code : "s3-failed";
  throw new FinalFailure(code, messageOf(cause), { cause });
}

function asS3Failure(cause: unknown, url: URL): FinalFailure {
  if (cause instanceof S3Error) return cause;
  return new FinalFailure("s3-failed", `${url.origin}: ${systemReason(cause)}`, { cause });
}

function isRetryable(error: unknown): boolean {
  // Anything but a response from S3 is a failure of the connection.
  if (!(error instanceof S3Error)) return true;
  const isServerFault = error.status >= 500 && error.status !== 501;
  return isServerFault || error.status === 429 || RETRYABLE_S3_CODES.has(error.s3Code);
}

/** Backs off exponentially. Up to half of each delay is dropped at random, so that clients do not retry in step. */
function retryDelayMs(attempt: number): number {
  const delay = Math.min(MAX_RETRY_DELAY_MS, FIRST_RETRY_DELAY_MS * 2 ** (attempt - 1));
  return delay * (0.5 + Math.random() / 2);
}

function redirectedRegion(response: IncomingMessage): string | undefined {
  const region = String(response.headers["x-amz-bucket-region"] ?? "");
  return WRONG_REGION_STATUSES.has(response.statusCode!) && /^[a-z\d-]+$/.test(region) ? region : undefined;
}

interface SignedRequest {
  readonly url: URL;
  readonly headers: Record<string, string>;
  /** The bucket's key in `bucketRegions`. */
  readonly regionKey: string;
}

/** Builds a request's http(s) URL and its headers, which are signed unless the settings have no keys. */
async function signRequest(s3Url: string, request: S3Request): Promise<SignedRequest> {
  const { bucket, key } = splitS3(s3Url);
  const settings = s3Settings();
  const regionKey = `${settings.endpoint} ${bucket}`;
  const region = bucketRegions.get(regionKey) ?? settings.region;
  const path = key.split("/").map(encodeForAws).join("/");
  const url = new URL(`${bucketUrl(bucket, region, settings.endpoint)}/${path}`);
  url.search = definedEntries(request.query)
    .map(([name, value]) => `${encodeForAws(name)}=${encodeForAws(value)}`)
    .join("&");
  const headers = Object.fromEntries(definedEntries(request.headers));
  if (!settings.keys) return { url, headers, regionKey };

  // With the body's hash signed, the server refuses a body that was corrupted on the way.
  headers["x-amz-content-sha256"] = hash("sha256", request.body ?? "");
  const signer = new AwsV4Signer({
    ...settings.keys,
    method: request.method ?? "GET",
    url: url.href,
    headers,
    service: "s3",
    region,
    cache: signingKeyCache,
  });
  const signed = await signer.sign();
  return { url, headers: Object.fromEntries(signed.headers), regionKey };
}

/** At Amazon, a bucket is a subdomain if its name is a valid DNS label. Otherwise it is the start of the path. */
function bucketUrl(bucket: string, region: string, endpoint: string | undefined): string {
  if (endpoint) return `${endpoint}/${bucket}`;
  const domain = region.startsWith("cn-") ? "amazonaws.com.cn" : "amazonaws.com";
  const host = `s3.${region}.${domain}`;
  return /^[a-z\d-]+$/.test(bucket) ? `https://${bucket}.${host}` : `https://${host}/${bucket}`;
}

/** AWS's signatures need five more characters to be escaped than `encodeURIComponent` escapes. */
function encodeForAws(text: string): string {
  return encodeURIComponent(text).replace(/[!'()*]/g, percentEscape);
}

function definedEntries(fields: OptionalFields = {}): [name: string, value: string][] {
  return Object.entries(fields).filter((entry): entry is [string, string] => entry[1] !== undefined);
}
