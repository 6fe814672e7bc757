// Compares the text of two payloads, line by line and then word by word.
import { type ChangeObject, diffArrays, diffWordsWithSpace } from "diff";
import { readableText } from "../../content/page.js";
import { looksLikeText } from "../../message/bytes.js";
import { decodeText } from "../../message/charset.js";
import { OptionError } from "../../message/error.js";
import { MediaType } from "../../message/media-type.js";
import type { Answers, DiffRun } from "./answers.js";

/** A decoded payload, in a form that can be passed to another thread. */
export interface DiffInput {
  readonly url: string;
  readonly contentType: string | undefined;
  readonly bytes: Uint8Array;
}

// The time to find a minimal diff grows with the square of its number of edits. Beyond these limits, the whole text or
// the whole run of lines counts as replaced.
const MAX_LINE_EDITS = 1500;
const MAX_WORD_EDITS = 200;
/** Changed words are marked in this many runs of lines, counted from the start. */
const MAX_RUNS_WITH_WORDS = 300;
/** Words are marked only if at least this share of the shorter run is unchanged. */
const MIN_UNCHANGED_SHARE = 0.3;

function linesOf({ url, contentType, bytes }: DiffInput, comparesSource: boolean): string[] {
  const type = MediaType.parse(contentType);
  if (bytes.length > 0 && !looksLikeText(bytes) && !type?.essence.startsWith("text/"))
    throw new OptionError("only captures of text can be compared");
  const page = comparesSource ? undefined : readableText(url, type, bytes);
  const text = page ? [page.title, page.text].filter(Boolean).join("\n") : decodeText(bytes, type);
  return text.split(/\r?\n/);
}

function kindOf({ added, removed }: ChangeObject<unknown>): DiffRun["kind"] {
  if (added) return "added";
  return removed ? "removed" : "same";
}

/** One side of a word diff, as parts that alternate between unchanged and changed text. */
function sideOf(words: readonly ChangeObject<string>[], kind: "removed" | "added"): DiffRun {
  const parts = [""];
  for (const word of words) {
    const isChanged = kindOf(word) === kind;
    if (!isChanged && kindOf(word) !== "same") continue;
    const isLastPartChanged = parts.length % 2 === 0;
    if (isChanged === isLastPartChanged) parts[parts.length - 1] += word.value;
    else parts.push(word.value);
  }
  return { kind, parts };
}

/** A run of lines and its replacement, with the changed words marked. `undefined` if they have too little in common. */
function withMarkedWords(before: string, after: string): DiffRun[] | undefined {
  const words = diffWordsWithSpace(before, after, { maxEditLength: MAX_WORD_EDITS });
  if (!words) return undefined;
  const unchanged = words.filter((word) => kindOf(word) === "same");
  const unchangedLength = unchanged.reduce((sum, word) => sum + word.value.trim().length, 0);
  if (unchangedLength < MIN_UNCHANGED_SHARE * Math.min(before.length, after.length)) return undefined;
  return [sideOf(words, "removed"), sideOf(words, "added")];
}

/** Compares the readable text of two payloads, or their source if `comparesSource` is set. */
export function diffTexts(
  a: DiffInput,
  b: DiffInput,
  comparesSource: boolean,
): Pick<Answers["diff"], "changes" | "isCoarse"> {
  const before = linesOf(a, comparesSource);
  const after = linesOf(b, comparesSource);
  const changeOf = (kind: DiffRun["kind"], lines: string[]): DiffRun => ({ kind, parts: [lines.join("\n")] });
  const runs = diffArrays(before, after, { maxEditLength: MAX_LINE_EDITS });
  if (!runs) return { changes: [changeOf("removed", before), changeOf("added", after)], isCoarse: true };

  const changes = runs.map((run) => changeOf(kindOf(run), run.value));
  for (let i = 0; i < Math.min(MAX_RUNS_WITH_WORDS, changes.length - 1); i++) {
    const current = changes[i]!;
    const next = changes[i + 1]!;
    if (current.kind !== "removed" || next.kind !== "added") continue;
    const marked = withMarkedWords(current.parts[0]!, next.parts[0]!);
    if (marked) changes.splice(i, 2, ...marked);
  }
  return { changes, isCoarse: false };
}
