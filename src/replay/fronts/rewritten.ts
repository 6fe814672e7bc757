// Sends a capture with its URLs rewritten. The sites front and the paths front both use this.
import { unescape } from "node:querystring";
import { looksLikeHtml } from "../../content/payload-type.js";
import { firstBytes, KIB, MIB } from "../../message/bytes.js";
import { MediaType } from "../../message/media-type.js";
import { Slots } from "../../runtime/slots.js";
import { timestampToMillis } from "../../warc/date.js";
import { readAsset, sendAsset } from "../assets.js";
import { departureSignal } from "../client.js";
import { bufferedEntity, contentOf, type Entity } from "../entity.js";
import { type Exchange, headerOf, headerSafe, HTML_TYPE, HttpError, redirect, reply } from "../http.js";
import type { LookupMatch } from "../lookup/lookup.js";
import { notArchivedPage, pdfDownloadPage } from "../notices.js";
import {
  findMatch,
  isNavigation,
  lookupKindOf,
  NotArchivedError,
  type ReplayRequest,
  trailingSlashRedirect,
} from "../request.js";
import { mementoHeaders, statusAndBodyOf } from "../response.js";
import { type ReplayAddresses, addressesOf, type AddressLayout } from "../rewrite/addresses.js";
import { type BodyRewriteOptions, rewriteBody, treatmentOf } from "../rewrite/body.js";
import { type HeaderList, inertHeaders, rewrittenHeaders } from "../rewrite/headers.js";
import { sendEntity } from "../send-entity.js";
import { isHttpUrl } from "../urls.js";

/** How a front rewrites the responses that it sends. */
export interface RewritingFront {
  readonly layout: AddressLayout;
  /** Set on the management origin, where no shim is added and no archived header takes effect. */
  readonly isInert?: boolean;
  /** Further headers for the response. */
  extraHeaders?(match: LookupMatch): HeaderList;
}

/** A page, stylesheet or script that is larger than this is sent without rewriting. */
const MAX_REWRITTEN_SIZE = 64 * MIB;
/** Rewriting takes several times a body's size in memory, so large bodies are rewritten one at a time. */
const largeRewrites = new Slots(1);
const SNIFFED_HTML = MediaType.parse("text/html");

/** The shim is built as ASCII, so it can be inlined in a page of any encoding. */
function shimSource(layout: AddressLayout, timestamp: string): string {
  const setup = JSON.stringify({ layout, time: timestampToMillis(timestamp) });
  return `((__warcsmithSetup)=>{${readAsset("shim.js")}})(${setup});`;
}

function shimUrl(addresses: ReplayAddresses, timestamp: string): string {
  return addresses.assetUrl(`shim-${timestamp}.js`);
}

/** Sends one of replay's own files to an archived page. The shim's name includes the time that its clock is set to. */
export function sendShimOrAsset(exchange: Exchange, name: string, layout: AddressLayout): void {
  const timestamp = /^shim-(\d{14})\.js$/.exec(name)?.[1];
  if (timestamp) reply(exchange, 200, "text/javascript", shimSource(layout, timestamp));
  else sendAsset(exchange, name);
}

/** Turns replay URLs in a query back into archived URLs. They get there when a script sends `location.href`. */
function withArchivedUrlsInQuery(url: string, addresses: ReplayAddresses): string {
  if (!url.includes("=http")) return url;
  return url.replace(/(?<=[?&][^=&]*=)https?(?::|%3A)[^&]*/gi, (value) => {
    const isEncoded = value.includes("%3A");
    const archived = addresses.toArchived(isEncoded ? unescape(value) : value);
    if (archived === undefined) return value;
    return isEncoded ? encodeURIComponent(archived) : archived;
  });
}

function headersFor(
  match: LookupMatch,
  url: string,
  front: RewritingFront,
  addresses: ReplayAddresses,
): HeaderList {
  const archived = front.isInert
    ? inertHeaders(match.headers)
    : rewrittenHeaders(match.headers, addresses, url, new Date(timestampToMillis(match.capture.timestamp)));
  const headers = [...archived, ...mementoHeaders(match), ...(front.extraHeaders?.(match) ?? [])];
  if (isHttpUrl(match.location)) headers.push("Location", headerSafe(addresses.toReplay(match.location!)));
  return headers;
}

/** Whether a body that states no type is an HTML page. */
async function startsLikeHtml(entity: Entity): Promise<boolean> {
  return looksLikeHtml(entity.bytes ?? (await firstBytes(entity.chunks(0), KIB)));
}

/** Sends the capture's body, and rewrites it if its type can contain URLs. A page with no stated type is sniffed. */
async function sendBody(
  exchange: Exchange,
  request: ReplayRequest,
  match: LookupMatch,
  headers: HeaderList,
  { addresses, shim }: Pick<BodyRewriteOptions, "addresses" | "shim">,
): Promise<void> {
  const { url, destination } = request;
  const { status, entity } = await statusAndBodyOf(match, request, contentOf);
  // A file that was joined from ranges is never rewritten.
  if (entity.capturedUntil) return sendEntity(exchange, status, headers, entity);
  const isSniffedHtml = !match.type && lookupKindOf(destination) === "page" && (await startsLikeHtml(entity));
  if (isSniffedHtml) headers.push("Content-Type", "text/html");
  const type = isSniffedHtml ? SNIFFED_HTML : match.type;
  const treatment = isSniffedHtml ? "html" : treatmentOf(type, destination);
  if (!treatment) return sendEntity(exchange, status, headers, entity);

  const sendRewriting = (content: Entity): Promise<void> => {
    const rewritten = content.bytes && rewriteBody(content.bytes, type, { treatment, url, addresses, shim });
    return sendEntity(exchange, status, headers, rewritten ? bufferedEntity(rewritten) : content);
  };
  if (entity.bytes || (entity.size ?? 0) > MAX_REWRITTEN_SIZE) return sendRewriting(entity);
  const readAndSend = async (): Promise<void> => sendRewriting(await contentOf(match, MAX_REWRITTEN_SIZE));
  return largeRewrites.run(readAndSend, departureSignal(exchange));
}

/** Finds the capture for a request, and sends it with its URLs rewritten. */
export async function sendRewritten(
  exchange: Exchange,
  request: ReplayRequest,
  front: RewritingFront,
): Promise<void> {
  const { url, destination } = request;
  // A service worker could answer later requests itself, without the headers that contain the page.
  if (destination === "serviceworker" || headerOf(exchange, "service-worker"))
    throw new HttpError(403, "service workers are not replayed");
  const addresses = addressesOf(front.layout);
  const isInFrame = !front.isInert && isNavigation(destination);

  let match: LookupMatch;
  try {
    match = await findMatch(exchange, request, withArchivedUrlsInQuery(url, addresses));
  } catch (error) {
    if (!(error instanceof NotArchivedError && isInFrame)) throw error;
    const notice = await notArchivedPage(request, addresses, shimUrl(addresses, request.timestamp));
    return reply(exchange, 404, HTML_TYPE, notice);
  }
  const correctedUrl = trailingSlashRedirect(match, request);
  if (correctedUrl) return redirect(exchange, addresses.toReplay(correctedUrl));

  const { timestamp } = match.capture;
  const shim = { url: shimUrl(addresses, timestamp), source: () => shimSource(front.layout, timestamp) };
  const headers = headersFor(match, url, front, addresses);
  // Browsers show no PDF in a sandboxed frame, and outside of one its links would lead to the live web.
  if (isInFrame && match.type?.essence === "application/pdf" && match.status === 200) {
    const isFromDownloadPage = headerOf(exchange, "referer") === addresses.toReplay(url);
    if (!isFromDownloadPage)
      return reply(exchange, 200, HTML_TYPE, pdfDownloadPage(url, addresses, shim.url));
    headers.push("Content-Disposition", "attachment");
  }
  return sendBody(exchange, request, match, headers, { addresses, shim: front.isInert ? undefined : shim });
}
