// Makes a request and follows its redirects, recording each step.
import { resolveReference } from "../content/references.js";
import { isSecretHeader } from "../http/masking/names.js";
import type { HttpResponse } from "../http/message.js";
import { percentEscape } from "../message/bytes.js";
import { WarcsmithError } from "../message/error.js";
import { hostOf } from "../net/guard.js";
import type { FieldPair } from "../write/fields.js";
import { httpResponseOf, type RecordedExchange, type RecordingClient } from "./client.js";
import { configuredFields, type FetchOptions } from "./options.js";
import { hasName, OutgoingHead, overrideFields, takeCredentials } from "./request.js";

export const MAX_REDIRECTS = 20;
const REDIRECT_STATUSES = new Set([301, 302, 303, 307, 308]);

/** A redirect that is about to be followed. */
export interface PendingRedirect {
  readonly response: HttpResponse;
  readonly from: URL;
  readonly to: URL;
  /** The headers that would be sent to the new URL. */
  readonly fields: FieldPair[];
}

/** The first request of a chain of redirects. */
export interface FetchRequest {
  readonly url: URL;
  readonly method: string;
  readonly fields: readonly FieldPair[];
  readonly body?: Uint8Array | undefined;
  readonly signal: AbortSignal | undefined;
  /** Whether the user chose this URL, and did not merely find it on a page. If so, it may have a private address. */
  readonly isNamedByUser: boolean;
  readonly maxRedirects: number;
  /** Called at each redirect. It returns the headers for the next request, or `undefined` to stop at the redirect. */
  readonly onRedirect: (redirect: PendingRedirect) => FieldPair[] | undefined;
}

export interface FetchResult {
  /** The last exchange. The caller has to release it. */
  readonly exchange: RecordedExchange;
  /** Every URL that was requested, in order. */
  readonly urls: readonly URL[];
}

/** Where a response redirects to, if it does. Credentials in that URL are not the user's, so they are dropped. */
export function redirectTargetOf(response: HttpResponse, from: URL): URL | undefined {
  const location = response.headers.byteString("Location");
  if (location === undefined || !REDIRECT_STATUSES.has(response.status)) return undefined;
  const target = resolveReference(location.replace(/[\x80-\xff]/g, percentEscape), from.href);
  if (target) takeCredentials(target);
  return target;
}

/** Makes a request and follows its redirects. It resolves once the last exchange is in the archive. */
export async function fetchWithRedirects(
  client: RecordingClient,
  request: FetchRequest,
  options: FetchOptions,
): Promise<FetchResult> {
  let { method, body } = request;
  let url = new URL(request.url);
  let fields = overrideFields(configuredFields(options), [...takeCredentials(url), ...request.fields]);
  const masking = fields.some(([name]) => isSecretHeader(name)) ? "exchange" : "request";
  const allowedHosts = new Set(options.allowHosts);
  if (request.isNamedByUser) allowedHosts.add(hostOf(url));
  const urls: URL[] = [];

  for (;;) {
    urls.push(url);
    const head = OutgoingHead.create(method, url, withContentLength(fields, method, body));
    const mayBePrivate = options.allowPrivate === true || allowedHosts.has(hostOf(url));
    const exchange = await client.send({ url, head, body, mayBePrivate, masking, signal: request.signal });
    exchange.upgradedConnection?.socket.destroy();
    await exchange.written;
    const response = await httpResponseOf(exchange);
    const target = redirectTargetOf(response, url);
    if (!target) return { exchange, urls };

    if (changesMethodToGet(response.status, method)) {
      method = "GET";
      body = undefined;
      fields = fields.filter(([name]) => !/^content-/i.test(name));
    }
    if (target.origin !== url.origin) fields = fields.filter(mayGoToAnotherOrigin);
    const nextFields = request.onRedirect({ response, from: url, to: target, fields });
    if (!nextFields) return { exchange, urls };
    exchange.release();
    if (urls.length > request.maxRedirects)
      throw new WarcsmithError("too-many-redirects", `more than ${request.maxRedirects} redirects`);
    url = target;
    fields = nextFields;
  }
}

/** Replaces whatever the caller said about the body's framing with its true length. */
function withContentLength(
  fields: readonly FieldPair[],
  method: string,
  body: Uint8Array | undefined,
): FieldPair[] {
  const framed = fields.filter(([name]) => !/^(?:content-length|transfer-encoding)$/i.test(name));
  if (body || method === "POST" || method === "PUT")
    framed.push(["Content-Length", String(body?.length ?? 0)]);
  return framed;
}

/** The Fetch standard's rule for which redirects drop the method and the body. */
function changesMethodToGet(status: number, method: string): boolean {
  if (status === 303) return method !== "HEAD";
  return (status === 301 || status === 302) && method === "POST";
}

function mayGoToAnotherOrigin(field: FieldPair): boolean {
  const [name] = field;
  return !isSecretHeader(name) && !hasName(field, "host");
}
