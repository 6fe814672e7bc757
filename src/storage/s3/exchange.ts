// Signs one request to S3, and sends it to the bucket's region.
import { hash } from "node:crypto";
import { AwsV4Signer } from "aws4fetch";
import { percentEscape } from "../../message/bytes.js";
import { messageOf, WarcsmithError } from "../../message/error.js";
import { FinalFailure, type HttpReply } from "../http-source.js";
import { sendRequest } from "../node/http-request.js";
import { isBusyReply, sendPaced, whyGivenUp } from "../request-pacer.js";
import { splitS3 } from "./address.js";
import { S3Error } from "./error.js";
import { currentKeys, forgetKeys } from "./keys.js";
import { type S3Settings, s3Settings } from "./settings.js";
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

/** The statuses with which S3 may say that a bucket is in another region. */
const WRONG_REGION_STATUSES = new Set([301, 307, 400]);
/** How many regions one request may be sent to. */
const MAX_REGIONS = 3;
const EXPIRED_KEYS_S3_CODE = /^(?:ExpiredToken|TokenRefreshRequired)$/;
/** This is longer than for other servers, because S3 may be silent while it joins the parts of a large object. */
const TIMEOUT_SECONDS = 60;

/** The origins that have responded to this process. */
const reachedOrigins = new Set<string>();
/** The regions that S3 has redirected to, keyed by endpoint and bucket. */
const bucketRegions = new Map<string, string>();
const signingKeyCache = new Map<string, ArrayBuffer>();

/** One request to S3, which can be sent several times. */
export class S3Exchange {
  /** Whether an attempt may have succeeded, although no response said so. */
  hasUnknownOutcome = false;
  readonly #settings: S3Settings;
  readonly #request: S3Request;
  readonly #bucket: string;
  readonly #key: string;
  readonly #headers: Record<string, string>;
  /** The bucket's key in `bucketRegions`. */
  readonly #regionKey: string;
  /** The region that this request is signed for. Another request may learn a better one while this is in flight. */
  #region: string;

  private constructor(s3Url: string, request: S3Request, settings: S3Settings) {
    const { bucket, key } = splitS3(s3Url);
    this.#settings = settings;
    this.#request = request;
    this.#bucket = bucket;
    this.#key = key;
    this.#regionKey = `${settings.endpoint} ${bucket}`;
    this.#region = bucketRegions.get(this.#regionKey) ?? settings.region;
    this.#headers = Object.fromEntries(definedEntries(request.headers));
    // With the body's hash signed, the server refuses a body that was corrupted on the way.
    if (!settings.isUnsigned) this.#headers["x-amz-content-sha256"] = hash("sha256", request.body ?? "");
    // A bucket with Object Lock accepts no upload without this.
    if (request.body) this.#headers["Content-MD5"] = hash("md5", request.body, "base64");
  }

  /** Throws if the URL or the settings have a mistake. */
  static async prepare(s3Url: string, request: S3Request): Promise<S3Exchange> {
    try {
      const exchange = new S3Exchange(s3Url, request, await s3Settings());
      exchange.url();
      return exchange;
    } catch (error) {
      return throwAsFinal(error);
    }
  }

  /** Whether the server has ever responded to this process. */
  get isServerKnown(): boolean {
    return reachedOrigins.has(this.url().origin);
  }

  /** Returns the request's http(s) URL. */
  url(): URL {
    const path = this.#key.split("/").map(encodeForAws).join("/");
    const url = new URL(`${this.#settings.bucketUrl(this.#bucket, this.#region)}/${path}`);
    url.search = definedEntries(this.#request.query)
      .map(([name, value]) => `${encodeForAws(name)}=${encodeForAws(value)}`)
      .join("&");
    return url;
  }

  /** Returns a successful response. It waits for a busy server, follows a bucket to its region and renews keys. */
  async send(): Promise<HttpReply> {
    const triedRegions = new Set<string>();
    let hasRenewedKeys = false;
    for (;;) {
      const url = this.url();
      triedRegions.add(this.#region);
      const reply = await sendPaced(url.origin, () => this.#signAndSend(url), this.#request.signal);
      if (reply.status < 300) return reply;
      const body = await readXml(reply);
      const error = new S3Error(reply.status, body);
      const region = redirectedRegion(reply, body);
      if (region !== undefined && !triedRegions.has(region) && triedRegions.size < MAX_REGIONS) {
        this.#region = region;
        bucketRegions.set(this.#regionKey, region);
      } else if (EXPIRED_KEYS_S3_CODE.test(error.s3Code) && !hasRenewedKeys) {
        forgetKeys(this.#settings);
        hasRenewedKeys = true;
      } else {
        error.isBusy = isBusyReply(reply);
        if (error.isBusy) error.message += `; ${whyGivenUp(reply)}`;
        throw error;
      }
    }
  }

  /** Each try is signed anew, because a signature is valid for only a few minutes. */
  async #signAndSend(url: URL): Promise<HttpReply> {
    const { method = "GET", body, signal } = this.#request;
    const headers = {
      "User-Agent": "warcsmith",
      ...(await this.#signedHeaders(method, url).catch(throwAsFinal)),
    };
    const { ca } = this.#settings;
    const reply = await sendRequest(url, {
      method,
      headers,
      body,
      signal,
      ca,
      timeoutSeconds: TIMEOUT_SECONDS,
    });
    reachedOrigins.add(url.origin);
    // A gateway may give up on a request that the server behind it still carries out.
    if (reply.status >= 500) this.hasUnknownOutcome ||= reply.status !== 501;
    return reply;
  }

  async #signedHeaders(method: string, url: URL): Promise<Record<string, string>> {
    const keys = await currentKeys(this.#settings);
    if (!keys) return this.#headers;
    const signer = new AwsV4Signer({
      ...keys,
      method,
      url: url.href,
      headers: this.#headers,
      service: "s3",
      region: this.#region,
      cache: signingKeyCache,
    });
    const signed = await signer.sign();
    return Object.fromEntries(signed.headers);
  }
}

function redirectedRegion(reply: HttpReply, body: XmlNode): string | undefined {
  const region = reply.header("x-amz-bucket-region") ?? body.text("Region") ?? "";
  return WRONG_REGION_STATUSES.has(reply.status) && /^[a-z\d-]+$/.test(region) ? region : undefined;
}

/** AWS's signatures need five more characters to be escaped than `encodeURIComponent` escapes. */
function encodeForAws(text: string): string {
  return encodeURIComponent(text).replace(/[!'()*]/g, percentEscape);
}

function definedEntries(fields: OptionalFields = {}): [name: string, value: string][] {
  return Object.entries(fields).filter((entry): entry is [string, string] => entry[1] !== undefined);
}

/** A mistake in the URL or the settings would recur, so callers must not retry it. */
function throwAsFinal(cause: unknown): never {
  const code = cause instanceof WarcsmithError ? cause.code : "s3-failed";
  throw new FinalFailure(code, messageOf(cause), { cause });
}
