import { startsWithStatusLine } from "../http/head.js";
import { KIB, toByteString } from "../message/bytes.js";
import { parseCount } from "../message/fields.js";
import type { Limits } from "../message/limits.js";
import { isVersionBlock } from "../warc/arc.js";
import { type Framing, type Head, warcFraming } from "../warc/head.js";
import type { Content } from "./archive.js";
import { readHead, readTrailer } from "./boundaries.js";
import { REACH } from "../storage/input.js";

/*
 * After a bad record, the next text that parses as a header need not be this file's: a payload may be an archive.
 * So a candidate is followed from record to record. An inner archive starts where its payload does, and ends in
 * two trailers, its own and the outer record's. This file's own records run on to the end.
 */

export interface Search {
  readonly content: Content;
  readonly framing: Framing;
  readonly limits: Limits;
  /** So far every record had a member to itself, so no record starts inside one. */
  readonly aligned: boolean;
  /** The file's own records have surplus trailers, so those prove nothing. */
  readonly looseTrailers: boolean;
  /** Keep everything within reach, and give up (with `Infinity`) rather than look further. */
  readonly keep?: boolean;
}

/** What can be told about the bad record. */
interface Remains {
  readonly blockStart: number;
  /** Where its Content-Length says that it ends. */
  readonly blockEnd: number | undefined;
  readonly payloadStart: number;
  /** Its URL or media type says that it holds an archive. */
  readonly labelled: boolean;
}

interface Trail {
  readonly stop: number;
  readonly ending: "closed" | "clean" | "cut" | "broken" | "far";
}

/** The search looks at little first, since the next record is usually near. */
const FIRST_WINDOW = 8 * KIB;
const MAX_WINDOW = 256 * KIB;
const OVERLAP = 4 * KIB;
const ARCHIVE_LABEL =
  /^content-type: *application\/(?:x-)?(?:warc(?!-)|tar)|^warc-target-uri:.*\.(?:w?arc|tar)\b/im;
/** With the size line of a first chunk, if there is one. */
const HTTP_HEAD_END = /\n\r?\n(?:[\da-f]{1,16}\r\n)?/i;
const NOWHERE = { file: "", offset: 0 };

/** The position of this file's first record after the bad one at `from`, or of the content's end. */
export async function findRecord(search: Search, from: number, head: Head | undefined): Promise<number> {
  const { content, framing } = search;
  const { input, feed } = content;
  const beganMember = feed?.members.at(from).from === from;
  const remains = await examine(search, from, head);
  const blockEnd = remains?.blockEnd;
  if (blockEnd !== undefined && blockEnd - from < input.reach && (await endsAt(search, blockEnd))) {
    return blockEnd + framing.trailer.length;
  }
  /** How sure it is that the bad record holds an archive. Only the first candidate can tell. */
  let nested: "no" | "perhaps" | "yes" | undefined = remains ? undefined : "no";
  let text = "";
  let textStart = from;
  let atEnd = false;

  for (let position = Math.max(from + 1, head && (remains || search.keep) ? from + head.size : 0); ;) {
    if (search.keep && position - from > REACH) return Infinity;
    if (!atEnd && position + OVERLAP >= textStart + text.length) {
      textStart = Math.max(from, position - 4);
      if (!search.keep) input.release(textStart);
      const size = Math.min(Math.max(FIRST_WINDOW, 2 * text.length), MAX_WINDOW);
      text = toByteString(await input.peek(textStart, size), size);
      atEnd = text.length < size;
    }
    const index = framing.findHead(text, position - textStart);
    if (index < 0) {
      if (atEnd) return textStart + text.length;
      position = textStart + text.length - OVERLAP;
      continue;
    }
    const candidate = textStart + index;
    position = candidate + 1;
    const startsMember = feed?.members.at(candidate).from === candidate;
    if (beganMember && search.aligned && !startsMember) continue;
    const found = await readHead(input, candidate, framing, search.limits, NOWHERE);
    if ("code" in found || !found.headers.has("WARC-Type")) continue;

    const inside =
      remains !== undefined && candidate >= remains.blockStart && candidate < (blockEnd ?? Infinity);
    const startsPayload = candidate === remains?.blockStart || candidate === remains?.payloadStart;
    if (beganMember && startsMember && (search.aligned || !(startsPayload || nested === "yes")))
      return candidate;
    const followsTrailer = framing.trailer.every(
      (byte, i, all) => text.charCodeAt(index - all.length + i) === byte,
    );
    nested ??=
      startsPayload || (inside && remains.labelled) ? "yes" : inside && !followsTrailer ? "perhaps" : "no";

    if (nested === "no" && isVersionBlock(found)) nested = "perhaps";

    const trail = await follow(search, candidate, nested === "yes" ? input.reach : REACH);
    if (!isInner(search, trail, nested, inside, blockEnd, startsPayload)) return candidate;
    if (trail.ending === "closed") nested = "no";
    position = Math.max(position, trail.stop);
  }
}

function isInner(
  search: Search,
  { ending, stop }: Trail,
  nested: "no" | "perhaps" | "yes",
  inside: boolean,
  blockEnd: number | undefined,
  startsPayload: boolean,
): boolean {
  const staysInside = inside && stop <= (blockEnd ?? Infinity);
  switch (ending) {
    case "closed":
      return nested !== "no" || (search.framing === warcFraming && !search.looseTrailers);
    case "clean":
      // The file may be cut just where an inner record ends.
      return nested === "yes" && staysInside && blockEnd !== undefined;
    case "cut":
      return staysInside && (nested !== "no" || blockEnd !== undefined);
    case "broken":
      return nested === "yes" || (nested === "perhaps" && staysInside);
    case "far":
      return startsPayload || (nested === "yes" && staysInside && blockEnd !== undefined);
  }
}

/** Reads what it can from a header that may itself be damaged. */
async function examine(
  { content, framing }: Search,
  from: number,
  head: Head | undefined,
): Promise<Remains | undefined> {
  const window = (head?.size ?? 0) + 2 * FIRST_WINDOW;
  const text = toByteString(await content.input.peek(from, window), window);
  const blank = head ? undefined : /\n\r?\n/.exec(text);
  const size = head?.size ?? (blank ? blank.index + blank[0].length : 0);
  const fields = text.slice(0, size).trimEnd();
  // If the header's own blank line is ruined, the one that was found is the trailer, and what precedes it is no field.
  if (framing === warcFraming && !/^[\w-]+:[ -~\x80-\xff]*$/.test(fields.slice(fields.lastIndexOf("\n") + 1)))
    return undefined;
  if (!head && (!/^WARC-[\w-]+:/im.test(fields) || /[^]WARC\/\d\.\d+\r?\n/.test(fields))) return undefined;
  const blockSize = head ? head.blockSize : parseCount(/^content-length: *(\d+)$/im.exec(fields)?.[1]);
  const httpEnd = startsWithStatusLine(text, size) ? HTTP_HEAD_END.exec(text.slice(size)) : null;
  const payloadStart = size + (httpEnd ? httpEnd.index + httpEnd[0].length : 0);
  return {
    blockStart: from + size,
    blockEnd: blockSize === undefined ? undefined : from + size + blockSize,
    payloadStart: from + payloadStart,
    labelled: ARCHIVE_LABEL.test(text.slice(0, payloadStart)),
  };
}

/** Whether a record does end here, with at most one of four trailer bytes changed. */
async function endsAt({ content, framing }: Search, blockEnd: number): Promise<boolean> {
  const { trailer } = framing;
  const bytes = await content.input.peek(blockEnd, OVERLAP);
  const wrong = trailer.filter((byte, i) => bytes[i] !== byte).length;
  return (
    bytes.length >= trailer.length &&
    wrong <= trailer.length / 4 &&
    framing.startsRecord(bytes.subarray(trailer.length))
  );
}

/** Hops from record to record by their stated lengths. */
export async function follow(
  { content, framing, limits }: Search,
  from: number,
  reach: number,
): Promise<Trail> {
  for (let position = from; ;) {
    const head = await readHead(content.input, position, framing, limits, NOWHERE);
    if ("code" in head) return { stop: position, ending: head.code === "truncated" ? "cut" : "broken" };
    if (head.blockSize === undefined) return { stop: position, ending: "broken" };
    const blockEnd = position + head.size + head.blockSize;
    const far = blockEnd - from > reach;
    if (far && content.input.reach < Infinity) {
      const short = (await content.input.peek(from + reach, 1)).length === 0;
      return { stop: position, ending: short ? "cut" : "far" };
    }
    const { end, next, form } = await readTrailer(content, blockEnd, framing);
    if (next === "early") return { stop: position, ending: "cut" };
    if (next === "other") return { stop: position, ending: "broken" };
    if (end - blockEnd >= 2 * framing.trailer.length && !isVersionBlock(head)) {
      const surplus = await content.input.peek(end - 1, 1);
      if (surplus[0] !== 0) return { stop: end, ending: "closed" };
    }
    if (next === "end" || (await content.input.peek(end, 1)).length === 0) {
      return { stop: end, ending: form === "irregular" ? "cut" : "clean" };
    }
    if (far) return { stop: end, ending: "far" };
    position = end;
  }
}
