// What a value's own shape says about whether it is a secret.

/** Letters or digits as people write them, which could be any word or number. */
const PLAIN = /^(?:[A-Z]?[a-z]+|[A-Z]+|\d+)$/;
/** A public address on a blockchain, or an inline file such as a drawn signature. */
const PUBLIC_VALUE = /^0x[\da-f]{40}$|^data:/i;

/** Words that programs send as values all the time, and that people also choose as passwords. */
const PROGRAM_WORD =
  /^(?:password|secret|public|private|default|search|unknown|undefined|administrator|masked)$/i;

/** A shorter value is too likely to occur by chance. */
export const MIN_DISTINCTIVE_LENGTH = 6;
const MIN_DISTINCTIVE_WORD_LENGTH = 12;
const MIN_UNUSUAL_NUMBER_LENGTH = 8;
const MIN_DIFFERENT_CHARACTERS = 4;
const MIN_GENERATED_LENGTH = 10;
const MIN_RANDOM_LENGTH = 16;
/** A `+` of base64 may have been decoded to a space, but spaces are much more frequent in a sentence. */
const MIN_CHARACTERS_PER_SPACE = 10;
const MIN_BASE64_DIGITS = 8;
const SAMPLE_LENGTH = 200;

/** Matches each JSON Web Token, signed or encrypted. With `{8,}`, a long value would overflow V8's stack. */
export const JSON_WEB_TOKEN = /(?<![\w-])eyJ[\w-]{8}[\w-]*(?:\.[\w-]*\.[\w-]{8}[\w-]*){1,2}/g;

/**
 * Whether a secret is unusual enough to be masked wherever it occurs. Masking each `admin` or `2024` would destroy
 * ordinary data, and the gaps would give the secret away.
 */
export function isDistinctive(value: string): boolean {
  if (value.length < (PLAIN.test(value) ? MIN_DISTINCTIVE_WORD_LENGTH : MIN_DISTINCTIVE_LENGTH)) return false;
  return new Set(value.slice(0, SAMPLE_LENGTH)).size >= MIN_DIFFERENT_CHARACTERS;
}

/** Whether a password is unusual enough to be masked in any field that has it as its whole value. */
export function isUnusualAsField(value: string): boolean {
  const minLength = /^\d+$/.test(value) ? MIN_UNUSUAL_NUMBER_LENGTH : MIN_DISTINCTIVE_LENGTH;
  return value.length >= minLength && !PROGRAM_WORD.test(value);
}

/** Whether a value is the public key of a map or payment library, which refuses to start without this prefix. */
export function isPublishableKey(value: string): boolean {
  return /^pk[._]/.test(value);
}

/** Whether a value looks made by a program, as opposed to a word, a number or a sentence. */
export function looksGenerated(value: string): boolean {
  if (value.length < MIN_GENERATED_LENGTH || !isDistinctive(value) || PUBLIC_VALUE.test(value)) return false;
  const sample = value.slice(0, SAMPLE_LENGTH).replace(/^Bearer /i, "");
  const spaces = sample.split(" ").length - 1;
  return spaces === 0 || (/\d/.test(sample) && spaces * MIN_CHARACTERS_PER_SPACE <= sample.length);
}

/** Whether a value is long, and mixes letters with digits as random tokens do. */
export function looksRandom(value: string): boolean {
  const isLongToken = value.length >= MIN_RANDOM_LENGTH && /^[\w+/=.:|~%-]+$/.test(value);
  return isLongToken && !value.startsWith("/") && /\d[a-z]|[a-z]\d/i.test(value) && !PUBLIC_VALUE.test(value);
}

/** Decodes a value that is wholly base64, in either alphabet, if the result is text. */
export function decodeBase64Text(value: string): string | undefined {
  const [, digits] = /^([\w+/ -]+)={0,2}$/.exec(value) ?? [];
  if (digits === undefined || digits.length < MIN_BASE64_DIGITS || digits.length % 4 === 1) return undefined;
  const decoded = atob(digits.replace(/[ -]/g, "+").replaceAll("_", "/"));
  return /[\0-\x08\x0e-\x1f]/.test(decoded) ? undefined : decoded;
}

export function toBase64Url(base64: string): string {
  return base64.replaceAll("+", "-").replaceAll("/", "_");
}
