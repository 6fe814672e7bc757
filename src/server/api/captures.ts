// The API calls that list captures.
import { type Capture, keyOf, keySpan, withScheme } from "../../store/capture.js";
import { similarPages } from "../../store/similar.js";
import type { CollectionContext } from "../context.js";
import type { Answers } from "./answers.js";
import { withChanges } from "./changes.js";
import { cursorAfter, itemOf, parseCursor } from "./ids.js";
import { type CaptureSelection, selectionOf } from "./selection.js";

/** One call examines at most this many captures, and then returns a cursor from which to continue. */
const MAX_EXAMINED = 10_000;
const MAX_FIRST_PAGE_SIZE = 1000;
/** How many captures before a later page of a history are read, so that its first captures can be compared. */
const HISTORY_OVERLAP = 200;

/** Reads one page of a selection, starting at the cursor in the parameter `after`. */
async function readPage(
  { view, query }: CollectionContext,
  { span, includes }: CaptureSelection,
  limit: number,
): Promise<{ selected: Capture[]; next: string | undefined }> {
  const cursor = parseCursor(query.optional("after"), "after");
  const after = cursor && cursor.key >= span.from[0] ? cursor : undefined;
  const selected: Capture[] = [];
  let examined = 0;
  let previous: Capture | undefined;
  for await (const page of view.pages({ ...span, after }, Math.min(MAX_FIRST_PAGE_SIZE, limit + 1))) {
    for (const capture of page) {
      const isIncluded = includes(capture);
      const isPastLimit = isIncluded && selected.length === limit;
      if (isPastLimit || examined === MAX_EXAMINED) return { selected, next: cursorAfter(previous!) };
      if (isIncluded) selected.push(capture);
      examined++;
      previous = capture;
    }
  }
  return { selected, next: undefined };
}

export async function captures(context: CollectionContext): Promise<Answers["captures"]> {
  const selection = await selectionOf(context);
  const limit = context.query.wholeNumber("limit", { min: 1, max: 1000, default: 50 });
  const { selected, next } = await readPage(context, selection, limit);
  return { captures: selected.map(itemOf), next };
}

/** The captures of one URL, each compared with the one before it. If there are none, it suggests similar pages. */
export async function history(context: CollectionContext): Promise<Answers["history"]> {
  const { view, query } = context;
  const url = withScheme(query.required("url"));
  const span = keySpan(keyOf(url));
  const limit = query.wholeNumber("limit", { min: 1, max: 5000, default: 2000 });
  const { selected, next } = await readPage(context, { span, includes: () => true }, limit);
  if (selected.length === 0) {
    const similar = await similarPages(view, url);
    return { captures: [], next, similar: similar.map((pageCaptures) => itemOf(pageCaptures.at(-1)!)) };
  }
  const earlier = query.optional("after")
    ? await view.page({ ...span, after: selected[0], reverse: true, limit: HISTORY_OVERLAP })
    : [];
  const items = await withChanges(view, [...earlier.reverse(), ...selected]);
  return { captures: items.slice(earlier.length), next, similar: [] };
}
