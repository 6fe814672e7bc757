// The second half of replay, which all three fronts share: from a capture to the headers and body of a response.
import { toByteString } from "../message/bytes.js";
import { bufferedEntity, contentOf, type Entity } from "./entity.js";
import { type Exchange, headerOf, headerSafe, printableAscii } from "./http.js";
import { JSONP_CALLBACK } from "./lookup/cache-busters.js";
import type { LookupMatch } from "./lookup/lookup.js";
import { assembleRanges } from "./partial-content.js";
import type { ReplayRequest } from "./request.js";
import type { HeaderList } from "./rewrite/headers.js";
import { httpDate } from "./time.js";

/** The headers that say which capture is served. They include its type if the archived headers lack that. */
export function mementoHeaders({ capture, matchedBy, type, headers }: LookupMatch): HeaderList {
  const list = ["Memento-Datetime", httpDate(capture.timestamp), "X-Warcsmith-Match", matchedBy];
  if (matchedBy !== "exact") list.push("X-Warcsmith-Url", headerSafe(capture.url));
  if (type && !headers?.has("Content-Type")) list.push("Content-Type", printableAscii(type.raw));
  return list;
}

function jsonpCallbackOf(url: string): string | undefined {
  const parameter = url.split(/[?&]/).find((candidate) => JSONP_CALLBACK.test(candidate));
  return parameter?.match(/=([\w$.]+)$/)?.[1];
}

/** Makes a captured JSONP script call the function that the new request names. `undefined` if it is not JSONP. */
async function withRequestedCallback(match: LookupMatch, requestedUrl: string): Promise<Entity | undefined> {
  const requestedName = jsonpCallbackOf(requestedUrl);
  const capturedName = jsonpCallbackOf(match.capture.url);
  if (!requestedName || !capturedName) return undefined;
  const { bytes } = await contentOf(match);
  if (!bytes) return undefined;
  const script = toByteString(bytes);
  const callStart = script.indexOf(`${capturedName}(`);
  if (callStart < 0) return bufferedEntity(bytes);
  // The script may check that the function exists before it calls it, so earlier mentions are renamed too.
  const nameEnd = callStart + capturedName.length;
  const renamed = script.slice(0, nameEnd).replaceAll(capturedName, () => requestedName);
  return bufferedEntity(Buffer.from(renamed + script.slice(nameEnd), "latin1"));
}

/** The status and body to send. `readBody` reads the body of a capture that is neither a range nor JSONP. */
export async function statusAndBodyOf(
  match: LookupMatch,
  request: ReplayRequest,
  readBody: (match: LookupMatch) => Promise<Entity>,
): Promise<{ status: number; entity: Entity }> {
  if (match.status === 206) {
    const wholeFile = await assembleRanges(request.view, match);
    return { status: 200, entity: wholeFile ?? (await readBody(match)) };
  }
  const jsonp = match.matchedBy === "loose" ? await withRequestedCallback(match, request.url) : undefined;
  return { status: match.status, entity: jsonp ?? (await readBody(match)) };
}

/** If the request is a CORS preflight, returns headers that allow whatever it asks for. */
export function preflightHeaders(exchange: Exchange): HeaderList | undefined {
  if (exchange.request.method !== "OPTIONS") return undefined;
  const method = headerOf(exchange, "access-control-request-method");
  if (method === undefined) return undefined;
  const headerNames = headerOf(exchange, "access-control-request-headers") ?? "";
  return ["Access-Control-Allow-Methods", method, "Access-Control-Allow-Headers", headerNames];
}

/** The headers that let scripts of an origin read the response. */
export function corsHeaders(origin: string): HeaderList {
  return [
    "Access-Control-Allow-Origin",
    origin,
    "Access-Control-Allow-Credentials",
    "true",
    "Vary",
    "Origin",
  ];
}
