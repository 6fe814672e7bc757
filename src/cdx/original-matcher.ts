// Finds the originals of revisits among captures that are seen only once, by the rules of revisit-rules.ts.
import { LineSorter } from "../jobs/line-sorter.js";
import {
  type CandidateTerms,
  MAX_CHAIN_LENGTH,
  REVISIT_RULES,
  type RevisitRule,
  type RevisitTerms,
  ruleAccepts,
  ruleApplies,
} from "./revisit-rules.js";

/** A capture's values for the rules, and whatever the caller knows it by. It has to be JSON-serializable. */
export interface MatchedCapture<Locator> {
  readonly terms: CandidateTerms;
  /** It is set if the capture is a revisit. */
  readonly revisit: RevisitTerms | undefined;
  readonly locator: Locator;
}

/** A revisit, and the captures that lead to its payload. */
export interface RevisitMatch<Locator> {
  readonly revisit: Locator;
  /** Any other revisits on the way, and then the original. It is `undefined` if there is no original. */
  readonly chain: readonly Locator[] | undefined;
}

/** Collects captures and then matches them. Only the revisits, and the captures that they can mean, are held in memory. */
export class OriginalMatcher<Locator> {
  /** Every capture as a line of JSON after its timestamp, so that they are read back the earliest first. */
  readonly #captures = new LineSorter();
  readonly #revisits: MatchedCapture<Locator>[] = [];
  readonly #lookups = REVISIT_RULES.map((rule) => new RuleLookup<Locator>(rule));

  /** Adds a capture. */
  add(capture: MatchedCapture<Locator>): void {
    const json = JSON.stringify(capture);
    this.#captures.add(`${capture.terms.timestamp} ${json}`);
    // The parsed copy does not keep the record's header in memory.
    if (capture.revisit) this.#revisits.push(JSON.parse(json) as MatchedCapture<Locator>);
  }

  /** Yields each revisit in the order in which it was added. Call it once, after the last capture. */
  *matches(): Iterable<RevisitMatch<Locator>> {
    if (this.#revisits.length === 0) return;
    for (const { revisit } of this.#revisits) {
      for (const lookup of this.#lookups) lookup.expect(revisit!);
    }
    for (const line of this.#captures.sorted()) {
      const capture = JSON.parse(line.slice(line.indexOf(" "))) as MatchedCapture<Locator>;
      for (const lookup of this.#lookups) lookup.offer(capture);
    }
    for (const { revisit, locator } of this.#revisits)
      yield { revisit: locator, chain: this.#chainOf(revisit!, 0) };
  }

  /** Removes the temporary file. */
  close(): void {
    this.#captures.close();
  }

  #chainOf(revisit: RevisitTerms, chainLength: number): Locator[] | undefined {
    let mayFollowRevisit = chainLength < MAX_CHAIN_LENGTH;
    for (const lookup of this.#lookups) {
      const match = lookup.find(revisit);
      if (!match) continue;
      if (!match.revisit) return [match.locator];
      if (!mayFollowRevisit) continue;
      // Only the first revisit that is found is followed. If it leads nowhere, the remaining rules still apply.
      mayFollowRevisit = false;
      const rest = this.#chainOf(match.revisit, chainLength + 1);
      if (rest) return [match.locator, ...rest];
    }
    return undefined;
  }
}

/** The captures that one rule can accept, by the values that it needs to be equal. */
class RuleLookup<Locator> {
  readonly #rule: RevisitRule;
  readonly #equalities: RevisitRule["conditions"];
  /** Each list has the earliest capture first. */
  readonly #capturesByValues = new Map<string, MatchedCapture<Locator>[]>();

  constructor(rule: RevisitRule) {
    this.#rule = rule;
    this.#equalities = rule.conditions.filter(({ operator }) => operator === "=");
  }

  /** Notes that a revisit will be looked up. */
  expect(revisit: RevisitTerms): void {
    if (ruleApplies(this.#rule, revisit)) this.#capturesByValues.set(this.#valuesOf(revisit), []);
  }

  /** Keeps a capture if an expected revisit can mean it. Captures have to come in order of time. */
  offer(capture: MatchedCapture<Locator>): void {
    const { kinds, conditions, takes } = this.#rule;
    if (this.#capturesByValues.size === 0 || !kinds.includes(capture.terms.kind)) return;
    const values = this.#equalities.map(({ candidate }) => capture.terms[candidate]).join("\n");
    const captures = this.#capturesByValues.get(values);
    const needsOnlyFirst = takes === "earliest" && conditions.length === this.#equalities.length;
    if (captures && (captures.length === 0 || !needsOnlyFirst)) captures.push(capture);
  }

  find(revisit: RevisitTerms): MatchedCapture<Locator> | undefined {
    const captures = this.#capturesByValues.get(this.#valuesOf(revisit));
    const isAccepted = ({ terms }: MatchedCapture<Locator>): boolean =>
      ruleAccepts(this.#rule, revisit, terms);
    return this.#rule.takes === "earliest" ? captures?.find(isAccepted) : captures?.findLast(isAccepted);
  }

  #valuesOf(revisit: RevisitTerms): string {
    return this.#equalities.map((condition) => revisit[condition.revisit]).join("\n");
  }
}
