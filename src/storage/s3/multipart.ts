// The requests that make up one multipart upload to S3.
import type { IncomingMessage } from "node:http";
import { readWholeBody } from "../node/http-get.js";
import { objectMetadata } from "./objects.js";
import { PRECONDITION_FAILED, requestS3, S3Error } from "./request.js";
import { readXml } from "./xml.js";

/** An upload is aborted while the process is failing or exiting, so that must not take long. */
const ABORT_TIMEOUT_MS = 5000;

/** An object that is uploaded in parts. It does not appear in the bucket until `complete` succeeds. */
export class MultipartUpload {
  readonly #url: string;
  readonly #uploadId: string;
  readonly #partEtags: string[] = [];

  private constructor(url: string, uploadId: string) {
    this.#url = url;
    this.#uploadId = uploadId;
  }

  static async start(url: string): Promise<MultipartUpload> {
    const result = await requestS3(url, { method: "POST", query: { uploads: "" } }, readXml);
    return new MultipartUpload(url, result.text("UploadId")!);
  }

  /** Uploads one part. Parts are counted from 0, and may be sent in any order. */
  async sendPart(index: number, body: Uint8Array): Promise<void> {
    const query = { partNumber: String(index + 1), uploadId: this.#uploadId };
    this.#partEtags[index] = await requestS3(this.#url, { method: "PUT", query, body }, (response) => {
      response.resume();
      return response.headers.etag!;
    });
  }

  /**
   * Joins the parts, which total `size` bytes, into the object. With `onlyIfAbsent`, an existing object of that name
   * is left alone, and the result is `false`.
   */
  async complete(size: number, onlyIfAbsent: boolean): Promise<boolean> {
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
      const objectExists = error.status === PRECONDITION_FAILED;
      if (!objectExists && error.s3Code !== "NoSuchUpload") throw error;
      // A retry gets either of these errors if the first attempt succeeded but its response was lost.
      if (await this.#wasCompleted(size)) return true;
      if (objectExists) return false;
      throw error;
    }
  }

  /** Deletes the parts that have been uploaded. */
  async abort(): Promise<void> {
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

  /** Whether the upload no longer exists, and an object of its size does. */
  async #wasCompleted(size: number): Promise<boolean> {
    if (await this.#isInProgress()) return false;
    const metadata = await objectMetadata(this.#url);
    return metadata?.size === size;
  }

  async #isInProgress(): Promise<boolean> {
    try {
      await requestS3(this.#url, { query: { uploadId: this.#uploadId, "max-parts": "1" } }, readWholeBody);
      return true;
    } catch {
      return false;
    }
  }
}

/** S3 responds with 200 at once, and reports a failure only in the body. That is retried like a 500. */
async function checkCompletion(response: IncomingMessage): Promise<void> {
  const result = await readXml(response);
  if (result.all("CompleteMultipartUploadResult").length === 0) throw new S3Error(500, result);
}
