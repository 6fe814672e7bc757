// The requests that make up one multipart upload to S3.
import { randomUUID } from "node:crypto";
import { WarcsmithError } from "../../message/error.js";
import type { HttpReply } from "../http-source.js";
import { readWholeBody } from "../node/http-request.js";
import { readUploadReply, requestS3 } from "./request.js";
import { S3Error } from "./error.js";
import { readXml } from "./xml.js";

/** An upload is aborted while the process is failing or exiting, so that must not take long. */
const ABORT_TIMEOUT_MS = 5000;
/** The object's metadata has a random mark, by which an upload can tell its own object from another writer's. */
const MARK_HEADER = "x-amz-meta-warcsmith-upload";

/** An object that is uploaded in parts. It does not appear in the bucket until `complete` succeeds. */
export class MultipartUpload {
  readonly #url: string;
  readonly #uploadId: string;
  readonly #mark: string;
  readonly #partEtags: string[] = [];
  readonly #partsStopper = new AbortController();

  private constructor(url: string, uploadId: string, mark: string) {
    this.#url = url;
    this.#uploadId = uploadId;
    this.#mark = mark;
  }

  static async start(url: string): Promise<MultipartUpload> {
    const mark = randomUUID();
    const request = { method: "POST", query: { uploads: "" }, headers: { [MARK_HEADER]: mark } };
    const result = await requestS3(url, request, readXml);
    const uploadId = result.text("UploadId");
    if (!uploadId) throw new WarcsmithError("s3-failed", "the server's answer starts no upload");
    return new MultipartUpload(url, uploadId, mark);
  }

  /** Uploads one part. Parts are counted from 0, and may be sent in any order. */
  async sendPart(index: number, body: Uint8Array): Promise<void> {
    const query = { partNumber: String(index + 1), uploadId: this.#uploadId };
    const { signal } = this.#partsStopper;
    const etag = await requestS3(this.#url, { method: "PUT", query, body, signal }, readUploadReply);
    if (!etag) throw new WarcsmithError("s3-failed", `the server did not confirm part ${index + 1}`);
    this.#partEtags[index] = etag;
  }

  /**
   * Joins the parts into the object. With `onlyIfAbsent`, an existing object of that name is left alone, and the
   * result is `false`.
   */
  async complete(onlyIfAbsent: boolean): Promise<boolean> {
    const request = {
      method: "POST",
      query: { uploadId: this.#uploadId },
      headers: { "Content-Type": "application/xml", "If-None-Match": onlyIfAbsent ? "*" : undefined },
      body: this.#partList(),
    };
    try {
      await requestS3(this.#url, request, checkCompletion);
      return true;
    } catch (error) {
      if (!(error instanceof S3Error)) throw error;
      // A retry is refused if the first attempt succeeded but its response was lost.
      if (error.followsUnknownOutcome && (await this.#isOwnObjectThere())) return true;
      if (error.isPreconditionFailure) return false;
      throw error;
    }
  }

  /** Stops sending parts, and deletes those that have been uploaded. */
  async abort(): Promise<void> {
    this.#partsStopper.abort();
    const signal = AbortSignal.timeout(ABORT_TIMEOUT_MS);
    await requestS3(
      this.#url,
      { method: "DELETE", query: { uploadId: this.#uploadId }, signal },
      readWholeBody,
    );
  }

  #partList(): Buffer {
    const parts = this.#partEtags.map(
      (etag, index) => `<Part><PartNumber>${index + 1}</PartNumber><ETag>${etag}</ETag></Part>`,
    );
    return Buffer.from(`<CompleteMultipartUpload>${parts.join("")}</CompleteMultipartUpload>`);
  }

  /** An object that cannot be looked at does not count. */
  #isOwnObjectThere(): Promise<boolean> {
    const hasMark = (reply: HttpReply): boolean => {
      reply.cancel();
      return reply.header(MARK_HEADER) === this.#mark;
    };
    return requestS3(this.#url, { method: "HEAD" }, hasMark).catch(() => false);
  }
}

/** S3 responds with 200 at once, and reports a failure only in the body. A body that is cut short is retried. */
async function checkCompletion(reply: HttpReply): Promise<void> {
  const result = await readXml(reply);
  if (result.all("Error").length > 0) throw new S3Error(reply.status, result);
  if (result.all("CompleteMultipartUploadResult").length === 0) throw new S3Error(500, result);
}
