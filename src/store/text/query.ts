import { OptionError } from "../../message/error.js";
import { wordsOf } from "./words.js";

const MAX_QUERY = 1000;

export interface Phrase {
  readonly words: readonly string[];
  /** The last word may go on. */
  readonly isPrefix: boolean;
}

export interface Query {
  readonly wanted: Phrase[];
  readonly unwanted: Phrase[];
  /** What followed `site:` and `-site:`. */
  readonly host: string | undefined;
  readonly unwantedHost: string | undefined;
}

/** Reads words, "phrases", -unwanted, prefix* and site:HOST. Words that other punctuation joins, as in e-mail, are a phrase. */
export function parseQuery(text: string): Query {
  if (text.length > MAX_QUERY) throw new OptionError(`a search has at most ${MAX_QUERY} characters`);
  const [wanted, unwanted]: [Phrase[], Phrase[]] = [[], []];
  const hosts: Record<string, string | undefined> = {};
  const plain = text.replace(/[“”„«»「」『』＂]/g, '"');
  // A comma ends a word as a space does, except in a number.
  const terms = /(-(?=["\p{L}\d]))?(?:"([^"]*)"?|((?:[^\s",;|、。，；！？]|(?<=\d),(?=\d))+))/gu;
  for (const [, minus = "", quoted, bare = ""] of plain.matchAll(terms)) {
    const words = wordsOf(quoted ?? bare);
    if (/^site:./i.test(bare)) hosts[minus] = bare.slice("site:".length);
    else if (words.length > 0) (minus ? unwanted : wanted).push({ words, isPrefix: bare.endsWith("*") });
  }
  const sites = { host: hosts[""], unwantedHost: hosts["-"] };
  // Alone, "-v" is more likely an option that someone looks for.
  return wanted.length > 0 ? { wanted, unwanted, ...sites } : { wanted: unwanted, unwanted: [], ...sites };
}

/** In the syntax of FTS5. Words hold no ASCII punctuation, so quoting them is enough. */
export function matchExpression({ wanted, unwanted }: Query): string {
  const quoted = ({ words, isPrefix }: Phrase): string => `"${words.join(" ")}"${isPrefix ? "*" : ""}`;
  const all = [...new Set(wanted.map(quoted))].join(" AND ") || '""';
  return unwanted.length > 0 ? `(${all}) NOT (${unwanted.map(quoted).join(" OR ")})` : all;
}

/** The same matches in two parts: those whose title has all the words, and the others. */
export function tiersOf(query: Query): string[] {
  const inTitle = `title : (${matchExpression({ ...query, unwanted: [] })})`;
  const unwanted = query.unwanted.map(
    (phrase) => ` NOT ${matchExpression({ ...query, wanted: [phrase], unwanted: [] })}`,
  );
  return [`(${inTitle})${unwanted.join("")}`, `(${matchExpression(query)}) NOT (${inTitle})`];
}
