// Whole files, by the names that users give them.
import { createWriteStream, mkdirSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { systemReason, WarcError } from "../../message/problem.js";
import { unreadable } from "../input.js";
import type { ReadOptions } from "../reader.js";
import { sourceChunks } from "../source.js";
import { nodeHost, type WarcSource } from "./host.js";

export function inside(folder: string, name: string): string {
  return join(folder, name);
}

export function makeFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true });
  } catch (cause) {
    const detail = `cannot make this folder: ${systemReason(cause)}`;
    throw new WarcError({ code: "unwritable", file: folder, offset: 0, detail }, { cause });
  }
}

/** A source's bytes as they are stored. */
export async function* bytesOf(
  given: WarcSource,
  options: ReadOptions = {},
): AsyncGenerator<Uint8Array, void> {
  const source = await nodeHost.open(given, options);
  try {
    yield* sourceChunks(source, 0, Infinity);
  } catch (error) {
    throw error instanceof WarcError || options.signal?.aborted ? error : unreadable(source.name, 0, error);
  } finally {
    source.close();
  }
}

export async function allBytesOf(given: WarcSource, options?: ReadOptions): Promise<Buffer> {
  const chunks = [];
  for await (const chunk of bytesOf(given, options)) chunks.push(chunk);
  return Buffer.concat(chunks);
}

/** Copies a source to a local file. Returns what problems call the source. */
export async function saveAs(given: WarcSource, path: string, options: ReadOptions): Promise<string> {
  const source = await nodeHost.open(given, options);
  try {
    await pipeline(sourceChunks(source, 0, Infinity), createWriteStream(path));
    return source.name;
  } catch (error) {
    throw error instanceof WarcError ? error : unreadable(source.name, 0, error);
  } finally {
    source.close();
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
