// The error for a request that S3 refused.
import { FinalFailure } from "../http-source.js";
import type { XmlNode } from "./xml.js";

/** The status with which S3 refuses a request whose `If-Match` or `If-None-Match` does not hold. */
const PRECONDITION_FAILED = 412;
/** S3's message for these codes can quote the keys, so it is not shown. */
const CREDENTIAL_S3_CODE = /Signature|Token|Authorization|AccessKey/;
const MAX_MESSAGE_LENGTH = 300;

/** An error response from S3. Its `code` is always `s3-failed`. */
export class S3Error extends FinalFailure {
  /** The HTTP status. */
  readonly status: number;
  /** S3's own code, such as `NoSuchKey`, or "" if the response has none. */
  readonly s3Code: string;
  /** Whether an earlier attempt at the same request may have succeeded, although no response said so. */
  followsUnknownOutcome = false;
  /** Whether the server asked for the request to be made later, and kept doing so. */
  isBusy = false;

  constructor(status: number, body: XmlNode) {
    const s3Code = body.text("Code") ?? "";
    const summary = `S3 answered ${status} ${s3Code}`.trim();
    const reason = CREDENTIAL_S3_CODE.test(s3Code) ? "check the keys and the region" : body.text("Message");
    super("s3-failed", reason ? `${summary}: ${reason.slice(0, MAX_MESSAGE_LENGTH)}` : summary);
    this.status = status;
    this.s3Code = s3Code;
  }

  /** Whether the request's `If-Match` or `If-None-Match` did not hold. */
  get isPreconditionFailure(): boolean {
    return this.status === PRECONDITION_FAILED || this.s3Code === "PreconditionFailed";
  }
}
