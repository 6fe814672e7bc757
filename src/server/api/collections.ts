// The API calls that describe whole collections.
import { ClientLeftError } from "../../replay/client.js";
import { hostName } from "../../store/capture.js";
import type { Facet } from "../../store/facets.js";
import type { CollectionView } from "../../store/view.js";
import type { CollectionContext, RequestContext } from "../context.js";
import type { Answers, ValueCount } from "./answers.js";
import { MAX_TALLIES, NO_VALUE } from "./selection.js";

/** How many of the most frequent hosts, media types and statuses a summary lists. */
const TOP_VALUES = 12;

/** A collection that cannot be opened is listed with an error, so that the others can still be used. */
export async function collections({ store, server }: RequestContext): Promise<Answers["collections"]> {
  const names = await store.names();
  const summaries = names.map(async (name) => {
    try {
      const view = await store.require(name);
      return await view.summary();
    } catch (error) {
      if (error instanceof ClientLeftError) throw error;
      server.onError?.(error);
      return { name, error: "It cannot be read. The server's log has the cause." };
    }
  });
  return { collections: await Promise.all(summaries) };
}

async function countsOf(view: CollectionView, facet: Facet, limit: number): Promise<ValueCount[]> {
  const tallies = await view.tallies(facet, limit);
  return tallies.map(({ value, count }) => {
    const label = facet === "host" ? hostName(value) : value;
    return [label || NO_VALUE, count];
  });
}

export async function summary({ view }: CollectionContext): Promise<Answers["summary"]> {
  const days = await countsOf(view, "day", MAX_TALLIES);
  return {
    ...(await view.summary()),
    days: days.sort(([a], [b]) => (a < b ? -1 : 1)),
    hosts: await countsOf(view, "host", TOP_VALUES),
    mimes: await countsOf(view, "mime", TOP_VALUES),
    statuses: await countsOf(view, "status", TOP_VALUES),
  };
}
