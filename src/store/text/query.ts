// Parses what a user types into a search box, and turns it into an expression for SQLite's FTS5.
import { OptionError } from "../../message/error.js";
import { wordsOf } from "./words.js";

const MAX_QUERY_LENGTH = 1000;
const TYPOGRAPHIC_QUOTES = /[“”„«»「」『』＂]/g;
/** An optional minus, then a quoted phrase or a bare term. A comma ends a term as a space does, except in a number. */
const TERM = /(-(?=["\p{L}\d]))?(?:"([^"]*)"?|((?:[^\s",;|、。，；！？]|(?<=\d),(?=\d))+))/gu;

/** One or more words that have to occur next to each other. */
export interface Phrase {
  readonly words: readonly string[];
  /** Whether the last word also matches longer words that start with it. */
  readonly isPrefix: boolean;
}

export interface TextQuery {
  /** The phrases that must all occur. */
  readonly required: Phrase[];
  /** The phrases that must not occur. */
  readonly excluded: Phrase[];
  /** The value of `site:`. */
  readonly host: string | undefined;
  /** The value of `-site:`. */
  readonly excludedHost: string | undefined;
}

/** Parses words, "phrases", -excluded, prefix* and site:HOST. Words joined by punctuation, as in e-mail, are a phrase. */
export function parseQuery(text: string): TextQuery {
  if (text.length > MAX_QUERY_LENGTH)
    throw new OptionError(`a search has at most ${MAX_QUERY_LENGTH} characters`);
  const required: Phrase[] = [];
  const excluded: Phrase[] = [];
  let host: string | undefined;
  let excludedHost: string | undefined;
  for (const [, minus, quoted, bare = ""] of text.replace(TYPOGRAPHIC_QUOTES, '"').matchAll(TERM)) {
    if (/^site:./i.test(bare)) {
      const site = bare.slice("site:".length);
      if (minus) excludedHost = site;
      else host = site;
      continue;
    }
    const phrase = { words: wordsOf(quoted ?? bare), isPrefix: bare.endsWith("*") };
    if (phrase.words.length === 0) continue;
    if (minus) excluded.push(phrase);
    else required.push(phrase);
  }
  // A query of nothing but "-v" is more likely a search for that command-line option than an exclusion.
  if (required.length === 0) return { required: excluded, excluded: [], host, excludedHost };
  return { required, excluded, host, excludedHost };
}

/** Words contain no ASCII punctuation, so they need no escaping inside the quotes. */
function phraseExpression({ words, isPrefix }: Phrase): string {
  return `"${words.join(" ")}"${isPrefix ? "*" : ""}`;
}

/** With no phrases, this is the empty phrase, which matches nothing. */
function allOf(phrases: readonly Phrase[]): string {
  return [...new Set(phrases.map(phraseExpression))].join(" AND ") || '""';
}

/** The FTS5 expression for a query's phrases. */
export function matchExpression({ required, excluded }: TextQuery): string {
  if (excluded.length === 0) return allOf(required);
  return `(${allOf(required)}) NOT (${excluded.map(phraseExpression).join(" OR ")})`;
}

/** Two FTS5 expressions that divide a query's matches: those whose title has all the phrases, and then the rest. */
export function titleFirstExpressions(query: TextQuery): string[] {
  const inTitle = `title : (${allOf(query.required)})`;
  const exclusions = query.excluded.map((phrase) => ` NOT ${phraseExpression(phrase)}`).join("");
  return [`(${inTitle})${exclusions}`, `(${matchExpression(query)}) NOT (${inTitle})`];
}
