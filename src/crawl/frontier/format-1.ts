// Migrates a frontier of format 1.
//
// Format 1 stored each reason in English. It also had one column, `via`, which held "", "again", "sitemap" or a list
// of redirects. The text below is what format 1 wrote, so it must not follow changes to today's messages.
import type { Database } from "../../storage/sqlite/database.js";
import type { CrawlReason, CrawlReasonCode } from "../reasons.js";
import type { RedirectHop, UrlSource } from "./task.js";

/** A pattern's first group, if it has one, is the reason's detail. Any other text was the message of a failed fetch. */
const REASON_PATTERNS: Record<Exclude<CrawlReasonCode, "fetch-failed">, RegExp> = {
  "sitemap-unreadable": /^the sitemap is unreadable: (.*)$/s,
  "other-domain": /^the link leads to another domain$/,
  rejected: /^the link matches a reject pattern$/,
  "not-accepted": /^the link matches no accept pattern$/,
  "depth-limit": /^the link is beyond the depth limit$/,
  "page-limit": /^the page limit was reached$/,
  "byte-limit": /^the byte limit was reached$/,
  "time-limit": /^the time limit was reached$/,
  "url-too-long": /^the URL is over 4096 characters$/,
  "path-repeats": /^the path repeats itself$/,
  "nesting-too-deep": /^assets nest more than 30 deep$/,
  "redirect-loop": /^the redirects form a loop$/,
  "too-many-redirects": /^more than 20 redirects$/,
  "robots-disallowed": /^robots\.txt forbids it$/,
  "robots-unavailable": /^robots\.txt answered (\d+), which forbids everything$/,
  "robots-unreadable": /^robots\.txt is unreadable \((.*)\)$/s,
  "address-refused": /^(.* a private address; name that host yourself, or allow private addresses)$/s,
  "http-error": /^the server answered (\d+)$/,
  truncated: /^the response is truncated \((\w+)\)$/,
};

const BATCH_SIZE = 1000;

/** Copies every row into the tables that `schema` creates. The caller's transaction makes that all or nothing. */
export function migrateFormat1(database: Database, schema: string): void {
  const tables = ["urls", "excluded", "payloads", "facts"];
  database.exec("DROP INDEX queue");
  for (const table of tables) database.exec(`ALTER TABLE ${table} RENAME TO old_${table}`);
  database.exec(schema);
  copyUrls(database);
  copyExcluded(database);
  database.exec("INSERT INTO payloads SELECT * FROM old_payloads; INSERT INTO facts SELECT * FROM old_facts");
  for (const table of tables) database.exec(`DROP TABLE old_${table}`);
}

function copyUrls(database: Database): void {
  let lastId = 0;
  for (;;) {
    const rows = database.all<{ id: number; via: string; reason: string | null }>(
      `SELECT id, via, reason FROM old_urls WHERE id > ? ORDER BY id LIMIT ${BATCH_SIZE}`,
      lastId,
    );
    if (rows.length === 0) return;
    for (const row of rows) {
      const { source, redirects } = parseVia(row.via);
      const reason = row.reason === null ? undefined : parseReason(row.reason);
      database.run(
        `INSERT INTO urls (source, redirects, reason, detail, id, url, host, kind, depth, nesting, state, bytes, file, end)
         SELECT ?, ?, ?, ?, id, url, host, kind, depth, nesting, state, bytes, file, end FROM old_urls WHERE id = ?`,
        source,
        redirects.length > 0 ? JSON.stringify(redirects) : null,
        reason?.code ?? null,
        reason?.detail ?? null,
        row.id,
      );
      lastId = row.id;
    }
  }
}

function copyExcluded(database: Database): void {
  let lastUrl = "";
  for (;;) {
    const rows = database.all<{ url: string; reason: string }>(
      `SELECT url, reason FROM old_excluded WHERE url > ? ORDER BY url LIMIT ${BATCH_SIZE}`,
      lastUrl,
    );
    if (rows.length === 0) return;
    for (const { url, reason } of rows) {
      const { code, detail = null } = parseReason(reason);
      database.run("INSERT INTO excluded (url, reason, detail) VALUES (?, ?, ?)", url, code, detail);
      lastUrl = url;
    }
  }
}

/** Each redirect was a line with its URL, after `+` if it set a cookie and after `-` if not. */
function parseVia(via: string): { source: UrlSource; redirects: RedirectHop[] } {
  if (via === "") return { source: "direct", redirects: [] };
  if (via === "again") return { source: "requeue", redirects: [] };
  if (via === "sitemap") return { source: "sitemap", redirects: [] };
  const redirects = via
    .split("\n")
    .filter((line) => /^[+-]/.test(line))
    .map((line) => ({ url: line.slice(1), setCookie: line.startsWith("+") }));
  return { source: "redirect", redirects };
}

function parseReason(text: string): CrawlReason {
  for (const [code, pattern] of Object.entries(REASON_PATTERNS)) {
    const match = pattern.exec(text);
    if (match) return { code: code as CrawlReasonCode, detail: match[1] };
  }
  return { code: "fetch-failed", detail: text };
}
