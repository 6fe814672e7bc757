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
    // Other replay tools cannot find the answer to another method as an original, nor the original of such an answer.
    if (!this.#survey.answersGet(candidate)) return undefined;
    const inInputs = this.#seen.find(candidate);
    if (isReplaceable && !this.#survey.isReferenced(candidate)) {
      const elsewhere = await this.#findElsewhere(candidate, inInputs !== undefined);
      const original = elsewhere ?? inInputs;
      if (original && !isLater(original, candidate) && !isSameRecord(original, candidate)) {
        // That may be a response that is still to come in the inputs, which now has to stay.
        if (elsewhere) this.#survey.addReference(elsewhere.url, new Date(elsewhere.date));
        return original;
      }
    }
    if (!inInputs) this.#seen.add(candidate);
    return undefined;
  }

  /** Looks in the indexes. If the inputs so far lack the payload, it also takes a revisit's word for where that is. */
  async #findElsewhere(candidate: DedupeCandidate, isInInputs: boolean): Promise<DedupeOriginal | undefined> {
    const { outsideOriginals } = this.#survey;
    if (this.#lookups.length === 0 && outsideOriginals.isEmpty) return undefined;
    // Only computed digests are looked up, because the one that a record states may be wrong.
    const computed = [await candidate.sha1(), candidate.sha256];
    const digests = computed.filter((digest) => !this.#survey.isAmbiguous(digest));
    // A later capture could be among the inputs, and be made to refer back to this response.
    const isUsable = (original: DedupeOriginal): boolean =>
      !isLater(original, candidate) && !this.#survey.mayAnswerOtherMethod(original);
    for (const lookup of this.#lookups) {
      const original = await lookup(candidate.url, digests);
      if (original && isUsable(original)) return original;
    }
    const named = isInInputs ? undefined : outsideOriginals.find(digests, candidate.date);
    return named && isUsable(named) ? named : undefined;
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
