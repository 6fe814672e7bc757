import { decodeByteString } from "../message/bytes.js";
import type { Headers } from "../message/headers.js";
import { type Flaw, quote } from "../message/problem.js";
import { isWarcDate } from "./date.js";
import { Digest } from "./digest.js";

const TYPES = [
  "warcinfo",
  "request",
  "response",
  "resource",
  "metadata",
  "revisit",
  "conversion",
  "continuation",
];
const CAPTURES = ["request", "response", "resource", "metadata", "revisit"];
const except = (...types: string[]): string[] => TYPES.filter((type) => !types.includes(type));

interface Syntax {
  readonly name: string;
  test(value: string): boolean;
}

const matching = (name: string, pattern: RegExp): Syntax => ({ name, test: (value) => pattern.test(value) });

export const TOKEN: RegExp = /^[\w!#$%&'*+.^`|~-]+$/;
export const CONTROL: RegExp = /[\0-\x08\n-\x1f\x7f]/;

const ID = matching("a URI in angle brackets", /^<[a-z][a-z\d+.-]*:[^\0- <>]+>$/i);
/** WARC 1.0's grammar has angle brackets here, and its examples do not. A CONNECT's target is `host:port`. */
const URI = matching("a URI", /^<?(?:[a-z][a-z\d+.-]*:|\S+:\d+>?$)/i);
const COUNT = matching("a whole number", /^\d+$/);
const MEDIA_TYPE = matching("a media type", /^[\w!#$%&'*+.^`|~-]+\/[\w!#$%&'*+.^`|~-]+[ \t]*(?:;.*)?$/);
const W3C_DATE = /^\d{4}(?:-\d\d(?:-\d\d(?:T\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:\d\d))?)?)?$/;
const DATE: Syntax = { name: "a W3C date", test: (value) => W3C_DATE.test(value) && isWarcDate(value) };
const DIGEST: Syntax = {
  name: "an algorithm and a digest of its size",
  test: (value) =>
    /^sha1:[A-Z2-7]{32}$/.test(value) || (/^[\w-]+:\S/.test(value) && Digest.parse(value)!.isWellFormed),
};
const ADDRESS: Syntax = { name: "an IP address", test: isIpAddress };

export function isIpAddress(text: string): boolean {
  if (text.includes(":")) return /^[\da-f:.]+$/i.test(text) && URL.canParse(`http://[${text}]`);
  return /^(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)(?:\.(?!$)|$)){4}$/.test(text);
}

interface Rule {
  readonly syntax?: Syntax;
  /** The types that must have the field; `true` means all, extension types included. */
  readonly required?: true | readonly string[];
  /** The standard types that may have it. Without this, all may. */
  readonly allowed?: readonly string[];
  readonly repeatable?: true;
  /** The values that the standard defines. Others are extensions. */
  readonly values?: RegExp;
  /** In earlier versions the field is an extension. */
  readonly since?: "WARC/1.1";
}

/** The named fields of ISO 28500, clause 5. */
const RULES: Readonly<Record<string, Rule>> = {
  "WARC-Record-ID": { syntax: ID, required: true },
  "Content-Length": { syntax: COUNT, required: true },
  "WARC-Date": { syntax: DATE, required: true },
  "WARC-Type": {
    syntax: matching("a token", TOKEN),
    required: true,
    values: new RegExp(`^(?:${TYPES.join("|")})$`, "i"),
  },
  "Content-Type": { syntax: MEDIA_TYPE },
  "WARC-Concurrent-To": { syntax: ID, allowed: CAPTURES, repeatable: true },
  "WARC-Block-Digest": { syntax: DIGEST },
  "WARC-Payload-Digest": { syntax: DIGEST },
  "WARC-IP-Address": { syntax: ADDRESS, allowed: CAPTURES },
  "WARC-Refers-To": { syntax: ID, allowed: ["metadata", "revisit", "conversion"] },
  "WARC-Refers-To-Target-URI": { syntax: URI, allowed: ["revisit"], since: "WARC/1.1" },
  "WARC-Refers-To-Date": { syntax: DATE, allowed: ["revisit"], since: "WARC/1.1" },
  "WARC-Target-URI": { syntax: URI, required: except("warcinfo", "metadata"), allowed: except("warcinfo") },
  "WARC-Truncated": { values: /^(?:length|time|disconnect|unspecified)$/ },
  "WARC-Warcinfo-ID": { syntax: ID, allowed: except("warcinfo") },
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

const shown = (byteString: string): string => quote(decodeByteString(byteString));

const INDEXED = Object.entries(RULES).map(([name, rule], i) => ({ name, rule, bit: 1 << i }));
const BY_NAME = new Map(
  INDEXED.flatMap((entry) => [entry.name, entry.name.toLowerCase()].map((name) => [name, entry])),
);

/** The bits of the fields that each type must have. */
const REQUIRED = new Map(
  ["", ...TYPES].map((type) => {
    const required = INDEXED.filter(({ rule }) => rule.required === true || rule.required?.includes(type));
    return [type, required.reduce((bits, { bit }) => bits | bit, 0)];
  }),
);

/** How a record's fields break the rules for its type and version. `extension` marks what is legal but not standard. */
export function checkFields(headers: Headers, version: string): Flaw[] {
  const flaws: Flaw[] = [];
  const type = headers.byteString("WARC-Type")?.toLowerCase() ?? "";
  let seen = 0;
  for (let at = 0; at < headers.size; at++) {
    const written = headers.nameAt(at);
    const known = BY_NAME.get(written) ?? BY_NAME.get(written.toLowerCase());
    if (!known || (known.rule.since && version < known.rule.since)) {
      flaws.push({ code: "extension", detail: `${shown(written)} is not a field of ${version}` });
    }
    const value = headers.valueAt(at, written.length);
    if (CONTROL.test(value) || (!known && !TOKEN.test(written))) {
      flaws.push({
        code: "invalid-field",
        detail: `the field ${shown(written)} has a character that is not allowed`,
      });
    }
    if (!known) continue;
    const { name, rule, bit } = known;
    if (seen & bit && !rule.repeatable)
      flaws.push({ code: "repeated-field", detail: `${name} may occur only once` });
    seen |= bit;
    if (rule.allowed && !rule.allowed.includes(type) && TYPES.includes(type)) {
      flaws.push({ code: "forbidden-field", detail: `a ${type} record may not have ${name}` });
    }
    if (rule.syntax && !rule.syntax.test(value)) {
      flaws.push({
        code: "invalid-field",
        detail: `${name} must be ${rule.syntax.name}, not ${shown(value)}`,
      });
    } else if (rule.values && !rule.values.test(value)) {
      flaws.push({ code: "extension", detail: `${shown(value)} is not a standard ${name}` });
    } else if (
      rule.syntax === DATE &&
      version < "WARC/1.1" &&
      (value.length !== 20 || !value.endsWith("Z"))
    ) {
      flaws.push({
        code: "date-precision",
        detail: `in ${version}, ${name} should be whole seconds in UTC, not ${shown(value)}`,
      });
    }
  }
  const missing = (REQUIRED.get(type) ?? REQUIRED.get("")!) & ~seen;
  for (const { name } of missing ? INDEXED.filter(({ bit }) => missing & bit) : []) {
    flaws.push({
      code: "missing-field",
      detail: `a ${TYPES.includes(type) ? `${type} ` : ""}record must have ${name}`,
    });
  }
  if (
    type === "revisit" &&
    /identical-payload-digest>?$/.test(headers.first("WARC-Profile") ?? "") &&
    !headers.has("WARC-Payload-Digest")
  ) {
    flaws.push({
      code: "missing-field",
      detail: "a revisit of an identical payload must have WARC-Payload-Digest",
    });
  }
  const segment = headers.byteString("WARC-Segment-Number");
  if (segment !== undefined && (type === "continuation" ? Number(segment) < 2 : Number(segment) !== 1)) {
    flaws.push({
      code: "invalid-field",
      detail: "the first segment must be number 1, and continuations 2 or more",
    });
  }
  return flaws;
}
