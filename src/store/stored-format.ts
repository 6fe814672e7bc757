// The version of a store's format, and the errors for stored data that cannot be used.
import { messageOf, WarcsmithError } from "../message/error.js";

/** Version 2 added the rows of lookup-rows.ts to the index. Version 1 differs in nothing else, and is read as it is. */
export const STORE_FORMAT = 2;

/** What to tell a user whose index is damaged. */
export const REINDEX_REMEDY = "warcsmith reindex rebuilds it";

/** The error for one of the store's JSON files that is damaged. */
export function damagedJson(location: string, reason: string, remedy?: string): WarcsmithError {
  const message = `${location} is damaged: ${reason}`;
  return new WarcsmithError("store-unusable", remedy ? `${message}; ${remedy}` : message);
}

/** Parses one of the store's JSON files, each of which states its format. `remedy` is suggested if it is damaged. */
export function parseStoredJson<T>(text: string, location: string, remedy?: string): T {
  const reason = "it is not JSON with a format version";
  let parsed: { format?: unknown } | null;
  try {
    parsed = JSON.parse(text) as { format?: unknown } | null;
  } catch {
    throw damagedJson(location, reason, remedy);
  }
  const format = parsed?.format;
  if (typeof format !== "number") throw damagedJson(location, reason, remedy);
  if (format > STORE_FORMAT) {
    const message = `${location} has format version ${format}, which needs a newer warcsmith`;
    throw new WarcsmithError("newer-format", message);
  }
  return parsed as T;
}

/** The error for an index that cannot be read. `description` is such as "the text index PATH". */
export function unusableIndex(description: string, cause: unknown): WarcsmithError {
  const message = `cannot use ${description}: ${messageOf(cause)}`;
  if (cause instanceof WarcsmithError && cause.code === "newer-format")
    return new WarcsmithError("newer-format", message, { cause });
  return new WarcsmithError("index-unusable", `${message}; ${REINDEX_REMEDY}`, { cause });
}
