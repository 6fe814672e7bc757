// Turns the parameters `url`, `host`, `mime`, `status`, `from` and `to` into a selection of captures.
import { type Capture, EVERYTHING, keySpan, type Span, urlSpan } from "../../store/capture.js";
import { type Facet, facetOf } from "../../store/facets.js";
import type { CollectionView } from "../../store/view.js";
import { periodOf } from "../../warc/date.js";
import type { CollectionContext } from "../context.js";

/** The most values of one facet that are read from the index. */
export const MAX_TALLIES = 100_000;
/** How the API spells the host, media type or status of a capture that has none. */
export const NO_VALUE = "-";

/** A span of no keys, because its start sorts after its end. */
const EMPTY_SPAN: Span = { from: keySpan("~").from, to: keySpan("!").to };

type CaptureTest = (capture: Capture) => boolean;

/** The part of the index to scan, and a test for the captures in it. */
export interface CaptureSelection {
  readonly span: Span;
  readonly includes: CaptureTest;
}

/** The keys between which all the captures with certain values of a facet lie. The index's tallies record those. */
async function spanOfValues(
  view: CollectionView,
  facet: Facet,
  isSelected: (value: string) => boolean,
): Promise<Span> {
  const tallies = await view.tallies(facet, MAX_TALLIES);
  if (tallies.length >= MAX_TALLIES) return EVERYTHING;
  const keys = tallies.filter(({ value }) => isSelected(value)).flatMap(({ first, last }) => [first, last]);
  if (keys.length === 0) return EMPTY_SPAN;
  keys.sort();
  return { from: keySpan(keys[0]!).from, to: keySpan(keys.at(-1)!).to };
}

function pathOfKey(key: string): string {
  return key.slice(key.indexOf(")") + 1);
}

/** For a pattern like `*.example.org/news/*`, a test of the path. A span cannot do that: keys sort by host first. */
function domainPathTest(urlPattern: string): CaptureTest | undefined {
  const [, domainAndPath, star] = /^(?:https?:\/\/)?\*\.([^/]+\/.*?)(\*?)$/is.exec(urlPattern) ?? [];
  if (domainAndPath === undefined || /^[^/]+\/$/.test(domainAndPath)) return undefined;
  const path = pathOfKey(urlSpan(domainAndPath + star!).from[0]);
  return star ? ({ key }) => pathOfKey(key).startsWith(path) : ({ key }) => pathOfKey(key) === path;
}

export async function selectionOf({ view, query }: CollectionContext): Promise<CaptureSelection> {
  const urlPattern = query.optional("url") ?? "*";
  const period = query.period();
  const [from, to] = periodOf(period);
  const spans = [EVERYTHING, urlSpan(urlPattern)];
  const tests: CaptureTest[] = [({ timestamp }) => timestamp >= from && timestamp <= to];

  const pathTest = domainPathTest(urlPattern);
  if (pathTest) tests.push(pathTest);

  const host = query.optional("host");
  if (host === NO_VALUE) tests.push((capture) => facetOf("host", capture) === "");
  else if (host !== undefined) spans.push(urlSpan(host, "host"));

  for (const facet of ["mime", "status"] as const) {
    const parameter = query.optional(facet)?.toLowerCase();
    if (parameter === undefined) continue;
    const selectedValue = parameter === NO_VALUE ? "" : parameter;
    tests.push((capture) => facetOf(facet, capture) === selectedValue);
    spans.push(await spanOfValues(view, facet, (value) => value === selectedValue));
  }

  if (period.from ?? period.to) {
    const dayOf = (timestamp: string): string => timestamp.slice(0, "YYYYMMDD".length);
    spans.push(await spanOfValues(view, "day", (day) => day >= dayOf(from) && day <= dayOf(to)));
  }

  // The intersection of the spans goes from the last of their starts to the first of their ends.
  const startKeys = spans.map((span) => span.from[0]).sort();
  const endKeys = spans.map((span) => span.to[0]).sort();
  return {
    span: { from: [startKeys.at(-1)!, from], to: [endKeys[0]!, to] },
    includes: (capture) => tests.every((test) => test(capture)),
  };
}
