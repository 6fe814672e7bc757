// Finds the archives in a folder or under an S3 prefix.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { WarcError } from "../../message/problem.js";
import { listOf, type Sources, type WarcSource } from "../../storage/node/open.js";
import { isS3Prefix, isS3Url } from "../../storage/s3/address.js";
import { RecordReader } from "../record-reader.js";
import { nodeEnvironment } from "./environment.js";

const ARCHIVE_NAME = /\.(?:w?arc|wat|wet|wacz)(?:\.(?:gz|zst|lz4|xz))?(?:\.open)?$/i;

/** Whether a path is a local folder or an S3 prefix. */
export function isFolder(path: string): boolean {
  try {
    return isS3Url(path) ? isS3Prefix(path) : statSync(path).isDirectory();
  } catch {
    // The caller will try to read it as a file, and that reports what is wrong.
    return false;
  }
}

/** Lists the files under a folder or an S3 prefix, sorted by name. Links to folders are skipped, because they can loop. */
export async function* filesUnder(folder: string): AsyncIterable<string> {
  if (isS3Url(folder)) {
    const objects = await import("../../storage/s3/objects.js");
    for await (const url of objects.listObjects(folder)) {
      if (!url.endsWith("/")) yield url;
    }
    return;
  }
  const entries = readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  for (const entry of entries) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) yield* filesUnder(path);
    else if (entry.isFile() || (entry.isSymbolicLink() && !isFolder(path))) yield path;
  }
}

/**
 * Whether a file's content is an archive. A file that is named like an archive always counts as one, so that it is
 * reported and not skipped if its content is destroyed.
 */
export async function isArchive(path: string): Promise<boolean> {
  if (ARCHIVE_NAME.test(path)) return true;
  const reader = new RecordReader(nodeEnvironment, path, { threads: 1 });
  try {
    const first = await reader.next();
    return !first.done;
  } catch (error) {
    return !(error instanceof WarcError && error.code === "not-an-archive");
  } finally {
    await reader.close();
  }
}

/** The error for a folder or an S3 prefix that holds no archives. */
export function noArchivesError(folder: string): WarcError {
  const detail = `the ${isS3Url(folder) ? "prefix" : "folder"} holds no archives`;
  return new WarcError({ code: "unreadable", file: folder, offset: 0, detail });
}

/** Lists the sources, with each S3 prefix replaced by the archives under it. */
export async function expandS3Prefixes(sources: Sources): Promise<WarcSource[]> {
  const lists: WarcSource[][] = [];
  for (const source of listOf(sources))
    lists.push(isS3Prefix(source) ? await archivesUnder((source as string | URL).toString()) : [source]);
  return lists.flat();
}

async function archivesUnder(prefix: string): Promise<string[]> {
  const archives: string[] = [];
  for await (const url of filesUnder(prefix)) {
    if (await isArchive(url)) archives.push(url);
  }
  if (archives.length === 0) throw noArchivesError(prefix);
  return archives;
}
