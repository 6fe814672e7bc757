import { unescape as unescapeQuery } from "node:querystring";
import { toByteString } from "../../message/bytes.js";
import { MediaType } from "../../message/media-type.js";
import { asset, escapeHtml, sendAsset } from "../assets.js";
import { contentOf, heldEntity, MAX_REWRITTEN } from "../entity.js";
import { type Exchange, headerOf, headerSafe, redirect, HttpError, reply, sendEntity } from "../http.js";
import type { Match } from "../lookup/lookup.js";
import { timeOf } from "../../warc/date.js";
import { noticePage, notArchivedPage } from "../notices.js";
import { type Addresses, addressesOf, type Layout } from "../rewrite/addresses.js";
import { type BodyRewriting, rewriteBody, treatmentOf } from "../rewrite/body.js";
import { type HeaderList, inertHeaders, rewrittenHeaders } from "../rewrite/headers.js";
import {
  bodyFor,
  isPage,
  matchFor,
  mementoHeaders,
  NotArchived,
  properPlace,
  type Visit,
} from "../serving.js";

/** How a visit's URLs are rewritten. */
export interface Rewriting {
  readonly layout: Layout;
  /** On the management origin, where there is no shim and no archived header takes effect. */
  readonly isInert?: boolean;
  /** More headers for a match. */
  headersFor?(match: Match): HeaderList;
}

const LOOKS_LIKE_HTML =
  /^(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|head|body|title|script|meta|p|div|table|h1|a|!--)[\s>]/i;
const HTML = MediaType.parse("text/html");

function shimSource(layout: Layout, timestamp: string): string {
  // A byte string and a page of any encoding can both hold it, since it is built as ASCII.
  return `((__warcsmithSetup)=>{${asset("shim.js")}})(${JSON.stringify({ layout, time: timeOf(timestamp) })});`;
}

function shimFor(
  layout: Layout,
  addresses: Addresses,
  timestamp: string,
): NonNullable<BodyRewriting["shim"]> {
  return { url: addresses.own(`shim-${timestamp}.js`), source: () => shimSource(layout, timestamp) };
}

/** Serves one of replay's own files to an archived page. */
export function sendOwn(exchange: Exchange, name: string, layout: Layout): void {
  const timestamp = /^shim-(\d{14})\.js$/.exec(name)?.[1];
  if (timestamp) reply(exchange, 200, "text/javascript", shimSource(layout, timestamp));
  else sendAsset(exchange, name);
}

/** Replay's addresses in a query, as when a script sends `location.href`, turned back into archived URLs. */
function unrewritten(url: string, addresses: Addresses): string {
  return url.replace(/(?<=[?&][^=&]*=)https?(?::|%3A)[^&]*/gi, (value) => {
    const isEscaped = value.includes("%3A");
    const archived = addresses.toArchived(isEscaped ? unescapeQuery(value) : value);
    return archived === undefined ? value : isEscaped ? encodeURIComponent(archived) : archived;
  });
}

/** Serves a capture with its URLs rewritten: the second and the third front. */
export async function sendRewritten(exchange: Exchange, visit: Visit, rewriting: Rewriting): Promise<void> {
  const { layout, isInert } = rewriting;
  const { url, destination } = visit;
  const addresses = addressesOf(layout);
  // A service worker could answer later requests itself, without the headers that contain them.
  if (destination === "serviceworker" || headerOf(exchange, "service-worker"))
    throw new HttpError(403, "service workers are not replayed");
  const inFrame = !isInert && destination !== undefined && isPage(destination);
  const notice = (status: number, page: string): void =>
    reply(exchange, status, "text/html; charset=utf-8", page);

  let match: Match;
  try {
    match = await matchFor(exchange, visit, url.includes("=http") ? unrewritten(url, addresses) : url);
  } catch (error) {
    if (!(error instanceof NotArchived && inFrame)) throw error;
    return notice(
      404,
      await notArchivedPage(visit, addresses, shimFor(layout, addresses, visit.timestamp).url),
    );
  }
  const proper = properPlace(match, visit);
  if (proper) return redirect(exchange, addresses.toReplay(proper));

  const { capture, location } = match;
  const shim = isInert ? undefined : shimFor(layout, addresses, capture.timestamp);
  const headers = [
    ...(isInert
      ? inertHeaders(match.headers)
      : rewrittenHeaders(match.headers, addresses, url, new Date(timeOf(capture.timestamp)))),
    ...mementoHeaders(match),
    ...(rewriting.headersFor?.(match) ?? []),
  ];
  if (location !== undefined && /^https?:/.test(location))
    headers.push("Location", headerSafe(addresses.toReplay(location)));

  // Browsers show no PDF in a sandboxed frame, and outside one its links would lead to the live web.
  if (inFrame && match.type?.essence === "application/pdf" && match.status === 200) {
    if (headerOf(exchange, "referer") === addresses.toReplay(url))
      headers.push("Content-Disposition", "attachment");
    else
      return notice(
        200,
        noticePage(
          "This is a PDF file",
          `<p><a href="${escapeHtml(addresses.toReplay(url))}" referrerpolicy="unsafe-url">Download it</a> to read it.</p>`,
          addresses,
          shim!.url,
        ),
      );
  }

  let { type } = match;
  let treatment = treatmentOf(type, destination);
  const mayBeHtml = !type && isPage(destination);
  const [status, entity] = await bodyFor(match, visit, (found) =>
    contentOf(found, treatment || mayBeHtml ? MAX_REWRITTEN : undefined),
  );
  if (mayBeHtml && entity.bytes && LOOKS_LIKE_HTML.test(toByteString(entity.bytes, 512))) {
    type = HTML;
    treatment = "html";
    headers.push("Content-Type", "text/html");
  }
  const body =
    treatment && entity.bytes && rewriteBody(entity.bytes, type, { treatment, url, addresses, shim });
  return sendEntity(exchange, status, headers, body ? heldEntity(body) : entity);
}
