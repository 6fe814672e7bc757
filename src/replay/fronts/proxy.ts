// The proxy front, which replays captures under their own URLs, with no rewriting. It never connects to the live web.
import type { CollectionView } from "../../store/view.js";
import { timestampToMillis } from "../../warc/date.js";
import { contentOf, type Entity, payloadOf } from "../entity.js";
import { type Exchange, headerOf, headerSafe, redirect, replyEmpty } from "../http.js";
import type { Memento } from "../lookup/memento.js";
import { destinationOf, findMatch, trailingSlashRedirect } from "../request.js";
import { corsHeaders, mementoHeaders, preflightHeaders, statusAndBodyOf } from "../response.js";
import { proxiedHeaders } from "../rewrite/headers.js";
import { sendEntity } from "../send-entity.js";
import { acceptedTime } from "../time.js";

/** The payload as it was archived if the client accepts its content coding, and otherwise the decoded body. */
async function negotiatedBody(exchange: Exchange, memento: Memento): Promise<Entity> {
  const acceptedCodings = headerOf(exchange, "accept-encoding")?.split(/\s*,\s*/);
  const hasGzipTransferCoding = memento.payloadResponse?.headers.contains("Transfer-Encoding", "gzip");
  if (!acceptedCodings || hasGzipTransferCoding) return contentOf(memento);
  const payload = await payloadOf(memento);
  return !payload.coding || acceptedCodings.includes(payload.coding) ? payload : contentOf(memento);
}

/** Answers a proxy request for a URL. `defaultTimestamp` applies if the request has no `Accept-Datetime`. */
export async function answerProxied(
  exchange: Exchange,
  view: CollectionView,
  url: string,
  defaultTimestamp: string,
): Promise<void> {
  const preflight = preflightHeaders(exchange);
  if (preflight)
    return replyEmpty(exchange, [...preflight, ...corsHeaders(headerOf(exchange, "origin") ?? "*")]);

  const timestamp = acceptedTime(exchange) ?? defaultTimestamp;
  const request = { view, timestamp, url, destination: destinationOf(exchange) };
  const match = await findMatch(exchange, request);
  const correctedUrl = trailingSlashRedirect(match, request);
  if (correctedUrl) return redirect(exchange, correctedUrl);

  const headers = [
    ...proxiedHeaders(match.headers, new Date(timestampToMillis(match.capture.timestamp))),
    ...mementoHeaders(match),
    "Link",
    `<${headerSafe(match.capture.url)}>; rel="original timegate"`,
  ];
  const { status, entity } = await statusAndBodyOf(match, request, () => negotiatedBody(exchange, match));
  // The client would take an archived 407 for this proxy's own request for credentials.
  return sendEntity(exchange, status === 407 ? 502 : status, headers, entity);
}
