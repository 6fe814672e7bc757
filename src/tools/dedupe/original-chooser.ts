// Decides which earlier record, if any, each response will refer to.
import { type DedupeCandidate, captureKey } from "./identity.js";
import type { IndexLookup } from "./index-lookup.js";
import type { DedupeOriginal, OriginalCache } from "./originals.js";
import type { InputSurvey } from "./survey.js";

/** Chooses originals among the indexes and the responses so far. A record that it has chosen is never replaced later. */
export class OriginalChooser {
  readonly #survey: InputSurvey;
  readonly #seen: OriginalCache;
  readonly #lookups: readonly IndexLookup[];

  constructor(survey: InputSurvey, seen: OriginalCache, lookups: readonly IndexLookup[]) {
    this.#survey = survey;
    this.#seen = seen;
    this.#lookups = lookups;
  }

  /** Returns the original for a response. If there is none, the response stays, and may become an original itself. */
  async choose(candidate: DedupeCandidate, isReplaceable: boolean): Promise<DedupeOriginal | undefined> {
    const inInputs = this.#seen.find(candidate);
    if (isReplaceable && !this.#survey.isReferenced(candidate)) {
      const inIndex = await this.#findInIndexes(candidate);
      const original = inIndex ?? inInputs;
      if (original && !isLater(original, candidate) && !isSameRecord(original, candidate)) {
        // The index may list a response that is still to come in the inputs. That one now has to stay.
        if (inIndex) this.#survey.addReference(inIndex.url, new Date(inIndex.date));
        return original;
      }
    }
    if (!inInputs) this.#seen.add(candidate);
    return undefined;
  }

  async #findInIndexes(candidate: DedupeCandidate): Promise<DedupeOriginal | undefined> {
    if (this.#lookups.length === 0) return undefined;
    // Only computed digests are looked up, because the one that a record states may be wrong.
    const computed = [await candidate.sha1(), candidate.sha256];
    const digests = computed.filter((digest) => !this.#survey.isAmbiguous(digest));
    for (const lookup of this.#lookups) {
      const original = await lookup(candidate.url, digests);
      // A later capture could be among the inputs, and be made to refer back to this response.
      if (original && !isLater(original, candidate)) return original;
    }
    return undefined;
  }
}

function isLater(original: DedupeOriginal, candidate: DedupeCandidate): boolean {
  return Date.parse(original.date) > candidate.date.getTime();
}

/** An index may list the response itself, and the inputs may hold the same record twice. */
function isSameRecord(original: DedupeOriginal, { record, url, date }: DedupeCandidate): boolean {
  if (original.id !== undefined) return original.id === record.id;
  return captureKey(original.url, new Date(original.date)) === captureKey(url, date);
}
