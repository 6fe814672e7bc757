// The names of archives: their extensions, and the series of names that rotation makes from one path.
import { existsSync, readdirSync } from "node:fs";
import type * as Os from "node:os";
import { basename, dirname } from "node:path";
import { require } from "../../runtime/require.js";
import { toTimestamp } from "../../warc/date.js";

/** One file of a series. */
export interface SeriesFile {
  readonly path: string;
  /** The path that the file has, or will have, when it is complete. */
  readonly finalPath: string;
  readonly timestamp: string;
  readonly serial: number;
  readonly host: string;
}

/** How a series goes on. */
export interface SeriesStart {
  /** The serial number of the next file. The default is 0. */
  readonly serial?: number;
  /** The earliest timestamp that a name may have. It keeps the names apart from those of an earlier series. */
  readonly earliestTimestamp?: string;
}

/** What a part of a tool's output has after its final name, until all the parts are complete. */
export const STAGED_SUFFIX = ".staged";

const SERIES_NAME = /^-(?<timestamp>\d{14})-(?<serial>\d{5,})-(?<host>[\w.-]*)$/;
const TEMPORARY_SUFFIX = /(?:\.staged)?(?:\.\d+)?\.open$/;

/** Splits a path before an extension such as `.warc.gz`. The extension is empty if the path has no such one. */
export function splitExtension(path: string): { prefix: string; extension: string } {
  const extension = /(?:\.wacz|(?:\.warc)?(?:\.gz|\.zstd?)?)$/i.exec(basename(path))![0];
  return { prefix: path.slice(0, path.length - extension.length), extension };
}

/** The form that a host's name has in a file's name. The default is this machine's name. */
export function hostInName(crawlHost: string | undefined): string {
  return (crawlHost ?? (require("node:os") as typeof Os).hostname()).replace(/[^\w.-]/g, "_");
}

/** Makes names of the form `Prefix-Timestamp-Serial-Crawlhost.warc.gz`, as annex C of the standard recommends. */
export function rotatedNames(path: string, crawlHost: string | undefined, start: SeriesStart): () => string {
  const { prefix, extension } = splitExtension(path);
  const { earliestTimestamp = "" } = start;
  const host = hostInName(crawlHost);
  let nextSerial = start.serial ?? 0;
  return () => {
    const serial = String(nextSerial).padStart(5, "0");
    nextSerial++;
    const now = toTimestamp(new Date());
    const timestamp = now > earliestTimestamp ? now : earliestTimestamp;
    return `${prefix}-${timestamp}-${serial}-${host}${extension || ".warc"}`;
  };
}

/** Picks the files that rotation made from `path` out of some paths, finished or not, in the order of their names. */
export function seriesAmong(path: string, candidates: readonly string[]): SeriesFile[] {
  const { prefix, extension } = splitExtension(path);
  return candidates.toSorted().flatMap((candidate) => {
    const finalPath = candidate.replace(TEMPORARY_SUFFIX, "");
    const name = splitExtension(finalPath);
    if (name.extension !== (extension || ".warc") || !name.prefix.startsWith(prefix)) return [];
    const fields = SERIES_NAME.exec(name.prefix.slice(prefix.length))?.groups;
    if (!fields) return [];
    const { timestamp = "", serial, host = "" } = fields;
    return [{ path: candidate, finalPath, timestamp, serial: Number(serial), host }];
  });
}

/** The local files that rotation has made from a path. */
export function localSeries(path: string): SeriesFile[] {
  const firstName = `${splitExtension(path).prefix}-`;
  const folder = dirname(firstName);
  if (!existsSync(folder)) return [];
  // The folder keeps the spelling that it has in `path`.
  const folderPrefix = firstName.slice(0, -basename(firstName).length);
  return seriesAmong(
    path,
    readdirSync(folder).map((name) => folderPrefix + name),
  );
}

/** The present time as a timestamp, or a later one if that is needed to come after all of these files. */
export function timestampAfter(files: readonly SeriesFile[]): string {
  const now = toTimestamp(new Date());
  const latest = files.at(-1)?.timestamp ?? "";
  if (latest < now) return now;
  const time = Date.parse(latest.replace(/(....)(..)(..)(..)(..)(..)/, "$1-$2-$3T$4:$5:$6Z"));
  return Number.isNaN(time) ? now : toTimestamp(new Date(time + 1000));
}

/** The names for a capture that may not have the name `path`: `NAME.partial.EXT`, `NAME.partial-2.EXT` and so on. */
export function partialName(path: string, number: number): string {
  const { prefix, extension } = splitExtension(path);
  return `${prefix}.partial${number === 1 ? "" : `-${number}`}${extension}`;
}

/** The local name for a finished capture: `path` if that is free or may be replaced, and else a free partial name. */
export function captureName(path: string, mayReplace: boolean): string {
  if (mayReplace || !existsSync(path)) return path;
  let number = 1;
  while (existsSync(partialName(path, number))) number++;
  return partialName(path, number);
}
