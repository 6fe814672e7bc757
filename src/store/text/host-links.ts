import type { Database } from "../../storage/sqlite/database.js";
import { hostName } from "../capture.js";
import type { HostLinks } from "./results.js";

/** More than these make a drawing that shows nothing. */
const MAX_HOSTS = 300;
const MAX_EDGES = 2000;

/** Captured hosts come first, and then those that most others link to. */
const HOSTS = `SELECT target, sum(pages * (source = target)) AS own, count(DISTINCT nullif(source, target)) AS others,
  count(*) OVER () FROM links GROUP BY target ORDER BY own > 0 DESC, others DESC, sum(pages) DESC, target LIMIT ${MAX_HOSTS}`;
const EDGES = `WITH shown AS MATERIALIZED (SELECT key, value FROM json_each(?))
  SELECT s.key, t.key, sum(pages) FROM shown s JOIN links ON source = s.value JOIN shown t ON target = t.value
  WHERE source <> target GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT ${MAX_EDGES}`;

export function hostLinks(database: Database): HostLinks {
  const hosts = database.tuples<[string, number, number, number]>(HOSTS);
  return {
    total: hosts[0]?.[3] ?? 0,
    hosts: hosts.map(([host, pages, linkedFrom]) => ({ name: hostName(host), pages, linkedFrom })),
    edges: database.tuples(EDGES, JSON.stringify(hosts.map(([host]) => host))),
  };
}
