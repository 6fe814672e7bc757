// Decides what counts as a word. Texts and queries are both folded here, so SQLite has only to split at ASCII punctuation.

/**
 * Scripts that put no spaces between words, or that join particles to them. Each of their characters is indexed as a
 * word, and a word of several characters is searched for as a phrase.
 */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\u30fc\uff70`;
/** Accents, vowel points and invisible characters. Other marks, such as Indic vowel signs, tell words apart and stay. */
const IGNORED =
  /[\u0300-\u036f]|(?=\p{M})[\u0591-\u05c7]|[\u064b-\u065f]|\u0640|\u0670|\xad|\u200c|\u200d|\u2060|[\ufe00-\ufe0f]/gu;
/** The plain spelling of letters that Unicode does not decompose into a plain letter and an accent. */
const PLAIN_SPELLINGS: Record<string, string> = {
  ß: "ss",
  æ: "ae",
  œ: "oe",
  ø: "o",
  đ: "d",
  ð: "d",
  ł: "l",
  ı: "i",
  ħ: "h",
  ς: "σ",
};
const UNSPACED_CHARACTER = new RegExp(`[${UNSPACED}]`, "gu");
/** A word as it is written: one character of an unspaced script with its voicing mark, or a run of other letters. */
const WORD = new RegExp(
  String.raw`[${UNSPACED}][\u3099\u309a\uff9e\uff9f]?|(?:(?![${UNSPACED}])[\p{L}\p{N}\p{M}\xad\u200c\u200d\u2060])+`,
  "gu",
);

/** Folds a run of characters that are not ASCII. */
function foldRun(run: string): string {
  return run
    .replace(IGNORED, "")
    .replace(/[^\p{L}\p{N}\p{M}]+/gu, " ")
    .normalize("NFKD")
    .toLowerCase()
    .replace(IGNORED, "")
    .normalize("NFC")
    .replace(/[ßæœøđðłıħς]/g, (letter) => PLAIN_SPELLINGS[letter]!)
    .replace(UNSPACED_CHARACTER, " $& ");
}

/** Runs are mostly one letter or one word, and repeat often, so the short ones are cached. */
const foldedRuns = new Map<string, string>();
const MAX_CACHED_LENGTH = 12;
const MAX_CACHED_RUNS = 50_000;

function cachedFoldRun(run: string): string {
  if (run.length > MAX_CACHED_LENGTH) return foldRun(run);
  let folded = foldedRuns.get(run);
  if (folded === undefined) {
    if (foldedRuns.size > MAX_CACHED_RUNS) foldedRuns.clear();
    folded = foldRun(run);
    foldedRuns.set(run, folded);
  }
  return folded;
}

/** Removes accents and puts spaces between words. ASCII is left as it is, capitals included. */
export function fold(text: string): string {
  return text.replace(/[^\x01-\x7f]+/g, cachedFoldRun);
}

/** The words of a text, folded and in lower case. */
export function wordsOf(text: string): string[] {
  return (
    fold(text)
      .toLowerCase()
      .match(/[a-z\d\x80-\uffff]+/g) ?? []
  );
}

/** A folded word, and the range of the original text that it came from. */
export interface PlacedWord {
  readonly word: string;
  readonly start: number;
  readonly end: number;
}

/** The same words as `wordsOf`, each with its position in the text. */
export function placedWords(text: string): PlacedWord[] {
  const placed: PlacedWord[] = [];
  for (const match of text.matchAll(WORD)) {
    const start = match.index;
    const end = start + match[0].length;
    for (const word of wordsOf(match[0])) placed.push({ word, start, end });
  }
  return placed;
}
