// The rules of the WARC standard for each header field, as data, and the check of a header against them.
import { decodeByteString } from "../message/bytes.js";
import type { Headers } from "../message/headers.js";
import { type Flaw, quote } from "../message/problem.js";
import { isWarcDate } from "./date.js";
import { Digest } from "./digest.js";

const STANDARD_TYPES = [
  "warcinfo",
  "request",
  "response",
  "resource",
  "metadata",
  "revisit",
  "conversion",
  "continuation",
];
const CAPTURE_TYPES = ["request", "response", "resource", "metadata", "revisit"];

function allTypesExcept(...excluded: string[]): string[] {
  return STANDARD_TYPES.filter((type) => !excluded.includes(type));
}

/** The form that a field's value must have. */
interface ValueSyntax {
  /** Completes the sentence "The field must be …". */
  readonly description: string;
  test(value: string): boolean;
}

function patternSyntax(description: string, pattern: RegExp): ValueSyntax {
  return { description, test: (value) => pattern.test(value) };
}

/** Matches a token, which is the form of a field's name and of a record's type. */
export const TOKEN: RegExp = /^[\w!#$%&'*+.^`|~-]+$/;
/** Matches the control characters that a field's value may not have, which is all of them but tab. */
export const CONTROL_CHARACTER: RegExp = /[\0-\x08\n-\x1f\x7f]/;

const W3C_DATE = /^\d{4}(?:-\d\d(?:-\d\d(?:T\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:\d\d))?)?)?$/;
const BASE32_SHA1 = /^sha1:[A-Z2-7]{32}$/;

const ID = patternSyntax("a URI in angle brackets", /^<[a-z][a-z\d+.-]*:[^\0- <>]+>$/i);
/** WARC 1.0's grammar puts a URI in angle brackets, and its examples do not. The target of a CONNECT is `host:port`. */
const URI = patternSyntax("a URI", /^<?(?:[a-z][a-z\d+.-]*:|\S+:\d+>?$)/i);
const COUNT = patternSyntax("a whole number", /^\d+$/);
const MEDIA_TYPE = patternSyntax("a media type", /^[\w!#$%&'*+.^`|~-]+\/[\w!#$%&'*+.^`|~-]+[ \t]*(?:;.*)?$/);
const DATE: ValueSyntax = {
  description: "a W3C date",
  test: (value) => W3C_DATE.test(value) && isWarcDate(value),
};
const DIGEST: ValueSyntax = { description: "an algorithm and a digest of its size", test: isLabelledDigest };
const IP_ADDRESS: ValueSyntax = { description: "an IP address", test: isIpAddress };

function isLabelledDigest(value: string): boolean {
  // Nearly all digests are base32 SHA-1, which needs no decoding.
  return BASE32_SHA1.test(value) || (/^[\w-]+:\S/.test(value) && Digest.parse(value)!.isWellFormed);
}

/** Whether text is an IPv4 or IPv6 address. */
export function isIpAddress(text: string): boolean {
  if (text.includes(":")) return /^[\da-f:.]+$/i.test(text) && URL.canParse(`http://[${text}]`);
  return /^(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)(?:\.(?!$)|$)){4}$/.test(text);
}

interface FieldRule {
  readonly syntax?: ValueSyntax;
  /** The record types that must have the field. `true` means all of them, including extension types. */
  readonly required?: true | readonly string[];
  /** The standard record types that may have the field. If this is absent, all of them may. */
  readonly allowed?: readonly string[];
  readonly repeatable?: true;
  /** The values that the standard defines. Any other value is an extension. */
  readonly values?: RegExp;
  /** The version that added the field. In earlier versions it is an extension. */
  readonly since?: "WARC/1.1";
}

/** The named fields of ISO 28500, clause 5. */
const RULES: Readonly<Record<string, FieldRule>> = {
  "WARC-Record-ID": { syntax: ID, required: true },
  "Content-Length": { syntax: COUNT, required: true },
  "WARC-Date": { syntax: DATE, required: true },
  "WARC-Type": {
    syntax: patternSyntax("a token", TOKEN),
    required: true,
    values: new RegExp(`^(?:${STANDARD_TYPES.join("|")})$`, "i"),
  },
  "Content-Type": { syntax: MEDIA_TYPE },
  "WARC-Concurrent-To": { syntax: ID, allowed: CAPTURE_TYPES, repeatable: true },
  "WARC-Block-Digest": { syntax: DIGEST },
  "WARC-Payload-Digest": { syntax: DIGEST },
  "WARC-IP-Address": { syntax: IP_ADDRESS, allowed: CAPTURE_TYPES },
  "WARC-Refers-To": { syntax: ID, allowed: ["metadata", "revisit", "conversion"] },
  "WARC-Refers-To-Target-URI": { syntax: URI, allowed: ["revisit"], since: "WARC/1.1" },
  "WARC-Refers-To-Date": { syntax: DATE, allowed: ["revisit"], since: "WARC/1.1" },
  "WARC-Target-URI": {
    syntax: URI,
    required: allTypesExcept("warcinfo", "metadata"),
    allowed: allTypesExcept("warcinfo"),
  },
  "WARC-Truncated": { values: /^(?:length|time|disconnect|unspecified)$/ },
  "WARC-Warcinfo-ID": { syntax: ID, allowed: allTypesExcept("warcinfo") },
  "WARC-Filename": { allowed: ["warcinfo"] },
  "WARC-Profile": {
    syntax: URI,
    required: ["revisit"],
    values:
      /^<?http:\/\/netpreserve\.org\/warc\/1\.[01]\/revisit\/(?:identical-payload-digest|server-not-modified)>?$/,
  },
  "WARC-Identified-Payload-Type": { syntax: MEDIA_TYPE },
  "WARC-Segment-Number": { syntax: COUNT, required: ["continuation"] },
  "WARC-Segment-Origin-ID": { syntax: ID, required: ["continuation"], allowed: ["continuation"] },
  "WARC-Segment-Total-Length": { syntax: COUNT, allowed: ["continuation"] },
};

interface StandardField {
  readonly name: string;
  readonly rule: FieldRule;
  /** The field's bit in a set of fields. Sets are integers, because every record that is written is checked. */
  readonly bit: number;
}

const STANDARD_FIELDS: readonly StandardField[] = Object.entries(RULES).map(([name, rule], index) => ({
  name,
  rule,
  bit: 1 << index,
}));

/** Each field is listed under its usual spelling as well, so that most look-ups need no change of case. */
const FIELDS_BY_NAME = new Map([
  ...STANDARD_FIELDS.map((field) => [field.name, field] as const),
  ...STANDARD_FIELDS.map((field) => [field.name.toLowerCase(), field] as const),
]);

function requiredBits(type: string): number {
  let bits = 0;
  for (const { rule, bit } of STANDARD_FIELDS) {
    if (rule.required === true || rule.required?.includes(type)) bits |= bit;
  }
  return bits;
}

const REQUIRED_BITS_BY_TYPE = new Map(STANDARD_TYPES.map((type) => [type, requiredBits(type)]));
const REQUIRED_BITS_OF_ANY_TYPE = requiredBits("");

/**
 * Lists the ways in which a header breaks the rules for its record type and WARC version. What is legal but not in
 * the standard has the code `extension`.
 */
export function checkFields(headers: Headers, version: string): Flaw[] {
  const flaws: Flaw[] = [];
  const type = headers.byteString("WARC-Type")?.toLowerCase() ?? "";
  let presentBits = 0;
  for (let index = 0; index < headers.size; index++) {
    const name = headers.nameAt(index);
    const value = headers.valueAt(index, name.length);
    const field = FIELDS_BY_NAME.get(name) ?? FIELDS_BY_NAME.get(name.toLowerCase());
    if (!field || (field.rule.since && version < field.rule.since)) {
      flaws.push({ code: "extension", detail: `${quoteBytes(name)} is not a field of ${version}` });
    }
    if (CONTROL_CHARACTER.test(value) || (!field && !TOKEN.test(name))) {
      const detail = `the field ${quoteBytes(name)} has a character that is not allowed`;
      flaws.push({ code: "invalid-field", detail });
    }
    if (!field) continue;
    if (presentBits & field.bit && !field.rule.repeatable) {
      flaws.push({ code: "repeated-field", detail: `${field.name} may occur only once` });
    }
    presentBits |= field.bit;
    if (isForbidden(field.rule, type)) {
      flaws.push({ code: "forbidden-field", detail: `a ${type} record may not have ${field.name}` });
    }
    const valueFlaw = checkValue(field, value, version);
    if (valueFlaw) flaws.push(valueFlaw);
  }
  checkRequiredFields(headers, type, presentBits, flaws);
  checkSegmentNumber(headers, type, flaws);
  return flaws;
}

function isForbidden({ allowed }: FieldRule, type: string): boolean {
  return allowed !== undefined && !allowed.includes(type) && STANDARD_TYPES.includes(type);
}

function checkValue({ name, rule }: StandardField, value: string, version: string): Flaw | undefined {
  if (rule.syntax && !rule.syntax.test(value)) {
    return {
      code: "invalid-field",
      detail: `${name} must be ${rule.syntax.description}, not ${quoteBytes(value)}`,
    };
  }
  if (rule.values && !rule.values.test(value)) {
    return { code: "extension", detail: `${quoteBytes(value)} is not a standard ${name}` };
  }
  if (rule.syntax === DATE && version < "WARC/1.1" && !isWholeSecondsInUtc(value)) {
    const detail = `in ${version}, ${name} should be whole seconds in UTC, not ${quoteBytes(value)}`;
    return { code: "date-precision", detail };
  }
  return undefined;
}

function isWholeSecondsInUtc(date: string): boolean {
  return date.length === "YYYY-MM-DDThh:mm:ssZ".length && date.endsWith("Z");
}

function checkRequiredFields(headers: Headers, type: string, presentBits: number, flaws: Flaw[]): void {
  const missingBits = (REQUIRED_BITS_BY_TYPE.get(type) ?? REQUIRED_BITS_OF_ANY_TYPE) & ~presentBits;
  if (missingBits !== 0) {
    const subject = STANDARD_TYPES.includes(type) ? `a ${type} record` : "a record";
    for (const { name, bit } of STANDARD_FIELDS) {
      if (missingBits & bit) flaws.push({ code: "missing-field", detail: `${subject} must have ${name}` });
    }
  }
  const needsPayloadDigest =
    type === "revisit" && /identical-payload-digest>?$/.test(headers.first("WARC-Profile") ?? "");
  if (needsPayloadDigest && !headers.has("WARC-Payload-Digest")) {
    const detail = "a revisit of an identical payload must have WARC-Payload-Digest";
    flaws.push({ code: "missing-field", detail });
  }
}

function checkSegmentNumber(headers: Headers, type: string, flaws: Flaw[]): void {
  const value = headers.byteString("WARC-Segment-Number");
  if (value === undefined) return;
  const isWrong = type === "continuation" ? Number(value) < 2 : Number(value) !== 1;
  if (isWrong) {
    const detail = "the first segment must be number 1, and continuations 2 or more";
    flaws.push({ code: "invalid-field", detail });
  }
}

function quoteBytes(byteString: string): string {
  return quote(decodeByteString(byteString));
}
