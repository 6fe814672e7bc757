// Finds the revisits of a collection that have no original.
import { type Problem, quote, WarcError } from "../message/problem.js";
import type { Capture } from "./capture.js";
import type { Collection } from "./collection.js";
import { LookupFallback } from "./lookup-fallback.js";
import { RevisitSurvey } from "./revisit-survey.js";

/** One lost file may leave millions of revisits without originals, so only the first of each archive are listed. */
const MAX_LISTED_PER_ARCHIVE = 100;
const MAX_QUOTED_URL = 200;

async function locate(collection: Collection, capture: Capture): Promise<Pick<Problem, "file" | "offset">> {
  const { path, entry } = await collection.archiveOf(capture);
  return { file: entry === undefined ? path : `${path}#${entry}`, offset: capture.offset };
}

/** Describes the revisits that have no original. Those in `badFiles`, which have been reported, are left out. */
export async function missingOriginals(
  collection: Collection,
  badFiles: ReadonlySet<string>,
  signal: AbortSignal | undefined,
): Promise<Problem[]> {
  const { isComplete } = await LookupFallback.of(collection);
  const caveat = isComplete ? "" : "; the index is of format 1, so warcsmith reindex may find it";
  const problems: Problem[] = [];
  const tallies = new Map<string, { count: number; firstUnlisted?: Capture }>();
  const survey = new RevisitSurvey(collection, signal);
  // A bad file's records cannot be trusted, so its dependents are named too.
  const finder = survey.finderWithout(badFiles);
  try {
    for await (const { capture, reference, failure } of survey.revisits(badFiles)) {
      if (failure) throw failure;
      if (await finder.find(capture, reference)) continue;
      const tally = tallies.get(capture.file) ?? { count: 0 };
      tallies.set(capture.file, tally);
      tally.count++;
      if (tally.count > MAX_LISTED_PER_ARCHIVE) {
        tally.firstUnlisted ??= capture;
        continue;
      }
      const url = quote(capture.url, MAX_QUOTED_URL);
      const detail = `no sound file of the collection has the original of the revisit of ${url}${caveat}`;
      problems.push({ code: "missing-original", detail, ...(await locate(collection, capture)) });
    }
  } catch (error) {
    if (!(error instanceof WarcError)) throw error;
    const { code, detail, file, offset } = error;
    problems.push({ code, detail: `${detail}, so not all revisits were checked`, file, offset });
  } finally {
    survey.close();
  }
  for (const { count, firstUnlisted } of tallies.values()) {
    if (!firstUnlisted) continue;
    const detail = `${count} revisits in this file have no original, of which ${MAX_LISTED_PER_ARCHIVE} are listed`;
    problems.push({ code: "missing-original", detail, ...(await locate(collection, firstUnlisted)) });
  }
  return problems;
}
