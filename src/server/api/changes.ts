// Marks which captures in a URL's history differ from the capture before them.
import { isRedirectStatus, openMemento } from "../../replay/lookup/memento.js";
import { type Capture, digestText, REVISIT } from "../../store/capture.js";
import type { CollectionView } from "../../store/view.js";
import { digestOfView, payloadView } from "../../warc/hashing.js";
import type { HistoryItem } from "./answers.js";
import { idOf, itemOf } from "./ids.js";

/** Digests of different algorithms cannot be compared, so one payload is hashed again. This is the limit for one request. */
const MAX_REHASHED = 50;

/** The index has SHA-1 digests bare, and others as `ALGORITHM:HEX`. */
function algorithmOf({ digest = "" }: Capture): string {
  return digest.includes(":") ? digest.slice(0, digest.indexOf(":")) : "sha1";
}

async function rehash(
  view: CollectionView,
  capture: Capture,
  algorithm: string,
): Promise<string | undefined> {
  const memento = await openMemento(view, capture);
  if (!memento) return undefined;
  const record = memento.payloadRecord;
  return digestText(await digestOfView(record.parts, payloadView(record), algorithm));
}

/** Whether a capture only says that the resource has not changed. */
function isNotModified({ status, mime, digest }: Capture): boolean {
  return status === 304 || (mime === REVISIT && digest === undefined);
}

/** A capture is compared only with others of its series. Each spelling of the URL has its own series of redirects. */
function seriesOf({ status = 200, url }: Capture): string {
  return isRedirectStatus(status) && status !== 304 ? `redirects of ${url}` : "content";
}

/** Compares each of a key's captures, which are in order of time, with the previous capture of its series. */
export async function withChanges(
  view: CollectionView,
  captures: readonly Capture[],
): Promise<HistoryItem[]> {
  let rehashed = 0;
  async function changeOf(capture: Capture, previous: Capture | undefined): Promise<HistoryItem["change"]> {
    if (!previous) return "first";
    if (isNotModified(capture)) return "same";
    let { digest } = capture;
    if (algorithmOf(previous) !== algorithmOf(capture) && rehashed < MAX_REHASHED) {
      rehashed++;
      digest = await rehash(view, capture, algorithmOf(previous)).catch(() => undefined);
    }
    return digest === previous.digest ? "same" : "changed";
  }

  const latestInSeries = new Map<string, Capture>();
  const items: HistoryItem[] = [];
  for (const capture of captures) {
    const series = seriesOf(capture);
    const previous = latestInSeries.get(series);
    const change = await changeOf(capture, previous);
    items.push({ ...itemOf(capture), change, previous: previous && idOf(previous) });
    if (!isNotModified(capture)) latestInSeries.set(series, capture);
  }
  return items;
}
