// Translates a Java regular expression, as jwarc's filters have them, into the syntax of RE2.
import { WarcsmithError } from "../message/error.js";

/** The character classes of Java that RE2 lacks or defines differently, as they would be written inside brackets. */
const CHARACTER_CLASSES: Record<string, string> = {
  Lower: "a-z",
  Upper: "A-Z",
  ASCII: "[:ascii:]",
  Alpha: "[:alpha:]",
  Digit: "0-9",
  Alnum: "[:alnum:]",
  Punct: "[:punct:]",
  Graph: "[:graph:]",
  Print: "[:print:]",
  Blank: "[:blank:]",
  Cntrl: "[:cntrl:]",
  XDigit: "[:xdigit:]",
  Space: "[:space:]",
  s: "[:space:]",
  h: " \\t\\xa0\\x{1680}\\x{180e}\\x{2000}-\\x{200a}\\x{202f}\\x{205f}\\x{3000}",
};

const TOKEN_PATTERNS = [
  /\\Q.*?(?:\\E|$)/, // Quoted text.
  /\\[pP]\{(?:Is)?(\w+)\}/, // A named class. The first group is its name.
  /\\u([\da-fA-F]{4})/, // A code unit. The second group is its number.
  /\\./, // Any other escape.
  /\[\^?\]?/, // The start of a class. A `]` that comes first is an ordinary character.
  /\(\?<?[=!]/, // A look-ahead or look-behind.
  /\(\?>/, // An atomic group.
  /[*+?}]\+/, // A possessive quantifier.
  /&&/, // The intersection of classes.
  /./,
];
const TOKEN = new RegExp(TOKEN_PATTERNS.map((pattern) => pattern.source).join("|"), "gs");

/** Whether a token is a back-reference, a look-around, an atomic group or a possessive quantifier. */
function needsBacktracking(token: string): boolean {
  return /^(?:\\[1-9k]|\(\?<?[=!>]|.\+)$/.test(token) && token !== "\\+";
}

/** Translates `\s`, `\h`, `\p{NAME}` or their negations. The result is `undefined` if the token needs no change. */
function translateClassEscape(
  token: string,
  property: string | undefined,
  inClass: boolean,
): string | undefined {
  const name = property ?? (/^\\[sh]$/i.test(token) ? token[1]!.toLowerCase() : "");
  if (Object.hasOwn(CHARACTER_CLASSES, name)) {
    const members = CHARACTER_CLASSES[name]!;
    const isNegated = /[A-Z]/.test(token[1]!);
    if (!inClass) return isNegated ? `[^${members}]` : `[${members}]`;
    if (!isNegated) return members;
  }
  // RE2 knows Unicode's properties, but without Java's prefix `Is`.
  return property === undefined ? undefined : `\\${token[1]}{${property}}`;
}

/** Rewrites a Java regular expression for RE2. Throws for the constructs that cannot run in linear time. */
export function toRe2(pattern: string): string {
  let inClass = false;
  return pattern.replace(TOKEN, (token, property: string | undefined, codeUnit: string | undefined) => {
    if (codeUnit) return `\\x{${codeUnit}}`;
    const translated = translateClassEscape(token, property, inClass);
    if (translated !== undefined) return translated;
    if (inClass) {
      if (token === "&&" || token.startsWith("[")) {
        throw new WarcsmithError("invalid-filter", "nested and intersected classes are not supported");
      }
      inClass = token !== "]";
    } else if (token.startsWith("[")) {
      inClass = true;
    } else if (needsBacktracking(token)) {
      throw new WarcsmithError(
        "invalid-filter",
        `${token} cannot run in linear time: back-references, look-around and possessive forms are not supported`,
      );
    }
    return token === "\\Z" ? "\\z" : token;
  });
}
