// The archives in a folder, or under a prefix of S3.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { WarcError } from "../../message/problem.js";
import { RecordReader } from "../record-reader.js";
import { nodeEnvironment } from "./environment.js";
import { listOf, type Sources, type WarcSource } from "../../storage/node/open.js";
import { isS3Prefix, isS3Url } from "../../storage/s3/address.js";

export function isFolder(path: string): boolean {
  try {
    return isS3Url(path) ? isS3Prefix(path) : statSync(path).isDirectory();
  } catch {
    return false; // Reading it will say what is wrong.
  }
}

/** In order of name. Links to folders are not followed, since they can loop. */
export async function* filesUnder(folder: string): AsyncIterable<string> {
  if (isS3Url(folder)) {
    for await (const url of (await import("../../storage/s3/objects.js")).listObjects(folder))
      if (!url.endsWith("/")) yield url;
    return;
  }
  for (const entry of readdirSync(folder, { withFileTypes: true }).sort((a, b) =>
    a.name < b.name ? -1 : 1,
  )) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) yield* filesUnder(path);
    else if (entry.isFile() || (entry.isSymbolicLink() && !isFolder(path))) yield path;
  }
}

/** By content. A file that is named like an archive counts as one, so that it is reported if it is ruined. */
export async function isArchive(path: string): Promise<boolean> {
  if (/\.(?:w?arc|wat|wet|wacz)(?:\.(?:gz|zst|lz4|xz))?(?:\.open)?$/i.test(path)) return true;
  const reader = new RecordReader(nodeEnvironment, path, { threads: 1 });
  try {
    return !(await reader.next()).done;
  } catch (error) {
    return !(error instanceof WarcError && error.code === "not-an-archive");
  } finally {
    await reader.close();
  }
}

export function noArchives(file: string): WarcError {
  return new WarcError({
    code: "unreadable",
    file,
    offset: 0,
    detail: `the ${isS3Url(file) ? "prefix" : "folder"} holds no archives`,
  });
}

/** The sources, with the archives under each prefix of S3 in its place. */
export async function expanded(sources: Sources): Promise<WarcSource[]> {
  const all: WarcSource[] = [];
  for (const source of listOf(sources)) {
    const before = all.length;
    if (!isS3Prefix(source)) all.push(source);
    else
      for await (const url of filesUnder((source as string | URL).toString()))
        if (await isArchive(url)) all.push(url);
    if (all.length === before) throw noArchives((source as string | URL).toString());
  }
  return all;
}
