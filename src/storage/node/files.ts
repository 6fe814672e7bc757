// Whole files, by the names that users give them.
import { createHash } from "node:crypto";
import { createWriteStream, mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { WarcError } from "../../message/problem.js";
import { systemReason } from "../../message/error.js";
import { unreadable } from "../input.js";
import { sourceChunks } from "../source.js";
import { type OpenOptions, openSource, type WarcSource } from "./open.js";
import type { PendingFile } from "./pending-file.js";
import { isS3Url } from "../s3/address.js";
import type { Upload } from "../s3/upload.js";

export function inside(folder: string, name: string): string {
  return isS3Url(folder) ? `${folder.replace(/\/$/, "")}/${name}` : join(folder, name);
}

/** The same place from any working directory. */
export function absolute(place: string): string {
  return /^(?:s3|https?|file):\/\//i.test(place) ? place : resolve(place);
}

export function makeFolder(folder: string): void {
  try {
    if (!isS3Url(folder)) mkdirSync(folder, { recursive: true });
  } catch (cause) {
    const detail = `cannot make this folder: ${systemReason(cause)}`;
    throw new WarcError({ code: "unwritable", file: folder, offset: 0, detail }, { cause });
  }
}

/** A source's bytes as they are stored. */
export async function* bytesOf(
  given: WarcSource,
  options: OpenOptions = {},
): AsyncGenerator<Uint8Array, void> {
  const source = await openSource(given, options);
  try {
    yield* sourceChunks(source, 0, Infinity);
  } catch (error) {
    throw error instanceof WarcError || options.signal?.aborted ? error : unreadable(source.name, 0, error);
  } finally {
    source.close();
  }
}

export async function allBytesOf(given: WarcSource, options?: OpenOptions): Promise<Buffer> {
  const chunks = [];
  for await (const chunk of bytesOf(given, options)) chunks.push(chunk);
  return Buffer.concat(chunks);
}

/** Copies a source to a local file. Returns what problems call the source. */
export async function saveAs(given: WarcSource, path: string, options: OpenOptions): Promise<string> {
  const source = await openSource(given, options);
  try {
    await pipeline(sourceChunks(source, 0, Infinity), createWriteStream(path));
    return source.name;
  } catch (error) {
    throw error instanceof WarcError ? error : unreadable(source.name, 0, error);
  } finally {
    source.close();
  }
}

/** Copies a source to an output. With `sha256`, the copy is completed only if it has that checksum. */
export async function copyTo(from: string, output: PendingFile | Upload, sha256?: string): Promise<void> {
  const hash = createHash("sha256");
  try {
    for await (const chunk of bytesOf(from)) {
      if (sha256) hash.update(chunk);
      await output.write(chunk);
    }
    if (sha256 && hash.digest("hex") !== sha256)
      throw new WarcError({
        code: "file-changed",
        file: from,
        offset: 0,
        detail: "the file changed while it was copied",
      });
    await output.close();
  } catch (error) {
    await output.abort(undefined);
    throw error;
  }
}

/** The lines of UTF-8 text that was written by warcsmith, many at a time. */
export async function* linesIn(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string[], void> {
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  let partial = "";
  for await (const chunk of chunks) {
    const lines = decoder.decode(chunk, { stream: true }).split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop()!;
    if (lines.length > 0) yield lines;
  }
  if (partial !== "") yield [partial];
}
