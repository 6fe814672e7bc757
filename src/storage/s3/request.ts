// Makes a request to S3, and retries it if S3 fails or the connection breaks.
import { systemReason } from "../../message/error.js";
import { FinalFailure, type HttpReply } from "../http-source.js";
import { readWholeBody } from "../node/http-request.js";
import { sleep } from "../request-pacer.js";
import { S3Error } from "./error.js";
import { S3Exchange, type S3Request } from "./exchange.js";
import { parseXml } from "./xml.js";

/** The delays between this many attempts add up to about a minute. */
const MAX_ATTEMPTS = 12;
/** A server that has never responded is probably a wrong setting, so it gets only this many. */
const MIN_ATTEMPTS = 4;
/** Attempts that time out are slow, so after this long only `MIN_ATTEMPTS` are made. */
const MAX_RETRYING_MS = 120_000;
const FIRST_RETRY_DELAY_MS = 50;
const MAX_RETRY_DELAY_MS = 20_000;
const RETRYABLE_S3_CODES = new Set([
  "RequestTimeout",
  "ConditionalRequestConflict",
  "InternalError",
  "SlowDown",
]);

/**
 * Sends a request for the object or bucket at an `s3://` URL. A successful response is passed to `onSuccess`, and a
 * failure there, such as a broken body, is retried too. Any other response throws an `S3Error`.
 */
export async function requestS3<T>(
  s3Url: string,
  request: S3Request,
  onSuccess: (reply: HttpReply) => T | Promise<T>,
): Promise<T> {
  const { signal } = request;
  const exchange = await S3Exchange.prepare(s3Url, request);
  const startTime = Date.now();
  for (let attempt = 1; ; attempt++) {
    try {
      return await onSuccess(await exchange.send());
    } catch (cause) {
      signal?.throwIfAborted();
      const isPatient = exchange.isServerKnown && Date.now() - startTime < MAX_RETRYING_MS;
      const maxAttempts = isPatient ? MAX_ATTEMPTS : MIN_ATTEMPTS;
      if (cause instanceof S3Error) cause.followsUnknownOutcome = exchange.hasUnknownOutcome;
      if (!isRetryable(cause) || attempt >= maxAttempts) throw asS3Failure(cause, exchange.url().origin);
      exchange.hasUnknownOutcome = true;
      await sleep(retryDelayMs(attempt), signal);
    }
  }
}

/** Checks the response to the upload of an object or a part, and returns its ETag. */
export async function readUploadReply(reply: HttpReply): Promise<string | undefined> {
  const body = await readWholeBody(reply);
  const etag = reply.header("etag");
  const document = parseXml(body);
  if (document.all("Error").length > 0) throw new S3Error(reply.status, document);
  // A log-in page or a web console answers anything with 200.
  if (!etag && body.length > 0) throw new FinalFailure("s3-failed", "the server's answer confirms no upload");
  return etag;
}

function asS3Failure(cause: unknown, origin: string): FinalFailure {
  if (cause instanceof FinalFailure) return cause;
  return new FinalFailure("s3-failed", `${origin}: ${systemReason(cause)}`, { cause });
}

function isRetryable(error: unknown): boolean {
  // Any other error is a failure of the connection.
  if (!(error instanceof S3Error)) return !(error instanceof FinalFailure);
  // A busy server has been tried for long enough already.
  if (error.isBusy) return false;
  const isServerFault = error.status >= 500 && error.status !== 501;
  return isServerFault || RETRYABLE_S3_CODES.has(error.s3Code);
}

/** Backs off exponentially. Up to half of each delay is dropped at random, so that clients do not retry in step. */
function retryDelayMs(attempt: number): number {
  const delay = Math.min(MAX_RETRY_DELAY_MS, FIRST_RETRY_DELAY_MS * 2 ** (attempt - 1));
  return delay * (0.5 + Math.random() / 2);
}
