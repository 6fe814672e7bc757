/** Java's classes that RE2 lacks or spells differently, as they would stand between brackets. */
const CLASSES: Record<string, string> = {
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

const TOKEN =
  /\\Q.*?(?:\\E|$)|\\[pP]\{(?:Is)?(\w+)\}|\\u([\da-fA-F]{4})|\\.|\[\^?\]?|\(\?<?[=!]|\(\?>|[*+?}]\+|&&|./gs;

/** Rewrites a Java regular expression for RE2. Throws for what has no linear-time equivalent. */
export function toRe2(pattern: string): string {
  let inClass = false;
  return pattern.replace(TOKEN, (token, property: string | undefined, code: string | undefined) => {
    if (code) return `\\x{${code}}`;
    const name = property ?? (/^\\[sh]$/i.test(token) ? token[1]!.toLowerCase() : "");
    if (Object.hasOwn(CLASSES, name)) {
      const negated = /[A-Z]/.test(token[1]!);
      if (!inClass) return `[${negated ? "^" : ""}${CLASSES[name]}]`;
      if (!negated) return CLASSES[name]!;
    }
    if (property) return `${token.slice(0, 3)}${property}}`;
    if (inClass) {
      if (token === "&&" || token.startsWith("["))
        throw new Error("nested and intersected classes are not supported");
      inClass = token !== "]";
    } else if (token.startsWith("[")) inClass = true;
    else if (/^(?:\\[1-9k]|\(\?<?[=!>]|.\+)$/.test(token) && token !== "\\+") {
      throw new Error(
        `${token} cannot run in linear time: back-references, look-around and possessive forms are not supported`,
      );
    }
    return token === "\\Z" ? "\\z" : token;
  });
}
