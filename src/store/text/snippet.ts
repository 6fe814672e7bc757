// Chooses the passage of a text to show in a search result, and marks the words that match.
import type { Phrase } from "./query.js";
import type { Marked } from "./results.js";
import { fold, placedWords } from "./words.js";

const SNIPPET_LENGTH = 260;
/** The most characters that a snippet shows before its first match. */
const CONTEXT_LENGTH = 70;

/** Splitting text into words is slow. So a long text is searched in overlapping windows, and only some are split. */
const WINDOW_LENGTH = 2000;
const WINDOW_OVERLAP = 300;
const MAX_WINDOWS = 20;
/** After this many windows with a match, one is split only if it may have more phrases than the best passage. */
const THOROUGH_WINDOWS = 4;

/** A passage scores 1 for each distinct phrase in it, and this much more if it is prose and not a menu. */
const PROSE_BONUS = 0.5;
const MIN_PROSE_LENGTH = 61;

interface PhraseMatch {
  readonly phraseIndex: number;
  readonly start: number;
  readonly end: number;
}

interface Passage {
  readonly start: number;
  readonly score: number;
  /** Whether its first match is directly followed by a match of another phrase. This breaks ties. */
  readonly isCompact: boolean;
}

/** Every occurrence of the phrases, in the order of the text. */
function findMatches(text: string, phrases: readonly Phrase[]): PhraseMatch[] {
  const textWords = placedWords(text);
  const occursAt = ({ words, isPrefix }: Phrase, position: number): boolean =>
    words.every((word, i) => {
      const textWord = textWords[position + i]?.word;
      return isPrefix && i === words.length - 1 ? textWord?.startsWith(word) : textWord === word;
    });

  const matches: PhraseMatch[] = [];
  for (const [position, { start }] of textWords.entries()) {
    for (const [phraseIndex, phrase] of phrases.entries()) {
      if (!occursAt(phrase, position)) continue;
      matches.push({ phraseIndex, start, end: textWords[position + phrase.words.length - 1]!.end });
    }
  }
  return matches;
}

/** Splits a text at the matches of the phrases. Matches that overlap or touch become one part. */
export function markMatches(text: string, phrases: readonly Phrase[]): Marked {
  const parts: string[] = [];
  let position = 0;
  for (const { start, end } of findMatches(text, phrases)) {
    if (end <= position) continue;
    const extendsLastMatch = start <= position && parts.length > 0;
    if (extendsLastMatch) parts[parts.length - 1] += text.slice(position, end);
    else parts.push(text.slice(position, start), text.slice(start, end));
    position = end;
  }
  return [...parts, text.slice(position)];
}

/** Whether the line at a position is long and has the end of a sentence, unlike a menu or a heading. */
function isProseAt(text: string, position: number): boolean {
  const lineEnd = text.indexOf("\n", position);
  const line = text.slice(text.lastIndexOf("\n", position) + 1, lineEnd < 0 ? undefined : lineEnd);
  return line.length >= MIN_PROSE_LENGTH && /[.。!?](?:\s|$)/.test(line) && !line.includes("|");
}

/** A quick upper bound on the number of phrases that occur in a text. */
function countPossiblePhrases(text: string, phrases: readonly Phrase[]): number {
  const folded = fold(text).toLowerCase();
  return phrases.filter(({ words }) => words.every((word) => folded.includes(word))).length;
}

/** The position of the match that starts the passage with the best score, or 0 if nothing matches. */
function bestPassageStart(text: string, phrases: readonly Phrase[]): number {
  let best: Passage = { start: 0, score: 0, isCompact: false };
  let windowsWithMatches = 0;
  for (let from = 0; from < text.length; from += WINDOW_LENGTH) {
    const isPerfect = best.score > phrases.length;
    if (isPerfect || windowsWithMatches >= MAX_WINDOWS) break;
    const windowStart = Math.max(0, from - WINDOW_OVERLAP);
    const window = text.slice(windowStart, from + WINDOW_LENGTH + WINDOW_OVERLAP);
    const possiblePhrases = countPossiblePhrases(window, phrases);
    const possibleBonus = windowsWithMatches < THOROUGH_WINDOWS ? PROSE_BONUS : 0;
    if (possiblePhrases === 0 || possiblePhrases + possibleBonus <= best.score) continue;

    // A match at the very edge of the window may be in a word that the window cuts.
    const to = from + WINDOW_LENGTH + WINDOW_OVERLAP / 2;
    const matches = findMatches(window, phrases).filter(
      ({ start }) => windowStart + start >= from && windowStart + start < to,
    );
    if (matches.length > 0) windowsWithMatches++;
    for (const { start } of matches) {
      const shownPhrases = matches
        .filter((match) => match.start >= start && match.end <= start + SNIPPET_LENGTH - CONTEXT_LENGTH)
        .map(({ phraseIndex }) => phraseIndex);
      const score = Math.max(1, new Set(shownPhrases).size) + (isProseAt(window, start) ? PROSE_BONUS : 0);
      const isCompact = shownPhrases[0] !== shownPhrases[1];
      const winsTie = score === best.score && shownPhrases.length > 1 && isCompact && !best.isCompact;
      if (score > best.score || winsTie) best = { start: windowStart + start, score, isCompact };
    }
  }
  return best.start;
}

/** Where a snippet starts so as to show some context before a match: at the start of a line, or else of a word. */
function snippetStart(text: string, matchStart: number): number {
  const contextStart = Math.max(0, matchStart - CONTEXT_LENGTH);
  const context = text.slice(contextStart, matchStart);
  if (context.includes("\n")) return contextStart + context.lastIndexOf("\n") + 1;
  return contextStart === 0 ? 0 : contextStart + context.indexOf(" ") + 1;
}

/** The passage of a text that matches best, on one line, with an ellipsis where it is cut. */
export function snippet(text: string, phrases: readonly Phrase[]): Marked {
  const start = snippetStart(text, bestPassageStart(text, phrases));
  const isCut = start + SNIPPET_LENGTH < text.length;
  const passage = text.slice(start, start + SNIPPET_LENGTH);
  const wholeWords = isCut ? passage.replace(/\s\S{0,30}$/, "") : passage;
  const parts = markMatches(wholeWords.toWellFormed().replaceAll("\n", " · "), phrases);
  if (start > 0 && text[start - 1] !== "\n") parts[0] = `… ${parts[0]}`;
  if (isCut) parts[parts.length - 1] += " …";
  return parts;
}
