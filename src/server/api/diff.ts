import { diffArrays, diffWordsWithSpace } from "diff";
import { looksLikeText } from "../../message/bytes.js";
import { decodeText } from "../../message/charset.js";
import { MediaType } from "../../message/media-type.js";
import { OptionError } from "../../message/error.js";
import { readableText } from "../../content/payload.js";
import type { Change } from "./answers.js";

export interface Side {
  readonly url: string;
  readonly type: string | undefined;
  readonly bytes: Uint8Array;
}

/** The time to find the fewest changes grows with the square of their number. Beyond these, whole stretches count as changed. */
const MAX_LINE_EDITS = 1500;
const MAX_WORD_EDITS = 200;
const MAX_REFINED = 300;

function linesOf({ url, type: stated, bytes }: Side, isSource: boolean): string[] {
  const type = MediaType.parse(stated);
  if (bytes.length > 0 && !looksLikeText(bytes) && !type?.essence.startsWith("text/"))
    throw new OptionError("only captures of text can be compared");
  const page = isSource ? undefined : readableText(url, type, bytes);
  return (page ? [page.title, page.text].filter(Boolean).join("\n") : decodeText(bytes, type)).split(/\r?\n/);
}

/** A stretch that was replaced by another, with the words that differ marked if most of it stayed. */
function refined(before: string, after: string): Change[] | undefined {
  const words = diffWordsWithSpace(before, after, { maxEditLength: MAX_WORD_EDITS });
  const kept =
    words?.reduce((sum, word) => sum + (word.added || word.removed ? 0 : word.value.trim().length), 0) ?? 0;
  if (!words || kept < 0.3 * Math.min(before.length, after.length)) return undefined;
  return (["removed", "added"] as const).map((kind) => {
    const parts = [""];
    for (const word of words) {
      if (word[kind === "added" ? "removed" : "added"]) continue;
      if (word[kind] === (parts.length % 2 === 1)) parts.push(word.value);
      else parts[parts.length - 1] += word.value;
    }
    return { kind, parts };
  });
}

export function diffCaptures(a: Side, b: Side, isSource: boolean): { changes: Change[]; isCoarse: boolean } {
  const before = linesOf(a, isSource);
  const after = linesOf(b, isSource);
  const found = diffArrays(before, after, { maxEditLength: MAX_LINE_EDITS });
  const stretches = (
    found ?? [
      { value: before, added: false, removed: true },
      { value: after, added: true, removed: false },
    ]
  ).map(({ value, added, removed }): Change => ({
    kind: added ? "added" : removed ? "removed" : "same",
    parts: [value.join("\n")],
  }));
  for (let at = 0; at < Math.min(MAX_REFINED, stretches.length - 1); at++) {
    const one = stretches[at]!;
    const next = stretches[at + 1]!;
    const pair =
      found && one.kind === "removed" && next.kind === "added" && refined(one.parts[0]!, next.parts[0]!);
    if (pair) stretches.splice(at, 2, ...pair);
  }
  return { changes: stretches, isCoarse: !found };
}
