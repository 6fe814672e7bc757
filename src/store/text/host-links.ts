// Summarises which hosts link to which, for the graph that the web UI draws.
import type { Database } from "../../storage/sqlite/database.js";
import { hostName } from "../capture.js";
import type { HostLinks } from "./results.js";

/** A drawing with more hosts or edges than these is unreadable. */
const MAX_HOSTS = 300;
const MAX_EDGES = 2000;

interface HostCounts {
  readonly host: string;
  /** How many of its own pages were captured. */
  readonly ownPages: number;
  /** How many other hosts link to it. */
  readonly linkedFrom: number;
  /** How many hosts there are in all. */
  readonly total: number;
}

/** Captured hosts come first, and then those that the most other hosts link to. */
const TOP_HOSTS = `
  SELECT target AS host, sum(pages * (source = target)) AS ownPages,
    count(DISTINCT nullif(source, target)) AS linkedFrom, count(*) OVER () AS total
  FROM links GROUP BY target
  ORDER BY ownPages > 0 DESC, linkedFrom DESC, sum(pages) DESC, target LIMIT ${MAX_HOSTS}`;

/** The heaviest links among the hosts of a JSON array, each host given by its position in the array. */
const TOP_EDGES = `
  WITH shown AS MATERIALIZED (SELECT key AS position, value AS host FROM json_each(?))
  SELECT linking.position, linked.position, sum(pages)
  FROM shown linking JOIN links ON source = linking.host JOIN shown linked ON target = linked.host
  WHERE source <> target GROUP BY linking.position, linked.position
  ORDER BY sum(pages) DESC, linking.position, linked.position LIMIT ${MAX_EDGES}`;

/** The most important hosts of a text index, and the links between them. */
export function hostLinks(database: Database): HostLinks {
  const hosts = database.all<HostCounts>(TOP_HOSTS);
  return {
    total: hosts[0]?.total ?? 0,
    hosts: hosts.map(({ host, ownPages, linkedFrom }) => ({
      name: hostName(host),
      pages: ownPages,
      linkedFrom,
    })),
    edges: database.tuples(TOP_EDGES, JSON.stringify(hosts.map(({ host }) => host))),
  };
}
