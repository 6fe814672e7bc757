// Reads and copies whole files, whether they are local, at an http(s) URL or in S3.
import { createHash } from "node:crypto";
import { createWriteStream, mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { systemReason } from "../../message/error.js";
import { WarcError } from "../../message/problem.js";
import { unreadable } from "../input.js";
import { isS3Url } from "../s3/address.js";
import type { Upload } from "../s3/upload.js";
import { sourceChunks } from "../source.js";
import { type OpenOptions, openSource, type WarcSource } from "./open.js";
import type { PendingFile } from "./pending-file.js";

/** Joins a name to a local folder or an S3 prefix. */
export function joinLocation(folder: string, name: string): string {
  return isS3Url(folder) ? `${folder.replace(/\/$/, "")}/${name}` : join(folder, name);
}

/** Makes a path absolute, so that it works from any working directory. A URL is returned as it is. */
export function absoluteLocation(pathOrUrl: string): string {
  return /^(?:s3|https?|file):\/\//i.test(pathOrUrl) ? pathOrUrl : resolve(pathOrUrl);
}

/** Creates a local folder and its parents. An S3 prefix does not need to be created. */
export function makeFolder(folder: string): void {
  if (isS3Url(folder)) return;
  try {
    mkdirSync(folder, { recursive: true });
  } catch (cause) {
    const detail = `cannot make this folder: ${systemReason(cause)}`;
    throw new WarcError({ code: "unwritable", file: folder, offset: 0, detail }, { cause });
  }
}

/** Yields a file's bytes as they are stored, without decompressing them. */
export async function* readChunks(
  input: WarcSource,
  options: OpenOptions = {},
): AsyncGenerator<Uint8Array, void> {
  const source = await openSource(input, options);
  try {
    yield* sourceChunks(source, 0, Infinity);
  } catch (error) {
    throw options.signal?.aborted ? error : unreadable(source.name, 0, error);
  } finally {
    source.close();
  }
}

/** Reads a whole file into memory, without decompressing it. */
export async function readAllBytes(input: WarcSource, options?: OpenOptions): Promise<Buffer> {
  const chunks = [];
  for await (const chunk of readChunks(input, options)) chunks.push(chunk);
  return Buffer.concat(chunks);
}

/** Copies a file to a local path. Returns the name that errors and warnings should use for the original. */
export async function saveAs(input: WarcSource, path: string, options: OpenOptions): Promise<string> {
  const source = await openSource(input, options);
  try {
    await pipeline(sourceChunks(source, 0, Infinity), createWriteStream(path));
    return source.name;
  } catch (error) {
    throw unreadable(source.name, 0, error);
  } finally {
    source.close();
  }
}

/** Copies a file to an output and closes it. A copy that fails, or does not match `sha256`, is discarded. */
export async function copyTo(input: string, output: PendingFile | Upload, sha256?: string): Promise<void> {
  const hash = createHash("sha256");
  try {
    for await (const chunk of readChunks(input)) {
      if (sha256) hash.update(chunk);
      await output.write(chunk);
    }
    if (sha256 && hash.digest("hex") !== sha256) {
      const detail = "the file changed while it was copied";
      throw new WarcError({ code: "file-changed", file: input, offset: 0, detail });
    }
    await output.close();
  } catch (error) {
    await output.abort(undefined);
    throw error;
  }
}

/** Yields the lines of UTF-8 text in batches. It is for files that warcsmith wrote, so only LF ends a line. */
export async function* readLineBatches(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string[], void> {
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  let partialLine = "";
  for await (const chunk of chunks) {
    const lines = decoder.decode(chunk, { stream: true }).split("\n");
    lines[0] = partialLine + lines[0];
    partialLine = lines.pop()!;
    if (lines.length > 0) yield lines;
  }
  if (partialLine !== "") yield [partialLine];
}
