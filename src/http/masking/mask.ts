// The text that takes a secret's place.
import { decodedLayers } from "./edits.js";

export const MASK = "masked";
/** Matches a mask, with its tag if it has one. */
export const ANY_MASK = /masked(?:-[\da-f]{4,8})?/;
/** The WARC field that lists what was masked in a record. */
export const MASKED_FIELD = "Masked-Credentials";
/** In that list, this stands for anything in a URL or a body. */
export const FIELD_LABEL = "password-field";

const WHOLE_MASK = new RegExp(`^${ANY_MASK.source}$`);
const MIN_TAG_DIGITS = 4;
const MAX_TAG_DIGITS = 8;
const FNV_OFFSET = 0x811c9dc5;
const FNV_PRIME = 0x01000193;

export function isMask(value: string): boolean {
  return WHOLE_MASK.test(value);
}

/**
 * A mask with a short hash of a token, for places where the token may be all that tells two requests apart.
 *
 * The hash has at most two bits for each character, so it never determines the token. It would still let someone test
 * guesses, so a password never gets one. It ignores case, punctuation and escapes, as index keys do not keep them.
 */
export function taggedMask(token: string): string {
  const decoded = decodedLayers(token).at(-1)!;
  const characters = decoded.replace(/[^a-z\d]/gi, "").toLowerCase();
  const digits = Math.min(MAX_TAG_DIGITS, Math.floor(characters.length / 2));
  if (digits < MIN_TAG_DIGITS) return MASK;
  let hash = FNV_OFFSET;
  for (let i = 0; i < characters.length; i++) hash = Math.imul(hash ^ characters.charCodeAt(i), FNV_PRIME);
  return `${MASK}-${(hash >>> 0).toString(16).padStart(MAX_TAG_DIGITS, "0").slice(0, digits)}`;
}

/** The mask for a secret in a place where another message has `model`. */
export function maskLike(secret: string, model: string): string {
  // A replayed page sends back the mask that it got in place of a token.
  if (model === MASK || secret === MASK) return model;
  return isMask(secret) ? secret : taggedMask(secret);
}

/** Masks the parts of a text where `model` has masks. It gives `undefined` if the two differ anywhere else. */
export function maskInSamePlaces(text: string, model: string): string | undefined {
  const masks = model.match(new RegExp(ANY_MASK, "g")) ?? [];
  const [prefix = "", ...literals] = model.split(ANY_MASK);
  if (masks.length === 0 || !text.startsWith(prefix)) return undefined;
  let masked = prefix;
  let start = prefix.length;
  for (const [index, literal] of literals.entries()) {
    const isLast = index === literals.length - 1;
    const end = isLast ? text.length - literal.length : text.indexOf(literal, start + 1);
    if (end <= start || !text.startsWith(literal, end)) return undefined;
    masked += maskLike(text.slice(start, end), masks[index]!) + literal;
    start = end + literal.length;
  }
  return masked;
}
