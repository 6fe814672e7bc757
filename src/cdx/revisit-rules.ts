/*
 * Decides which capture is a revisit's original. docs/revisits.md explains the rules to users.
 *
 * The rules are data, because they are applied in three ways. A collection looks up one revisit at a time, for replay and
 * text search (store/revisits.ts). An analysis joins all revisits at once, in SQL (analysis/originals.ts). WACZ
 * packages and `unpack` match the captures of one pass (original-matcher.ts).
 */
import { isSuccess } from "../content/payload.js";
import { toTimestamp } from "../warc/date.js";
import type { RevisitRecord } from "../warc/record-types.js";
import type { Digest } from "../warc/digest.js";

/** What a revisit record's headers say about its original. It is JSON-serializable. */
export interface RevisitReference {
  /** `WARC-Refers-To`. */
  readonly id: string | undefined;
  /** `WARC-Refers-To-Target-URI`, if that is not the revisit's own URL. */
  readonly url: string | undefined;
  /** `WARC-Refers-To-Date`, as 14 digits. */
  readonly timestamp: string | undefined;
  /** Whether the profile is `server-not-modified`. */
  readonly isNotModified: boolean;
}

/** What an index knows about a capture, whether that is a revisit or a possible original. */
export interface CaptureFacts {
  readonly url: string;
  /** The index key, which includes the method and body of a request other than GET. */
  readonly key: string;
  readonly timestamp: string;
  readonly status: number | undefined;
  /** The payload digest: bare base32 for SHA-1, and otherwise `ALGORITHM:HEX`. */
  readonly digest: string | undefined;
}

/** The values of a revisit that the rules compare. A rule does not apply if one of its values is missing. */
export interface RevisitTerms {
  /** The record id that it names. */
  readonly id: string | undefined;
  /** The key of the URL that it names, or else its own key. */
  readonly key: string;
  /** The same key without a request's method and body. */
  readonly urlKey: string;
  /** The time that it names. */
  readonly timestamp: string | undefined;
  /** Its payload digest, unless its profile is `server-not-modified`. */
  readonly digest: string | undefined;
  /** The algorithm of `digest`, or `none`. */
  readonly algorithm: string;
  /** Without `digest`, the latest time at which the original can have been captured. */
  readonly notAfter: string | undefined;
  /** The payload digest of a `server-not-modified` revisit. Writers disagree on what that describes. */
  readonly doubtfulDigest: string | undefined;
}

/** `success` is a complete payload with a status of 2xx or none. `other` is any other capture that is not a revisit. */
export type CandidateKind = "success" | "other" | "revisit";

/** The values of a possible original that the rules compare. */
export interface CandidateTerms {
  readonly kind: CandidateKind;
  readonly id: string | undefined;
  readonly key: string;
  readonly urlKey: string;
  readonly timestamp: string;
  readonly digest: string | undefined;
  /** The algorithm of `digest`, or `unknown`. */
  readonly algorithm: string;
}

/** Compares a value of the candidate with a value of the revisit. The operators are those of SQL. */
export interface RuleCondition {
  readonly candidate: keyof CandidateTerms;
  readonly operator: "=" | "<>" | "<=";
  readonly revisit: keyof RevisitTerms;
}

export interface RevisitRule {
  /** The rule's description in docs/revisits.md. */
  readonly name: string;
  /** The kinds of capture that it accepts. If it finds a revisit, the answer is that revisit's original. */
  readonly kinds: readonly CandidateKind[];
  readonly conditions: readonly RuleCondition[];
  /** Which capture it takes when several meet the conditions. */
  readonly takes: "earliest" | "latest";
}

const SAME_ID: RuleCondition = { candidate: "id", operator: "=", revisit: "id" };
export const SAME_KEY: RuleCondition = { candidate: "key", operator: "=", revisit: "key" };
export const SAME_URL: RuleCondition = { candidate: "urlKey", operator: "=", revisit: "urlKey" };
export const SAME_TIME: RuleCondition = { candidate: "timestamp", operator: "=", revisit: "timestamp" };
export const SAME_DIGEST: RuleCondition = { candidate: "digest", operator: "=", revisit: "digest" };
export const NOT_LATER: RuleCondition = { candidate: "timestamp", operator: "<=", revisit: "notAfter" };
const OTHER_ALGORITHM: RuleCondition = { candidate: "algorithm", operator: "<>", revisit: "algorithm" };
const DOUBTFUL_DIGEST: RuleCondition = { candidate: "digest", operator: "=", revisit: "doubtfulDigest" };

const PAYLOADS: readonly CandidateKind[] = ["success", "other"];

/** The first rule that finds a capture decides. The rules that accept revisits have to stand next to each other. */
export const REVISIT_RULES: readonly RevisitRule[] = [
  // These two are the cheapest to look up, and the digest proves that the payload is the right one.
  {
    name: "URL, date and digest",
    kinds: PAYLOADS,
    conditions: [SAME_KEY, SAME_TIME, SAME_DIGEST],
    takes: "earliest",
  },
  { name: "URL and digest", kinds: PAYLOADS, conditions: [SAME_KEY, SAME_DIGEST], takes: "earliest" },
  { name: "Record id", kinds: PAYLOADS, conditions: [SAME_ID], takes: "earliest" },
  { name: "Digest", kinds: PAYLOADS, conditions: [SAME_DIGEST], takes: "earliest" },
  // A redirect from http to https has the key of its target, and often its second too, so a success comes first.
  { name: "URL and date", kinds: ["success"], conditions: [SAME_KEY, SAME_TIME], takes: "earliest" },
  {
    name: "URL and date, with any status or method",
    kinds: PAYLOADS,
    conditions: [SAME_URL, SAME_TIME, OTHER_ALGORITHM],
    takes: "earliest",
  },
  { name: "Another revisit, by record id", kinds: ["revisit"], conditions: [SAME_ID], takes: "earliest" },
  {
    name: "Another revisit, by URL and date",
    kinds: ["revisit"],
    conditions: [SAME_KEY, SAME_TIME],
    takes: "earliest",
  },
  { name: "Latest success", kinds: ["success"], conditions: [SAME_KEY, NOT_LATER], takes: "latest" },
  { name: "Digest of an unmodified page", kinds: PAYLOADS, conditions: [DOUBTFUL_DIGEST], takes: "earliest" },
];

/** How many other revisits are followed on the way to an original. The limit also ends cycles. */
export const MAX_CHAIN_LENGTH = 10;

/** The SHA-1 and SHA-256 of no bytes, which some writers state for the empty body of a 304 response. */
const EMPTY_DIGESTS = new Set([
  "3I42H3S6NNFQ2MSVX7XZKYAYSCX5QBYJ",
  "sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
]);

/** A digest in the form in which the rules compare it. */
export function comparableDigest(digest: Digest | undefined): string | undefined {
  if (digest?.algorithm === "sha1") return digest.base32 ?? digest.value;
  return digest && `${digest.algorithm}:${digest.hex ?? digest.value}`;
}

/** Reads the headers by which a revisit names its original. */
export function referenceOf(record: RevisitRecord): RevisitReference {
  const { refersToUrl, refersToDate } = record;
  return {
    id: record.refersTo || undefined,
    url: refersToUrl && refersToUrl !== record.url ? refersToUrl : undefined,
    timestamp: refersToDate && toTimestamp(refersToDate),
    isNotModified: record.profileName === "server-not-modified",
  };
}

function algorithmOf(digest: string): string {
  return digest.includes(":") ? digest.slice(0, digest.indexOf(":")) : "sha1";
}

/** A revisit's values for the rules. `keyOf` gives a URL's index key. */
export function revisitTerms(
  revisit: CaptureFacts,
  reference: RevisitReference,
  keyOf: (url: string) => string,
): RevisitTerms {
  const urlKey = keyOf(reference.url ?? revisit.url);
  const digest = reference.isNotModified ? undefined : revisit.digest;
  const hasDoubtfulDigest = reference.isNotModified && !EMPTY_DIGESTS.has(revisit.digest ?? "");
  return {
    id: reference.id,
    key: reference.url === undefined ? revisit.key : urlKey,
    urlKey,
    timestamp: reference.timestamp,
    digest,
    algorithm: digest === undefined ? "none" : algorithmOf(digest),
    notAfter: digest === undefined ? (reference.timestamp ?? revisit.timestamp) : undefined,
    doubtfulDigest: hasDoubtfulDigest ? revisit.digest : undefined,
  };
}

/** A capture's values for the rules. A 304 response has no payload and names no original, so it is never a candidate. */
export function candidateTerms(
  { key, timestamp, status, digest }: CaptureFacts,
  record: { readonly id: string | undefined; readonly urlKey: string; readonly isRevisit: boolean },
): CandidateTerms | undefined {
  let kind: CandidateKind;
  if (record.isRevisit) kind = "revisit";
  else if (status === 304) return undefined;
  else kind = isSuccess(status) ? "success" : "other";
  const algorithm = digest === undefined ? "unknown" : algorithmOf(digest);
  return { kind, id: record.id, key, urlKey: record.urlKey, timestamp, digest, algorithm };
}

/** Whether a revisit has all the values that a rule compares. */
export function ruleApplies(rule: RevisitRule, revisit: RevisitTerms): boolean {
  return rule.conditions.every((condition) => revisit[condition.revisit] !== undefined);
}

/** Whether a rule accepts a candidate for a revisit. */
export function ruleAccepts(rule: RevisitRule, revisit: RevisitTerms, candidate: CandidateTerms): boolean {
  if (!rule.kinds.includes(candidate.kind)) return false;
  return rule.conditions.every((condition) => {
    const left = candidate[condition.candidate];
    const right = revisit[condition.revisit];
    if (left === undefined || right === undefined) return false;
    if (condition.operator === "<=") return left <= right;
    return condition.operator === "=" ? left === right : left !== right;
  });
}
