// Finds the captures that the banner's date, "Earlier" and "Later" links stand for.
import { type Capture, keyOf, keySpan, prefixSpan } from "../../store/capture.js";
import type { CollectionView } from "../../store/view.js";
import type { AdjacentCaptures } from "../client-setup.js";
import { isSameUrl } from "../urls.js";
import { withoutQuery } from "./cache-busters.js";
import { lookUp } from "./lookup.js";
import { isRedirectStatus } from "./memento.js";
import { byCloseness } from "./nearest.js";

const MAX_POSTS_EXAMINED = 1000;
const MAX_NEIGHBOURS_EXAMINED = 100;

function urlAndTimeOf(capture: Capture | undefined): AdjacentCaptures["current"] {
  return capture && { url: capture.url, timestamp: capture.timestamp };
}

/** The closest response to a POST to this URL, whatever the request's body was. */
async function closestPost(
  view: CollectionView,
  url: string,
  timestamp: string,
): Promise<Capture | undefined> {
  // A key's parameters are sorted, and the method comes first among them.
  const span = prefixSpan(`${withoutQuery(keyOf(url))}?__wb_method=post`);
  const posts = await view.page({ ...span, limit: MAX_POSTS_EXAMINED });
  return posts.filter((capture) => isSameUrl(capture.url, url)).sort(byCloseness(timestamp))[0];
}

/** The next capture in one direction. Redirects are skipped, as one to another spelling would only lead back here. */
async function adjacentCapture(
  view: CollectionView,
  current: Capture,
  direction: "earlier" | "later",
): Promise<Capture | undefined> {
  const captures = await view.page({
    ...keySpan(current.key),
    after: current,
    reverse: direction === "earlier",
    limit: MAX_NEIGHBOURS_EXAMINED,
  });
  return captures.find(
    ({ status = 200, timestamp }) => timestamp !== current.timestamp && !isRedirectStatus(status),
  );
}

/** The capture that replay shows for a URL at a time, and the captures before and after it. */
export async function neighboursOf(
  view: CollectionView,
  url: string,
  timestamp: string,
): Promise<AdjacentCaptures> {
  const match = await lookUp(view, { url, timestamp });
  // The page that is shown may be the response to a form.
  if (!match) return { current: urlAndTimeOf(await closestPost(view, url, timestamp)) };
  return {
    current: urlAndTimeOf(match.capture),
    previous: urlAndTimeOf(await adjacentCapture(view, match.capture, "earlier")),
    next: urlAndTimeOf(await adjacentCapture(view, match.capture, "later")),
  };
}
