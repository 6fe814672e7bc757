// Finds the files of a collection that need the records of other files.
import { WarcError } from "../message/problem.js";
import { type Capture, keySpan, prefixSpan } from "./capture.js";
import type { Collection } from "./collection.js";
import { fileNameOf, RevisitSurvey, type SurveyedRevisit } from "./revisit-survey.js";
import type { OriginalFinder } from "./revisits.js";

/** What the key of a later segment starts with. The id of the first segment follows it, percent-encoded. */
const SEGMENT_PREFIX = "!segment:";
const MAX_SEGMENT_COPIES = 1000;

/** The result of a look-up that had to read a file which has changed, is gone or is damaged. */
const LOST = "lost";

/** A file that is merely unreadable may be whole, so nothing can be concluded, and the error is thrown. */
function throwUnlessLost(error: unknown): typeof LOST {
  if (!(error instanceof WarcError) || error.code === "unreadable") throw error;
  return LOST;
}

function algorithmOf({ digest }: Capture): string | undefined {
  return digest?.includes(":") ? digest.split(":", 1)[0] : digest && "sha1";
}

/** If two digests cannot be compared, captures of the same URL in the same second count as copies. */
function hasSamePayload(a: Capture, b: Capture): boolean {
  if (a.digest !== undefined && algorithmOf(a) === algorithmOf(b)) return a.digest === b.digest;
  return a.key === b.key && a.timestamp === b.timestamp && a.status === b.status;
}

/** Whether a revisit would be left without its payload, or would get another one. */
async function losesOriginal(
  { capture, reference, failure }: SurveyedRevisit,
  finderNow: OriginalFinder,
  finderAfterDrop: OriginalFinder,
): Promise<boolean> {
  if (failure) throwUnlessLost(failure);
  const afterDrop = await finderAfterDrop.find(capture, reference).catch(throwUnlessLost);
  // The revisit depends on a lost file that stays, so the drop is not what breaks it.
  if (afterDrop === LOST) return false;
  if (capture.digest !== undefined && afterDrop?.digest === capture.digest) return false;
  const now = await finderNow.find(capture, reference).catch(throwUnlessLost);
  if (now === undefined) return false;
  if (afterDrop === undefined) return true;
  return now !== LOST && !hasSamePayload(now, afterDrop);
}

/** Yields the first segment of each record that stays, and has a later segment only in the dropped files. */
async function* recordsLosingSegments(
  collection: Collection,
  dropped: ReadonlySet<string>,
  finderAfterDrop: OriginalFinder,
): AsyncIterable<Capture> {
  const isDropped = (row: Capture): boolean => dropped.has(fileNameOf(row));
  for await (const page of collection.pages(prefixSpan(SEGMENT_PREFIX))) {
    for (const { key } of page.filter(isDropped)) {
      const copies = await collection.index.page({ ...keySpan(key), limit: MAX_SEGMENT_COPIES });
      if (!copies.every(isDropped)) continue;
      const id = decodeURIComponent(key.slice(SEGMENT_PREFIX.length, key.lastIndexOf(":")));
      const first = await finderAfterDrop.captureWithId(id).catch(throwUnlessLost);
      if (first && first !== LOST) yield first;
    }
  }
}

/** The names of the files whose revisits or segmented records would be broken by dropping other files. */
export async function dependentFiles(
  collection: Collection,
  dropped: ReadonlySet<string>,
  signal: AbortSignal | undefined,
): Promise<string[]> {
  const survey = new RevisitSurvey(collection, signal);
  const finderNow = survey.finderWithout(new Set());
  const finderAfterDrop = survey.finderWithout(dropped);
  // One revisit is enough to name a file, so the survey skips its others.
  const settled = new Set(dropped);
  try {
    for await (const revisit of survey.revisits(settled)) {
      const name = fileNameOf(revisit.capture);
      if (!settled.has(name) && (await losesOriginal(revisit, finderNow, finderAfterDrop))) settled.add(name);
    }
    for await (const first of recordsLosingSegments(collection, dropped, finderAfterDrop))
      settled.add(fileNameOf(first));
  } finally {
    survey.close();
  }
  return [...settled].filter((name) => !dropped.has(name)).sort();
}
