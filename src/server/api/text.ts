// The API calls that the text index answers.
import { byCloseness } from "../../replay/lookup/nearest.js";
import { isHttpUrl } from "../../replay/urls.js";
import { keyOf, keySpan } from "../../store/capture.js";
import type { SearchOptions, TextCapture } from "../../store/text/results.js";
import type { TextView } from "../../store/text/view.js";
import type { CollectionView } from "../../store/view.js";
import type { CollectionContext } from "../context.js";
import type { QueryParameters } from "../query.js";
import type { Answers, CaptureLink } from "./answers.js";
import { idOf } from "./ids.js";
import { withThreads } from "./threads.js";

/** How many captures of one key in one second are examined to see which of them a permanent link replays. */
const MAX_IN_SAME_SECOND = 10;

/** Asks the text index one question, when a thread is free. */
function askTextIndex<Answer>(
  context: CollectionContext,
  ask: (textIndex: TextView) => Promise<Answer>,
): Promise<Answer & Pick<TextView, "coverage">> {
  return withThreads(context, async (threads) => {
    const textIndex = await context.view.textIndex(threads);
    return { ...(await ask(textIndex)), coverage: textIndex.coverage };
  });
}

export function searchFiltersOf(query: QueryParameters): SearchOptions {
  return { host: query.optional("host"), ...query.period() };
}

/** A permanent link replays only one capture of a GET request in each second, so the others have no link. */
async function linkTo(view: CollectionView, capture: TextCapture): Promise<CaptureLink> {
  const { url, timestamp, file, offset } = capture;
  const inSameSecond = await view.page({
    ...keySpan(keyOf(url), timestamp, timestamp),
    limit: MAX_IN_SAME_SECOND,
  });
  const replayed = inSameSecond.sort(byCloseness(timestamp)).find((candidate) => candidate.url === url);
  const hasLink = isHttpUrl(url) && replayed?.file === file && replayed.offset === offset;
  return { id: idOf(capture), url, timestamp, hasLink };
}

export async function search(context: CollectionContext): Promise<Answers["search"]> {
  const { view, query } = context;
  const options = {
    ...searchFiltersOf(query),
    limit: query.wholeNumber("limit", { min: 1, max: 100, default: 20 }),
    offset: query.wholeNumber("offset", { min: 0, max: 1_000_000, default: 0 }),
  };
  const words = query.required("q");
  const { total, hits, coverage } = await askTextIndex(context, (index) => index.search(words, options));
  const hitsWithLinks = hits.map(async (hit) => ({
    ...hit,
    captures: await Promise.all(hit.captures.map((capture) => linkTo(view, capture))),
  }));
  return { total, hits: await Promise.all(hitsWithLinks), coverage };
}

export async function pages(context: CollectionContext): Promise<Answers["pages"]> {
  const { query } = context;
  const limit = query.wholeNumber("limit", { min: 1, max: 1000, default: 24 });
  return askTextIndex(context, (index) => index.pages(query.optional("after") ?? "", limit));
}

function countWithNoun(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** The graph of links between hosts, ready to be drawn. */
export async function graph(context: CollectionContext): Promise<Answers["graph"]> {
  const { total, hosts, edges, coverage } = await askTextIndex(context, (index) => index.hostLinks());
  const nodes = hosts.map((host) => {
    const captured = host.pages > 0 ? countWithNoun(host.pages, "captured page") : "No captured page";
    return {
      label: host.name,
      rank: host.linkedFrom + Math.sqrt(host.pages),
      isFaint: host.pages === 0,
      facts: `${captured} · linked from ${countWithNoun(host.linkedFrom, "host")}`,
    };
  });
  return { nodes, edges, total, coverage };
}
