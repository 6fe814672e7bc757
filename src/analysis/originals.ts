/*
 * Finds the originals of all the revisits in an analysis at once, by turning the rules of cdx/revisit-rules.ts into SQL.
 *
 * The first pass writes a line to the table `candidates` for each capture, and a line to `revisits` for each revisit.
 * Both identify a record by its position, which scan-job.ts describes.
 */
import {
  type CandidateTerms,
  MAX_CHAIN_LENGTH,
  REVISIT_RULES,
  type RevisitRule,
  type RevisitTerms,
} from "../cdx/revisit-rules.js";
import { type SqlEngine, NULL_FIELD } from "../jobs/engine.js";
import { MIB } from "../message/bytes.js";
import { escapeControls } from "../message/escape.js";

/** The position of an original that is not among the inputs. */
export const NO_ORIGINAL = "-";

const CANDIDATE_TERMS: readonly (keyof CandidateTerms)[] = [
  "kind",
  "id",
  "key",
  "urlKey",
  "timestamp",
  "digest",
  "algorithm",
];
const REVISIT_TERMS: readonly (keyof RevisitTerms)[] = [
  "id",
  "key",
  "urlKey",
  "timestamp",
  "digest",
  "algorithm",
  "notAfter",
  "doubtfulDigest",
];

const TIMESTAMP_LENGTH = 14;
/** An original's revisits are handed over in groups of about this many characters of JSON. */
const MAX_GROUP_LENGTH = 4 * MIB;

// The prefixes keep names such as `key` and `timestamp` from being read as SQL keywords.
const candidateColumn = (term: keyof CandidateTerms): string => `c_${term}`;
const revisitColumn = (term: keyof RevisitTerms): string => `r_${term}`;

const field = (text: string | undefined): string => (text ? escapeControls(text) : NULL_FIELD);

/** A line of the table `candidates`. */
export function candidateLine(terms: CandidateTerms, position: string): string {
  return [...CANDIDATE_TERMS.map((term) => field(terms[term])), position].join("\t");
}

/** A line of the table `revisits`. A revisit that the analysis leaves out has no JSON, but another may still refer to it. */
export function revisitLine(terms: RevisitTerms, position: string, json: string | undefined): string {
  return [...REVISIT_TERMS.map((term) => field(terms[term])), position, json ?? NULL_FIELD].join("\t");
}

/**
 * Joins each revisit to the capture that one rule takes, as `rule_N.found`: its timestamp followed by its position.
 * Both sides are grouped first, because a million captures and a million revisits may all have one digest.
 */
function joinOf(rule: RevisitRule, alias: string): string {
  const best = rule.takes === "earliest" ? "min" : "max";
  const revisitColumns = rule.conditions.map(({ revisit }) => revisitColumn(revisit));
  const revisitList = revisitColumns.join(", ");
  const candidateList = rule.conditions.map(({ candidate }) => candidateColumn(candidate)).join(", ");
  const conditions = rule.conditions.map(
    ({ candidate, operator, revisit }) =>
      `${candidateColumn(candidate)} ${operator} ${revisitColumn(revisit)}`,
  );
  const kinds = rule.kinds.map((kind) => `'${kind}'`).join(", ");
  return `
    LEFT JOIN (
      SELECT ${revisitList}, ${best}(found) AS found
      FROM (SELECT DISTINCT ${revisitList} FROM revisits) asked
      JOIN (
        SELECT ${candidateList}, ${best}(concat(c_timestamp, c_position)) AS found
        FROM candidates WHERE c_kind IN (${kinds}) GROUP BY ${candidateList}
      ) offered ON ${conditions.join(" AND ")}
      GROUP BY ${revisitList}
    ) ${alias} ON ${revisitColumns.map((column) => `${alias}.${column} = r.${column}`).join(" AND ")}`;
}

/**
 * For each revisit: the `direct` result of the rules before those that accept revisits, the revisit that it is `chained`
 * to, and the `fallback` result of the remaining rules.
 */
function matchesQuery(): string {
  const aliases = REVISIT_RULES.map((_, i) => `rule_${i}`);
  const acceptsRevisits = (rule: RevisitRule): boolean => rule.kinds.includes("revisit");
  const chainStart = REVISIT_RULES.findIndex(acceptsRevisits);
  const chainEnd = REVISIT_RULES.findLastIndex(acceptsRevisits) + 1;
  const firstPosition = (someAliases: readonly string[]): string =>
    `substr(coalesce(${someAliases.map((alias) => `${alias}.found`).join(", ")}), ${TIMESTAMP_LENGTH + 1})`;
  return `
    SELECT r.r_position, r.r_json,
      ${firstPosition(aliases.slice(0, chainStart))} AS direct,
      ${firstPosition(aliases.slice(chainStart, chainEnd))} AS chained,
      ${firstPosition(aliases.slice(chainEnd))} AS fallback
    FROM revisits r ${REVISIT_RULES.map((rule, i) => joinOf(rule, aliases[i]!)).join("")}`;
}

/** Each revisit's `original`, after following up to `chainLength` other revisits. */
function originalsQuery(chainLength: number): string {
  if (chainLength === 0)
    return "SELECT r_position, r_json, coalesce(direct, fallback) AS original FROM matches";
  return `
    SELECT m.r_position, m.r_json, coalesce(m.direct, followed.original, m.fallback) AS original
    FROM matches m LEFT JOIN (${originalsQuery(chainLength - 1)}) followed ON followed.r_position = m.chained`;
}

async function hasChains(engine: SqlEngine): Promise<boolean> {
  const query = "SELECT count(*) AS chains FROM matches WHERE direct IS NULL AND chained IS NOT NULL";
  let chains = 0;
  for await (const lines of engine.lines(query, "chains")) for (const line of lines) chains += Number(line);
  return chains > 0;
}

/** Some revisits of one original. */
export interface RevisitGroup {
  /** The original's position, or `NO_ORIGINAL`. */
  readonly position: string;
  /** A JSON array of the revisits' metadata. */
  readonly json: string;
}

/** Yields the revisits in groups, in order of their original's position. The files are in the engine's work folder. */
export async function* revisitsByOriginal(
  engine: SqlEngine,
  candidateFiles: readonly string[],
  revisitFiles: readonly string[],
): AsyncIterable<RevisitGroup> {
  await engine.load("candidates", [...CANDIDATE_TERMS.map(candidateColumn), "c_position"], candidateFiles);
  await engine.load("revisits", [...REVISIT_TERMS.map(revisitColumn), "r_position", "r_json"], revisitFiles);
  await engine.createTable("matches", matchesQuery());
  const originals = originalsQuery((await hasChains(engine)) ? MAX_CHAIN_LENGTH : 0);
  const query = `
    SELECT coalesce(original, '${NO_ORIGINAL}') AS original_position, r_position, r_json
    FROM (${originals}) originals WHERE r_json IS NOT NULL`;

  let position = "";
  let members: string[] = [];
  let length = 0;
  for await (const lines of engine.lines(query, "original_position, r_position")) {
    for (const line of lines) {
      const [originalPosition = "", , json = ""] = line.split("\t");
      if (members.length > 0 && (originalPosition !== position || length > MAX_GROUP_LENGTH)) {
        yield { position, json: `[${members.join()}]` };
        members = [];
        length = 0;
      }
      position = originalPosition;
      members.push(json);
      length += json.length;
    }
  }
  if (members.length > 0) yield { position, json: `[${members.join()}]` };
}
