// Guesses the human language of a text.

/** The detector's languages in ISO 639-3, which Common Crawl uses. */
const THREE_LETTER_CODES = `amh ara aze bel bul ben cat ces dan deu ell eng spa est eus fas fin fra guj heb hin hrv hun
  hye isl ita jpn kat kan kor kur lao lit lav mal mar msa nld nor ori pan pol por ron rus slk slv sqi srp swe tam tel tha
  tgl tur ukr urd vie yor zho`;
let threeLetterCodes: Map<string, string> | undefined;

/** `Intl` gives every code of a language the same spelling, so `deu` and `de` both become `de`. */
function canonicalCode(code: string): string {
  return new Intl.Locale(code).language;
}

/** The ISO 639-3 code for one of the detector's ISO 639-1 codes. */
export function threeLetterCode(language: string): string | undefined {
  threeLetterCodes ??= new Map(THREE_LETTER_CODES.split(/\s+/).map((code) => [canonicalCode(code), code]));
  return threeLetterCodes.get(canonicalCode(language));
}

const SEARCHED_LENGTH = 100_000;
const SAMPLE_LINES = 20;
const SAMPLE_LINE_LENGTH = 200;

/** The starts of the longest lines. The detector reads only a few hundred bytes, and a page starts with its menus. */
function proseSample(text: string): string {
  const lines = text.slice(0, SEARCHED_LENGTH).split("\n");
  const longest = lines.sort((a, b) => b.length - a.length).slice(0, SAMPLE_LINES);
  return longest.map((line) => line.slice(0, SAMPLE_LINE_LENGTH)).join(" ");
}

/** Returns a text's language in ISO 639-1, or `undefined` if the text is too short to tell. */
export type LanguageDetector = (text: string) => string | undefined;

export async function loadLanguageDetector(): Promise<LanguageDetector> {
  const { eld } = await import("eld/extrasmall");
  return (text) => {
    const result = eld.detect(proseSample(text));
    return (result.isReliable() && result.language) || undefined;
  };
}
