import { type Capture, digestText, REVISIT } from "../../store/capture.js";
import type { Collection } from "../../store/collection.js";
import { openMemento } from "../../replay/lookup/memento.js";
import { digestOfView, payloadView } from "../../warc/hashing.js";
import type { HistoryItem } from "./answers.js";
import { itemOf } from "./call.js";

/** Digests of two algorithms cannot be compared. One call hashes so many payloads anew. */
const MAX_HASHED = 50;
const algorithmOf = ({ digest = "" }: Capture): string => /^[^:]*(?=:)/.exec(digest)?.[0] ?? "sha1";

async function digestIn(
  collection: Collection,
  capture: Capture,
  algorithm: string,
): Promise<string | undefined> {
  const holder = (await openMemento(collection, capture))?.holder;
  return holder && digestText(await digestOfView(holder.parts, payloadView(holder), algorithm));
}

/** Compares each of a key's captures with the one before it. Redirects between its spellings are compared among themselves. */
export async function withChanges(
  collection: Collection,
  captures: readonly Capture[],
): Promise<HistoryItem[]> {
  const latest = new Map<string, Capture>();
  const items: HistoryItem[] = [];
  let hashed = 0;
  for (const capture of captures) {
    const { status = 200, mime, url } = capture;
    const kind = status >= 300 && status < 400 && status !== 304 ? url : "";
    const before = latest.get(kind);
    const isUnmodified = status === 304 || (mime === REVISIT && capture.digest === undefined);
    const digest =
      before && !isUnmodified && algorithmOf(before) !== algorithmOf(capture) && hashed++ < MAX_HASHED
        ? await digestIn(collection, capture, algorithmOf(before)).catch(() => undefined)
        : capture.digest;
    const change = !before ? "first" : isUnmodified || before.digest === digest ? "same" : "changed";
    items.push({ ...itemOf(capture), change, previous: before && itemOf(before).id });
    if (!isUnmodified) latest.set(kind, capture);
  }
  return items;
}
