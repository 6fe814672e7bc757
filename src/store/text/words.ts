// What counts as a word. Text and queries both pass through here, and SQLite then only splits at ASCII punctuation.

/** Scripts that put no spaces between words, or join particles to them. Each character is a word, and a word a phrase. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\u30fc\uff70`;
/** Accents, vowel points, and characters that cannot be seen. Other marks, such as Indic vowel signs, tell words apart. */
const IGNORED =
  /[\u0300-\u036f]|(?=\p{M})[\u0591-\u05c7]|[\u064b-\u065f]|\u0640|\u0670|\xad|\u200c|\u200d|\u2060|[\ufe00-\ufe0f]/gu;
/** Letters that Unicode does not take for a plain one with an accent. */
const PLAIN: Record<string, string> = {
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
const APART = new RegExp(`[${UNSPACED}]`, "gu");
const WORD = new RegExp(
  String.raw`[${UNSPACED}][\u3099\u309a\uff9e\uff9f]?|(?:(?![${UNSPACED}])[\p{L}\p{N}\p{M}\xad\u200c\u200d\u2060])+`,
  "gu",
);

function foldRun(run: string): string {
  return run
    .replace(IGNORED, "")
    .replace(/[^\p{L}\p{N}\p{M}]+/gu, " ")
    .normalize("NFKD")
    .toLowerCase()
    .replace(IGNORED, "")
    .normalize("NFC")
    .replace(/[ßæœøđðłıħς]/g, (letter) => PLAIN[letter]!)
    .replace(APART, " $& ");
}

/** Runs are mostly one letter or one word, and come again and again. */
const folded = new Map<string, string>();

/** Text without accents, whose words are apart. ASCII is left as it is, capitals included. */
export function fold(text: string): string {
  return text.replace(/[^\x01-\x7f]+/g, (run) => {
    if (run.length > 12) return foldRun(run);
    if (folded.size > 50_000) folded.clear();
    let plain = folded.get(run);
    if (plain === undefined) folded.set(run, (plain = foldRun(run)));
    return plain;
  });
}

export function wordsOf(text: string): string[] {
  return (
    fold(text)
      .toLowerCase()
      .match(/[a-z\d\x80-\uffff]+/g) ?? []
  );
}

export interface PlacedWord {
  readonly word: string;
  readonly start: number;
  readonly end: number;
}

/** The same words, each with its place in the text as it is written. */
export function placedWords(text: string): PlacedWord[] {
  const placed: PlacedWord[] = [];
  for (const { 0: written, index: start } of text.matchAll(WORD))
    for (const word of wordsOf(written)) placed.push({ word, start, end: start + written.length });
  return placed;
}
