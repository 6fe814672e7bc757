// The queries that sum up a frontier.
import type { Database } from "../../storage/sqlite/database.js";
import { type CrawlReasonCode, describeReason } from "../reasons.js";
import type { CrawlSummary, Outcome } from "../report.js";
import type { UrlState } from "./task.js";

export type FrontierSummary = Omit<CrawlSummary, "files" | "interrupted">;

const MAX_GROUPS = 100;
const EXAMPLES_PER_GROUP = 5;

/** A captured URL has a reason if its status is an error or it was truncated, and is then listed too. */
const FAILURES = "SELECT url, reason, detail FROM urls WHERE state != 'skipped' AND reason IS NOT NULL";
/** An excluded link that was queued after all, as an asset, was not skipped. */
const SKIPPED = `
  SELECT url, reason, detail FROM urls WHERE state = 'skipped'
  UNION ALL SELECT url, reason, detail FROM excluded WHERE url NOT IN (SELECT url FROM urls)`;
/** A seed that one of the user's own limits left out has not failed. */
const FAILED_SEEDS = `
  SELECT count(*) AS count FROM urls WHERE kind = 'seed'
  AND (state = 'failed' OR (state = 'skipped' AND reason NOT IN ('page-limit', 'byte-limit', 'time-limit')))`;

export function summarize(database: Database): FrontierSummary {
  const { captured, queued, failed } = countByState(database);
  return {
    captured,
    queued,
    failed,
    bytes: totalBytes(database),
    failedSeeds: database.get<{ count: number }>(FAILED_SEEDS)!.count,
    failures: groupByReason(database, FAILURES),
    skipped: groupByReason(database, SKIPPED),
  };
}

export function countByState(database: Database): Record<UrlState, number> {
  const counts = { queued: 0, captured: 0, failed: 0, skipped: 0 };
  const query = "SELECT state, count(*) AS count FROM urls GROUP BY state";
  for (const { state, count } of database.all<{ state: UrlState; count: number }>(query))
    counts[state] = count;
  return counts;
}

export function totalBytes(database: Database): number {
  return database.get<{ bytes: number }>("SELECT total(bytes) AS bytes FROM urls")!.bytes;
}

/** Groups the rows of a query by their reason, the largest group first. */
function groupByReason(database: Database, rowsQuery: string): Outcome[] {
  const groups = database.all<{ code: CrawlReasonCode; detail: string | null; count: number }>(
    `SELECT reason AS code, detail, count(*) AS count FROM (${rowsQuery})
     GROUP BY reason, detail ORDER BY count DESC, reason, detail LIMIT ${MAX_GROUPS}`,
  );
  const outcomes = groups.map(({ code, detail, count }) => {
    const examples = database.all<{ url: string }>(
      `SELECT url FROM (${rowsQuery}) WHERE reason = ? AND detail IS ? LIMIT ${EXAMPLES_PER_GROUP}`,
      code,
      detail,
    );
    const reason = describeReason({ code, detail: detail ?? undefined });
    return { code, reason, count, urls: examples.map(({ url }) => url) };
  });
  return outcomes.sort((a, b) => b.count - a.count || (a.reason < b.reason ? -1 : 1));
}
