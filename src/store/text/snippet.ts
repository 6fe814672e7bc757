import type { Phrase } from "./query.js";
import type { Marked } from "./results.js";
import { fold, placedWords } from "./words.js";

const LENGTH = 260;
const LEAD = 70;
/** A long text is looked through in pieces, and only so many of those that may match are split into words. */
const PIECE = 2000;
const OVERLAP = 300;
const MAX_PIECES = 20;

interface Match {
  readonly phrase: number;
  readonly start: number;
  readonly end: number;
}

function matchesIn(text: string, phrases: readonly Phrase[]): Match[] {
  const placed = placedWords(text);
  return placed.flatMap(({ start }, at) =>
    phrases.flatMap(({ words, isPrefix }, phrase) => {
      const fits = (word: string, i: number): boolean | undefined =>
        isPrefix && i === words.length - 1
          ? placed[at + i]?.word.startsWith(word)
          : placed[at + i]?.word === word;
      return words.every(fits) ? [{ phrase, start, end: placed[at + words.length - 1]!.end }] : [];
    }),
  );
}

export function marked(text: string, phrases: readonly Phrase[]): Marked {
  const parts: string[] = [];
  let at = 0;
  for (const { start, end } of matchesIn(text, phrases)) {
    if (end <= at) continue;
    if (start <= at && parts.length > 0) parts[parts.length - 1] += text.slice(at, end);
    else parts.push(text.slice(at, start), text.slice(start, end));
    at = end;
  }
  return [...parts, text.slice(at)];
}

/** Where the stretch with the most different phrases starts. A sentence is better than a menu. */
function bestPlace(text: string, phrases: readonly Phrase[]): number {
  let best = { start: 0, score: 0, isTight: false };
  let looked = 0;
  for (
    let from = 0;
    from < text.length && looked < MAX_PIECES && best.score <= phrases.length;
    from += PIECE
  ) {
    const piece = text.slice(Math.max(0, from - OVERLAP), from + PIECE + OVERLAP);
    const shift = Math.max(0, from - OVERLAP);
    const plain = fold(piece).toLowerCase();
    const present = phrases.filter(({ words }) => words.every((word) => plain.includes(word))).length;
    if (present === 0 || present + (looked < 4 ? 0.5 : 0) <= best.score) continue;
    const matches = matchesIn(piece, phrases).filter(
      ({ start }) => start + shift >= from && start + shift < from + PIECE + OVERLAP / 2,
    );
    if (matches.length > 0) looked++;
    for (const { start } of matches) {
      const near = matches.filter((other) => other.start >= start && other.end <= start + LENGTH - LEAD);
      const line = piece.slice(piece.lastIndexOf("\n", start) + 1, piece.indexOf("\n", start) >>> 0);
      const isProse = line.length > 60 && /[.。!?](?:\s|$)/.test(line) && !line.includes("|");
      const score = Math.max(1, new Set(near.map(({ phrase }) => phrase)).size) + (isProse ? 0.5 : 0);
      const isTighter =
        score === best.score && near.length > 1 && near[1]!.phrase !== near[0]!.phrase && !best.isTight;
      if (score > best.score || isTighter)
        best = { start: start + shift, score, isTight: near[1]?.phrase !== near[0]?.phrase };
    }
  }
  return best.start;
}

export function snippet(text: string, phrases: readonly Phrase[]): Marked {
  const place = bestPlace(text, phrases);
  const lead = text.slice(Math.max(0, place - LEAD), place);
  const start =
    place - lead.length + (lead.lastIndexOf("\n") + 1 || (place > LEAD ? lead.indexOf(" ") + 1 : 0));
  const isCut = start + LENGTH < text.length;
  const stretch = text.slice(start, start + LENGTH);
  const whole = isCut ? stretch.replace(/\s\S{0,30}$/, "") : stretch;
  const parts = marked(whole.toWellFormed().replaceAll("\n", " · "), phrases);
  if (start > 0 && text[start - 1] !== "\n") parts[0] = `… ${parts[0]}`;
  if (isCut) parts[parts.length - 1] += " …";
  return parts;
}
