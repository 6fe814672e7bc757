// Reading, listing and deleting objects. Each is named by its s3:// URL.
import { unescape } from "node:querystring";
import { WarcError } from "../../message/problem.js";
import { messageOf } from "../../message/error.js";
import { httpSource } from "../http-source.js";
import type { StreamSource } from "../source.js";
import { replyOf } from "../node/http-get.js";
import { mapConcurrently } from "../../runtime/concurrency.js";
import { splitS3 } from "./address.js";
import { bodyOf, requestS3, S3Error, Xml } from "./request.js";

export interface ObjectFacts {
  readonly size: number;
  readonly etag: string;
}

export function failedAt(file: string, code: "unreadable" | "unwritable"): (cause: unknown) => never {
  return (cause) => {
    if (cause instanceof WarcError) throw cause;
    const detail = `cannot ${code === "unreadable" ? "read" : "write"}: ${messageOf(cause)}`;
    throw new WarcError({ code, file, offset: 0, detail }, { cause });
  };
}

function absent(url: string): (error: unknown) => undefined {
  return (error) =>
    error instanceof S3Error && error.status === 404 && error.code !== "NoSuchBucket"
      ? undefined
      : failedAt(url, "unreadable")(error);
}

export function factsOf(url: string): Promise<ObjectFacts | undefined> {
  return requestS3(url, { method: "HEAD" }, (response) => ({
    size: Number(response.resume().headers["content-length"]),
    etag: response.headers.etag ?? "",
  })).catch(absent(url));
}

/** A whole object, or `length` bytes of it. */
export function findObject(url: string, start?: number, length?: number): Promise<Buffer | undefined> {
  const headers = { Range: start === undefined ? undefined : `bytes=${start}-${start + length! - 1}` };
  return requestS3(url, { headers }, bodyOf).catch(absent(url));
}

export async function readObject(url: string, start?: number, length?: number): Promise<Buffer> {
  return (await findObject(url, start, length)) ?? failedAt(url, "unreadable")("it is missing");
}

/** An object that is read by ranges. Once some of it is read, or given `etag`, it has to stay the same. */
export function objectSource(
  url: string,
  {
    name = url,
    etag,
    signal,
  }: { name?: string | undefined; etag?: string | undefined; signal?: AbortSignal | undefined },
): StreamSource {
  return httpSource(name, (headers) =>
    requestS3(url, { headers: { ...headers, "If-Match": etag }, signal }, (response) => {
      etag ??= response.headers.etag;
      return replyOf(response);
    }).catch((error: unknown) => {
      if (!(error instanceof S3Error)) throw error;
      if (error.status === 416)
        return {
          status: 416,
          header: (): undefined => undefined,
          body: (async function* () {})(),
          cancel(): void {},
        };
      if (error.status === 412) error.message = "the object changed while it was read";
      if (error.code === "NoSuchKey") error.message = "there is no such object; a prefix ends in a slash";
      throw error;
    }),
  );
}

/** The URLs under a prefix, in byte order. With `folders`, those of the prefixes one level down. */
export async function* listObjects(
  prefix: string,
  { folders = false, limit }: { folders?: boolean; limit?: number } = {},
): AsyncGenerator<string, void> {
  try {
    const { bucket, key } = splitS3(prefix);
    let token: string | undefined;
    do {
      const query = {
        "list-type": "2",
        "encoding-type": "url",
        prefix: key,
        delimiter: folders ? "/" : undefined,
        "max-keys": limit?.toString(),
        "continuation-token": token,
      };
      const page = Xml.parse(await requestS3(`s3://${bucket}`, { query }, bodyOf));
      if (page.text("IsTruncated") === undefined) throw new Error("the server's answer is no listing of S3");
      const isEncoded = page.text("EncodingType") === "url";
      for (const entry of page.all(folders ? "CommonPrefixes" : "Contents")) {
        const name = entry.text(folders ? "Prefix" : "Key")!;
        yield `s3://${bucket}/${isEncoded ? unescape(name.replaceAll("+", " ")) : name}`;
      }
      token = page.text("IsTruncated") === "true" ? page.text("NextContinuationToken") : undefined;
    } while (token);
  } catch (error) {
    failedAt(prefix, "unreadable")(error);
  }
}

export async function deleteObject(url: string): Promise<void> {
  await requestS3(url, { method: "DELETE" }, bodyOf).catch(failedAt(url, "unwritable"));
}

export async function deletePrefix(prefix: string): Promise<void> {
  const urls: string[] = [];
  for await (const url of listObjects(prefix))
    if (urls.push(url) === 1000) await mapConcurrently(urls.splice(0), deleteObject);
  await mapConcurrently(urls, deleteObject);
}

/** With `ifAbsent` it leaves another object of that name alone, and returns `false`. */
export async function putObject(url: string, data: Uint8Array | string, ifAbsent = false): Promise<boolean> {
  const body = typeof data === "string" ? Buffer.from(data) : data;
  try {
    await requestS3(
      url,
      { method: "PUT", body, headers: { "If-None-Match": ifAbsent ? "*" : undefined } },
      bodyOf,
    );
    return true;
  } catch (error) {
    if (!(error instanceof S3Error && error.status === 412)) failedAt(url, "unwritable")(error);
    // What is there may be from an attempt whose answer was lost.
    return (await factsOf(url))?.size === body.length && (await readObject(url)).equals(body);
  }
}
