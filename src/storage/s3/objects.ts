// Reads, lists, writes and deletes S3 objects. Each is named by its `s3://` URL.
import { unescape } from "node:querystring";
import { messageOf, WarcsmithError } from "../../message/error.js";
import { WarcError } from "../../message/problem.js";
import { mapConcurrently } from "../../runtime/concurrency.js";
import { type HttpReply, httpSource, RANGE_NOT_SATISFIABLE } from "../http-source.js";
import { readWholeBody } from "../node/http-request.js";
import type { StreamSource } from "../source.js";
import { splitS3 } from "./address.js";
import { readUploadReply, requestS3 } from "./request.js";
import { S3Error } from "./error.js";
import { readXml, type XmlNode } from "./xml.js";

export interface ObjectMetadata {
  readonly size: number;
  readonly etag: string;
}

/** Wraps a failure in a `WarcError` that names the object, unless it already is one. */
export function objectError(url: string, code: "unreadable" | "unwritable", cause: unknown): WarcError {
  if (cause instanceof WarcError) return cause;
  const detail = `cannot ${code === "unreadable" ? "read" : "write"}: ${messageOf(cause)}`;
  return new WarcError({ code, file: url, offset: 0, detail }, { cause });
}

/** A missing bucket gives 404 too, but that is a mistake in the URL and must be reported. */
function isMissingObject(error: unknown): boolean {
  return error instanceof S3Error && error.status === 404 && error.s3Code !== "NoSuchBucket";
}

function metadataOf(reply: HttpReply): ObjectMetadata {
  reply.cancel();
  return { size: Number(reply.header("content-length")), etag: reply.header("etag") ?? "" };
}

/** Returns an object's size and ETag, or `undefined` if it does not exist. */
export async function objectMetadata(url: string): Promise<ObjectMetadata | undefined> {
  try {
    return await requestS3(url, { method: "HEAD" }, metadataOf);
  } catch (error) {
    if (isMissingObject(error)) return undefined;
    throw objectError(url, "unreadable", error);
  }
}

/** Whether an output is known to exist already. */
export async function outputExists(url: string): Promise<boolean> {
  return (await lookForOutput(url)) === true;
}

/** Whether an output exists already. Keys that may only write are not told, and the result is then `undefined`. */
export async function lookForOutput(url: string): Promise<boolean | undefined> {
  try {
    await requestS3(url, { method: "HEAD" }, metadataOf);
    return true;
  } catch (error) {
    if (error instanceof S3Error && error.status === 403) return undefined;
    if (isMissingObject(error)) return false;
    throw objectError(url, "unwritable", error);
  }
}

/** Reads a whole object, or `length` bytes from `start`. The result is `undefined` if the object does not exist. */
export async function findObject(url: string, start?: number, length?: number): Promise<Buffer | undefined> {
  const range = start === undefined ? undefined : `bytes=${start}-${start + length! - 1}`;
  try {
    return await requestS3(url, { headers: { Range: range } }, readWholeBody);
  } catch (error) {
    if (isMissingObject(error)) return undefined;
    throw objectError(url, "unreadable", error);
  }
}

/** Like `findObject`, but throws if the object does not exist. */
export async function readObject(url: string, start?: number, length?: number): Promise<Buffer> {
  const bytes = await findObject(url, start, length);
  if (!bytes) throw objectError(url, "unreadable", "it is missing");
  return bytes;
}

interface ObjectSourceOptions {
  /** The name of the object in errors and warnings. The default is its URL. */
  readonly name?: string | undefined;
  /** The ETag that the object must have. The default is the one that it has at the first read. */
  readonly etag?: string | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** Opens an object to be read by ranges. Reading fails if the object changes. */
export function objectSource(url: string, options: ObjectSourceOptions): StreamSource {
  let etag = options.etag;
  return httpSource(options.name ?? url, async (headers) => {
    try {
      return await requestS3(
        url,
        { headers: { ...headers, "If-Match": etag }, signal: options.signal },
        (reply) => {
          etag ??= reply.header("etag");
          return reply;
        },
      );
    } catch (error) {
      if (!(error instanceof S3Error)) throw error;
      // The range starts after the object's end, which the caller treats as the end of the data.
      if (error.status === RANGE_NOT_SATISFIABLE) return emptyReply(error.status);
      if (error.isPreconditionFailure) error.message = "the object changed while it was read";
      if (error.s3Code === "NoSuchKey") error.message = "there is no such object; a prefix ends in a slash";
      throw error;
    }
  });
}

async function* noChunks(): AsyncIterable<Uint8Array> {}

function emptyReply(status: number): HttpReply {
  return { status, header: () => undefined, body: noChunks(), cancel: () => undefined };
}

interface ListObjectsOptions {
  /** Whether to list the prefixes one level down, and not the objects. */
  readonly folders?: boolean;
  /** How many entries to ask for in each request. The listing still continues to its end. */
  readonly limit?: number;
}

/** Yields the URLs of the objects under a prefix, in the byte order of their keys. */
export async function* listObjects(
  prefix: string,
  { folders = false, limit }: ListObjectsOptions = {},
): AsyncGenerator<string, void> {
  try {
    const { bucket, key } = splitS3(prefix);
    let continuationToken: string | undefined;
    do {
      const query = {
        "list-type": "2",
        "encoding-type": "url",
        prefix: key,
        delimiter: folders ? "/" : undefined,
        "max-keys": limit?.toString(),
        "continuation-token": continuationToken,
      };
      const page = await requestS3(`s3://${bucket}`, { query }, readXml);
      const isTruncated = page.text("IsTruncated");
      if (isTruncated === undefined)
        throw new WarcsmithError("s3-failed", "the server's answer is no listing of S3");
      continuationToken = isTruncated === "true" ? page.text("NextContinuationToken") : undefined;
      if (isTruncated === "true" && !continuationToken) {
        const message = "the server gave only part of the listing; it may not support ListObjectsV2";
        throw new WarcsmithError("s3-failed", message);
      }
      for (const listedKey of keysOnPage(page, folders)) yield `s3://${bucket}/${listedKey}`;
    } while (continuationToken);
  } catch (error) {
    throw objectError(prefix, "unreadable", error);
  }
}

function keysOnPage(page: XmlNode, folders: boolean): string[] {
  const keys = folders
    ? page.all("CommonPrefixes").map((entry) => entry.text("Prefix")!)
    : page.all("Contents").map((entry) => entry.text("Key")!);
  // A server that ignores the request for URL encoding does not state it.
  if (page.text("EncodingType") !== "url") return keys;
  return keys.map((key) => unescape(key.replaceAll("+", " ")));
}

/** Deletes an object. It is not an error if there is none. */
export async function deleteObject(url: string): Promise<void> {
  try {
    await requestS3(url, { method: "DELETE" }, readWholeBody);
  } catch (error) {
    throw objectError(url, "unwritable", error);
  }
}

const DELETE_BATCH_SIZE = 1000;

/** Deletes all of the objects under a prefix. */
export async function deletePrefix(prefix: string): Promise<void> {
  let batch: string[] = [];
  for await (const url of listObjects(prefix)) {
    batch.push(url);
    if (batch.length < DELETE_BATCH_SIZE) continue;
    await mapConcurrently(batch, deleteObject);
    batch = [];
  }
  await mapConcurrently(batch, deleteObject);
}

/**
 * Writes an object in one request. With `onlyIfAbsent`, an existing object is left alone, and the result is `false`.
 * A server that refuses the condition makes this throw. It never writes without the condition instead.
 */
export async function putObject(
  url: string,
  data: Uint8Array | string,
  onlyIfAbsent = false,
): Promise<boolean> {
  const body = typeof data === "string" ? Buffer.from(data) : data;
  const headers = { "If-None-Match": onlyIfAbsent ? "*" : undefined };
  try {
    await requestS3(url, { method: "PUT", body, headers }, readUploadReply);
    return true;
  } catch (error) {
    if (!(error instanceof S3Error && error.isPreconditionFailure))
      throw objectError(url, "unwritable", error);
    // The object may be this very one, written by an earlier attempt whose response was lost.
    return error.followsUnknownOutcome && hasContents(url, body);
  }
}

/** Whether an error, or its cause, says that the server does not implement `If-None-Match` for uploads. */
export function isConditionUnsupported(error: unknown): boolean {
  if (!(error instanceof S3Error)) return error instanceof Error && isConditionUnsupported(error.cause);
  if (error.status === 501 || /^(?:NotImplemented|NotSupported|UnsupportedHeader)$/.test(error.s3Code))
    return true;
  return error.status === 400 && /If-None-Match|conditional/i.test(error.message);
}

async function hasContents(url: string, expected: Uint8Array): Promise<boolean> {
  const metadata = await objectMetadata(url);
  if (metadata?.size !== expected.length) return false;
  const actual = await readObject(url);
  return actual.equals(expected);
}
