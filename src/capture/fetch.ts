// A `fetch` function that records what it sends and receives.
import type { HttpResponse } from "../http/message.js";
import { ArgumentError, type FailureCode, messageOf, WarcsmithError } from "../message/error.js";
import { AddressRefused } from "../net/guard.js";
import { TOKEN } from "../warc/field-rules.js";
import type { FieldPair } from "../write/fields.js";
import type { WarcWriter } from "../write/writer.js";
import { httpResponseOf, type RecordedExchange, RecordingClient } from "./client.js";
import type { FetchOptions } from "./options.js";
import {
  type FetchRequest,
  type FetchResult,
  fetchWithRedirects,
  MAX_REDIRECTS,
  type PendingRedirect,
} from "./redirects.js";
import { takeCredentials, withoutFragment } from "./request.js";

/** `Response` refuses to have a body with any of these statuses. */
const NULL_BODY_STATUSES = new Set([101, 204, 205, 304]);

/** Frees the temporary file of a large body that was never read. */
const unreadBodies = new FinalizationRegistry((release: () => void) => release());

/**
 * Returns a `fetch` function that writes every request and response to an archive, redirects included.
 *
 * Its promise resolves once the whole response is in the archive, so a body that is never read is archived too. Like
 * the standard `fetch`, it rejects with a `TypeError` whose `cause` says what went wrong.
 */
export function createRecordingFetch(writer: WarcWriter, options: FetchOptions = {}): typeof fetch {
  const client = new RecordingClient(writer, options);
  return async (input, init) => {
    const request = await toFetchRequest(input, init);
    const result = await fetchWithRedirects(client, request, options).catch((cause: unknown) => {
      request.signal?.throwIfAborted();
      throw new ArgumentError("fetch failed", { cause, code: failureCodeOf(cause) });
    });
    request.signal?.throwIfAborted();
    return toResponse(result, request.method);
  };
}

/** The decoded body of an exchange. If that is truncated, it throws at its end, as a broken download should. */
export function decodedBodyOf(exchange: RecordedExchange, http: HttpResponse): AsyncIterable<Uint8Array> {
  const { truncated, release } = exchange;
  async function* chunks(): AsyncIterable<Uint8Array> {
    try {
      yield* http.content;
      if (truncated)
        throw new ArgumentError(`the response is truncated (${truncated})`, { code: "network-failed" });
    } finally {
      release();
    }
  }
  const body = chunks();
  unreadBodies.register(body, release);
  return body;
}

function failureCodeOf(cause: unknown): FailureCode {
  if (cause instanceof AddressRefused) return "address-refused";
  if (cause instanceof WarcsmithError && cause.code === "too-many-redirects") return cause.code;
  if (cause instanceof WarcsmithError && cause.code === "unwritable") return "io-failed";
  return "network-failed";
}

async function toFetchRequest(
  input: string | URL | Request,
  init: RequestInit | undefined,
): Promise<FetchRequest> {
  const url = withCodedError(() => new URL(input instanceof Request ? input.url : input));
  // `Request` refuses a URL with a password, and would quote the password in its error.
  const credentials = takeCredentials(url);
  if (!/^https?:$/.test(url.protocol)) throw new ArgumentError("only http(s) URLs can be recorded");
  const request = withCodedError(() => new Request(input instanceof Request ? input : url, init));
  const onRedirect = ({ fields }: PendingRedirect): FieldPair[] | undefined => {
    if (request.redirect === "error")
      throw new WarcsmithError("too-many-redirects", "the response is a redirect");
    return request.redirect === "follow" ? fields : undefined;
  };
  return {
    url,
    method: request.method,
    fields: [...credentials, ...request.headers],
    body: request.body ? new Uint8Array(await request.arrayBuffer()) : undefined,
    signal: request.signal,
    isNamedByUser: true,
    maxRedirects: MAX_REDIRECTS,
    onRedirect,
  };
}

/** Gives a code to the `TypeError` with which `URL` and `Request` refuse their arguments. */
function withCodedError<T>(construct: () => T): T {
  try {
    return construct();
  } catch (error) {
    throw new ArgumentError(messageOf(error));
  }
}

async function toResponse({ exchange, urls }: FetchResult, method: string): Promise<Response> {
  const http = await httpResponseOf(exchange);
  const hasBody = method !== "HEAD" && !NULL_BODY_STATUSES.has(http.status);
  if (!hasBody) exchange.release();
  const body = hasBody ? ReadableStream.from(decodedBodyOf(exchange, http)) : null;
  // The constructor accepts only these statuses, and takes no URL. The true values are set afterwards.
  const acceptedStatus = http.status >= 200 && http.status < 600 ? http.status : 502;
  const response = new Response(body, { headers: toFetchHeaders(http), status: acceptedStatus });
  return Object.defineProperties(response, {
    url: { value: withoutFragment(urls.at(-1)!.href) },
    redirected: { value: urls.length > 1 },
    status: { value: http.status },
    statusText: { value: http.reason },
  });
}

/** Leaves out the malformed headers that `Headers` refuses. The archive still has them. */
function toFetchHeaders(http: HttpResponse): Headers {
  const headers = new Headers();
  for (let index = 0; index < http.headers.size; index++) {
    const name = http.headers.nameAt(index);
    const value = http.headers.valueAt(index, 0);
    if (TOKEN.test(name) && !/[\0\r\n]/.test(value)) headers.append(name, value);
  }
  return headers;
}
