import { bodyOf, requestS3, S3Error, Xml } from "./request.js";
import { factsOf } from "./objects.js";

/** The requests of one multipart upload. */
export class Multipart {
  readonly #url: string;
  readonly #uploadId: string;
  readonly #etags: string[] = [];

  private constructor(url: string, uploadId: string) {
    this.#url = url;
    this.#uploadId = uploadId;
  }

  static async start(url: string): Promise<Multipart> {
    return new Multipart(
      url,
      Xml.parse(await requestS3(url, { method: "POST", query: { uploads: "" } }, bodyOf)).text("UploadId")!,
    );
  }

  async send(index: number, body: Uint8Array): Promise<void> {
    const query = { partNumber: String(index + 1), uploadId: this.#uploadId };
    this.#etags[index] = await requestS3(
      this.#url,
      { method: "PUT", query, body },
      (response) => response.resume().headers.etag!,
    );
  }

  /** With `ifAbsent` it leaves another object of that name alone, and returns `false`. */
  async complete(size: number, ifAbsent: boolean): Promise<boolean> {
    const parts = this.#etags.map(
      (etag, i) => `<Part><PartNumber>${i + 1}</PartNumber><ETag>${etag}</ETag></Part>`,
    );
    const body = Buffer.from(`<CompleteMultipartUpload>${parts.join("")}</CompleteMultipartUpload>`);
    const headers = { "Content-Type": "application/xml", "If-None-Match": ifAbsent ? "*" : undefined };
    try {
      await requestS3(
        this.#url,
        { method: "POST", query: { uploadId: this.#uploadId }, headers, body },
        async (response) => {
          // S3 answers 200 at once, and says only later whether it failed.
          const answer = Xml.parse(await bodyOf(response));
          if (answer.all("CompleteMultipartUploadResult").length === 0) throw new S3Error(500, answer);
        },
      );
      return true;
    } catch (error) {
      if (!(error instanceof S3Error) || (error.status !== 412 && error.code !== "NoSuchUpload")) throw error;
      // An attempt whose answer was lost has used up the upload.
      const isOpen = await requestS3(
        this.#url,
        { query: { uploadId: this.#uploadId, "max-parts": "1" } },
        bodyOf,
      ).then(Boolean, () => false);
      if (!isOpen && (await factsOf(this.#url))?.size === size) return true;
      if (error.status === 412) return false;
      throw error;
    }
  }

  async abort(): Promise<void> {
    await requestS3(
      this.#url,
      { method: "DELETE", query: { uploadId: this.#uploadId }, signal: AbortSignal.timeout(5000) },
      bodyOf,
    );
  }
}
