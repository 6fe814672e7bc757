// The TimeGate and the TimeMaps of the Memento protocol (RFC 7089).
import { redirect, replyStream } from "../../replay/http.js";
import {
  linkHeaderOf,
  mementoLink,
  originalLink,
  timeGateLink,
  timeMapLink,
} from "../../replay/memento-links.js";
import { findMatch, NotArchivedError } from "../../replay/request.js";
import { acceptedTime, END_OF_TIME, httpDate } from "../../replay/time.js";
import { archivedUrl, archivedUrlWithLikelyScheme } from "../../replay/urls.js";
import { type Capture, keyOf, keySpan } from "../../store/capture.js";
import type { CollectionContext } from "../context.js";
import { sendPywbCdx } from "./cdx-pywb.js";

function collectionUrlOf({ server, exchange, view }: CollectionContext): string {
  return `${server.hostNames.originsOf(exchange.request).management}/${view.name}/`;
}

/** Redirects to the capture that is closest to the request's `Accept-Datetime`, or else to the latest. */
export async function timeGate(context: CollectionContext): Promise<void> {
  const { exchange, view, path } = context;
  exchange.policy = [...exchange.policy, "Vary", "accept-datetime"];
  const timestamp = acceptedTime(exchange) ?? END_OF_TIME;
  const url = await archivedUrlWithLikelyScheme(view, path.url!, timestamp);
  const { capture } = await findMatch(exchange, { view, url, timestamp, destination: undefined });
  const collectionUrl = collectionUrlOf(context);
  const headers = ["Link", linkHeaderOf(collectionUrl, capture)];
  redirect(exchange, `${collectionUrl}${capture.timestamp}/${capture.url}`, headers);
}

function isSameRecord(a: Capture, b: Capture): boolean {
  return a.file === b.file && a.offset === b.offset;
}

function relationOf(capture: Capture, first: Capture, last: Capture): string {
  return `${isSameRecord(capture, first) ? "first " : ""}${isSameRecord(capture, last) ? "last " : ""}memento`;
}

/** Lists every capture of a URL, in the link format of RFC 6690. */
export async function linkTimeMap(context: CollectionContext): Promise<void> {
  const { exchange, view, path } = context;
  const url = await archivedUrl(view, path.url!);
  const span = keySpan(keyOf(url));
  const [first] = await view.page({ ...span, limit: 1 });
  const [last] = await view.page({ ...span, limit: 1, reverse: true });
  if (!first || !last) throw new NotArchivedError(view, url);

  const collectionUrl = collectionUrlOf(context);
  const period = `from="${httpDate(first.timestamp)}"; until="${httpDate(last.timestamp)}"`;
  const selfLink = `${timeMapLink(collectionUrl, url, "self")}; ${period}`;
  const linkTo = (capture: Capture): string =>
    mementoLink(collectionUrl, capture, relationOf(capture, first, last));
  async function* links(): AsyncGenerator<string, void> {
    yield [originalLink(url), selfLink, timeGateLink(collectionUrl, url)].join(",\n");
    for await (const page of view.pages(span)) yield page.map((capture) => `,\n${linkTo(capture)}`).join("");
    yield "\n";
  }
  replyStream(exchange, "application/link-format", links());
}

async function sendCdxTimeMap(
  { exchange, view, path }: CollectionContext,
  output: "json" | "cdxj",
): Promise<void> {
  return sendPywbCdx(
    exchange,
    view,
    new URLSearchParams({ url: await archivedUrl(view, path.url!), output, matchType: "exact" }),
  );
}

/** Lists every capture of a URL as lines of JSON, as pywb does. */
export function jsonTimeMap(context: CollectionContext): Promise<void> {
  return sendCdxTimeMap(context, "json");
}

/** Lists every capture of a URL as lines of CDXJ, as pywb does. */
export function cdxjTimeMap(context: CollectionContext): Promise<void> {
  return sendCdxTimeMap(context, "cdxj");
}
