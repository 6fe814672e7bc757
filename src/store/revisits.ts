// Finds a revisit's original in a collection, by the rules of cdx/revisit-rules.ts.
import { LRUCache } from "lru-cache";
import {
  candidateTerms,
  MAX_CHAIN_LENGTH,
  NOT_LATER,
  referenceOf,
  REVISIT_RULES,
  type RevisitReference,
  type RevisitRule,
  type RevisitTerms,
  revisitTerms,
  ruleAccepts,
  ruleApplies,
} from "../cdx/revisit-rules.js";
import type { RevisitRecord } from "../warc/record-types.js";
import { CandidateSearch, type CandidateSearchOptions } from "./candidates.js";
import { type Capture, keyOf, keySpan, REVISIT } from "./capture.js";
import type { Collection } from "./collection.js";

/** How many earlier captures are searched for the one that a 304 response confirms. */
const MAX_SCANNED_FOR_304 = 1000;
const MAX_REMEMBERED_MATCHES = 20_000;

/** What a rule found for a revisit. */
interface RememberedMatch {
  readonly match: Capture | undefined;
  /** For the rule that takes the latest capture up to a time, that time. */
  readonly notAfter: string | undefined;
}

export interface OriginalFinderOptions extends CandidateSearchOptions {
  /** Captures for which this returns `false` are treated as if the collection did not have them. */
  readonly isVisible?: (candidate: Capture) => boolean;
  /** Saves repeated searches when many revisits are looked up in the index's order, and the index does not change. */
  readonly remembersMatches?: boolean;
}

/** Applies the revisit rules to one collection. */
export class OriginalFinder {
  readonly #collection: Collection;
  readonly #search: CandidateSearch;
  readonly #isVisible: (candidate: Capture) => boolean;
  readonly #matches: LRUCache<string, RememberedMatch> | undefined;

  constructor(collection: Collection, options: OriginalFinderOptions) {
    this.#collection = collection;
    this.#search = new CandidateSearch(collection, options);
    this.#isVisible = options.isVisible ?? ((): boolean => true);
    if (options.remembersMatches) this.#matches = new LRUCache({ max: MAX_REMEMBERED_MATCHES });
  }

  /** The capture that holds a revisit's payload. */
  async find(revisit: Capture, reference: RevisitReference): Promise<Capture | undefined> {
    return (await this.chain(revisit, reference))?.at(-1);
  }

  /**
   * The other revisits that lead from a revisit to its original, followed by that original. `chainLength` is how many
   * revisits were followed to reach this one.
   */
  async chain(
    revisit: Capture,
    reference: RevisitReference,
    chainLength = 0,
  ): Promise<Capture[] | undefined> {
    const terms = revisitTerms(revisit, reference, keyOf);
    let mayFollowRevisit = chainLength < MAX_CHAIN_LENGTH;
    for (const rule of REVISIT_RULES) {
      if (!ruleApplies(rule, terms)) continue;
      if (rule.kinds.includes("revisit") && !mayFollowRevisit) continue;
      const match = await this.#match(rule, terms);
      if (!match) continue;
      if (match.mime !== REVISIT) return [match];
      // Only the first revisit that is found is followed. If it leads nowhere, the remaining rules still apply.
      mayFollowRevisit = false;
      if (match.file === revisit.file && match.offset === revisit.offset) continue;
      const rest = await this.#follow(match, chainLength + 1);
      if (rest) return [match, ...rest];
    }
    return undefined;
  }

  /** The capture whose record has an id. */
  async captureWithId(id: string): Promise<Capture | undefined> {
    for await (const batch of this.#search.withTerm(id)) {
      const found = batch.find((candidate) => candidate.id === id && this.#isVisible(candidate.capture));
      if (found) return found.capture;
    }
    return undefined;
  }

  async #follow(revisit: Capture, chainLength: number): Promise<Capture[] | undefined> {
    const record = await this.#collection.record(revisit);
    return record.type === "revisit" ? this.chain(revisit, referenceOf(record), chainLength) : undefined;
  }

  /** Without the remembered matches, each of a URL's many revisits would search through all the others. */
  async #match(rule: RevisitRule, revisit: RevisitTerms): Promise<Capture | undefined> {
    if (!this.#matches) return this.#firstMatch(rule, revisit);
    const comparedTerms = rule.conditions.filter((condition) => condition !== NOT_LATER);
    const question = JSON.stringify([
      rule.name,
      ...comparedTerms.map((condition) => revisit[condition.revisit]),
    ]);
    const notAfter = rule.conditions.includes(NOT_LATER) ? revisit.notAfter : undefined;
    const known = this.#matches.get(question);
    if (known && known.notAfter === notAfter) return known.match;
    // The captures up to the earlier time have been searched already.
    const earlier = known && known.notAfter! < notAfter! ? known : undefined;
    const match = (await this.#firstMatch(rule, revisit, earlier?.notAfter)) ?? earlier?.match;
    this.#matches.set(question, { match, notAfter });
    return match;
  }

  async #firstMatch(
    rule: RevisitRule,
    revisit: RevisitTerms,
    notBefore?: string,
  ): Promise<Capture | undefined> {
    for await (const batch of this.#search.candidates(rule, revisit, notBefore)) {
      for (const { capture, id } of batch) {
        const urlKey = capture.requestHash === undefined ? capture.key : keyOf(capture.url);
        const candidate = candidateTerms(capture, { id, urlKey, isRevisit: capture.mime === REVISIT });
        if (candidate && ruleAccepts(rule, revisit, candidate) && this.#isVisible(capture)) return capture;
      }
    }
    return undefined;
  }
}

/** The capture that holds a revisit's payload, from any file of the collection. */
export function originalOf(
  collection: Collection,
  capture: Capture,
  revisit: RevisitRecord,
  isVisible: (candidate: Capture) => boolean = () => true,
): Promise<Capture | undefined> {
  return new OriginalFinder(collection, { isVisible }).find(capture, referenceOf(revisit));
}

/** The earlier capture that a 304 response says is still current, if that response was not stored as a revisit. */
export async function confirmedBy(
  collection: Collection,
  capture: Capture,
  isVisible: (candidate: Capture) => boolean = () => true,
): Promise<Capture | undefined> {
  if (capture.status !== 304 || capture.mime === REVISIT) return undefined;
  const earlier = await collection.index.page({
    ...keySpan(capture.key, undefined, capture.timestamp),
    reverse: true,
    limit: MAX_SCANNED_FOR_304,
  });
  return earlier.find((other) => other.status === 200 && isVisible(other));
}
