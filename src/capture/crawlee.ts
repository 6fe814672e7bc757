// An HTTP client for Crawlee that records a crawler's traffic.
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import type { HttpResponse } from "../http/message.js";
import { WarcsmithError } from "../message/error.js";
import { hostOf } from "../net/guard.js";
import { type FieldPair, toFields } from "../write/fields.js";
import type { WarcWriter } from "../write/writer.js";
import { httpResponseOf, RecordingClient } from "./client.js";
import { decodedBodyOf } from "./fetch.js";
import type { FetchOptions } from "./options.js";
import { type FetchRequest, fetchWithRedirects, type PendingRedirect } from "./redirects.js";
import { MAX_TIMER_MS } from "../runtime/timers.js";

// These types are the parts of Crawlee's `BaseHttpClient` that are used here. Crawlee itself is not a dependency.

type CrawleeHeaders = Record<string, string | string[] | undefined>;

interface CrawleeRequest {
  url: string | URL;
  method?: string;
  headers?: CrawleeHeaders;
  body?: unknown;
  signal?: AbortSignal;
  timeout?: object;
  followRedirect?: boolean | ((response: never) => boolean);
  maxRedirects?: number;
  responseType?: string;
  encoding?: BufferEncoding;
  throwHttpErrors?: boolean;
  proxyUrl?: string;
}

interface CrawleeResponseHead {
  redirectUrls: URL[];
  url: string;
  statusCode: number;
  statusMessage: string;
  headers: CrawleeHeaders;
  trailers: CrawleeHeaders;
  complete: boolean;
}

interface CrawleeProgress {
  percent: number;
  transferred: number;
}

interface CrawleeStreamingResponse<Request> extends CrawleeResponseHead {
  request: Request;
  stream: Readable;
  downloadProgress: CrawleeProgress;
  uploadProgress: CrawleeProgress;
}

interface CrawleeResponse<Request> extends CrawleeResponseHead {
  request: Request;
  // oxlint-disable-next-line typescript/no-explicit-any -- Crawlee derives the body's type from `responseType`.
  body: any;
}

type CrawleeRedirectHandler = (
  response: CrawleeResponseHead,
  nextRequest: { url?: string | URL; headers: CrawleeHeaders },
) => void;

const DEFAULT_MAX_REDIRECTS = 10;

/**
 * An `httpClient` for a Crawlee crawler, which writes every request and response to an archive.
 *
 * The host of the first request counts as named by the user, so it may have a private address. Other private hosts
 * need `allowHosts` or `allowPrivate`.
 */
export class WarcHttpClient {
  readonly #writer: WarcWriter;
  readonly #clientsByProxy = new Map<string | undefined, RecordingClient>();
  #options: FetchOptions;

  constructor(writer: WarcWriter, options: FetchOptions = {}) {
    this.#writer = writer;
    this.#options = options;
  }

  /** Makes a request, and returns the response with its body as a stream. Crawlee calls this. */
  async stream<Request extends CrawleeRequest>(
    request: Request,
    onRedirect?: CrawleeRedirectHandler,
  ): Promise<CrawleeStreamingResponse<Request>> {
    const isFirstRequest = this.#clientsByProxy.size === 0;
    if (isFirstRequest) this.#allowHost(hostOf(new URL(request.url)));
    const client = this.#clientFor(request.proxyUrl);
    const fetchRequest = await fromCrawleeRequest(request, onRedirect);
    const { exchange, urls } = await fetchWithRedirects(client, fetchRequest, this.#options);
    const http = await httpResponseOf(exchange);
    if (request.throwHttpErrors && http.status >= 400) {
      exchange.release();
      throw new WarcsmithError("request-refused", `the server answered ${http.status}`);
    }
    return {
      ...toCrawleeResponseHead(http, urls),
      request,
      stream: Readable.from(decodedBodyOf(exchange, http), { objectMode: false }),
      downloadProgress: { percent: 1, transferred: http.storedBodySize },
      uploadProgress: { percent: 1, transferred: fetchRequest.body?.length ?? 0 },
    };
  }

  /** Makes a request, and returns the response with its body as text, JSON or a buffer. Crawlee calls this. */
  async sendRequest<Request extends CrawleeRequest>(request: Request): Promise<CrawleeResponse<Request>> {
    const { stream, ...response } = await this.stream(request);
    const bytes = await buffer(stream);
    if (request.responseType === "buffer") return { ...response, body: bytes };
    const text = bytes.toString(request.encoding);
    const isJson = request.responseType === "json" && text !== "";
    return { ...response, body: isJson ? (JSON.parse(text) as unknown) : text };
  }

  #allowHost(host: string): void {
    const { allowHosts = [] } = this.#options;
    this.#options = { ...this.#options, allowHosts: [...allowHosts, host] };
  }

  #clientFor(proxyUrl: string | undefined): RecordingClient {
    let client = this.#clientsByProxy.get(proxyUrl);
    if (!client) {
      client = new RecordingClient(this.#writer, {
        ...this.#options,
        proxy: proxyUrl ?? this.#options.proxy,
      });
      this.#clientsByProxy.set(proxyUrl, client);
    }
    return client;
  }
}

async function fromCrawleeRequest(
  request: CrawleeRequest,
  onRedirect: CrawleeRedirectHandler | undefined,
): Promise<FetchRequest> {
  const { method = "GET", body, maxRedirects = DEFAULT_MAX_REDIRECTS } = request;
  return {
    url: new URL(request.url),
    method: method.toUpperCase(),
    fields: toFields(request.headers),
    signal: signalOf(request),
    body: body === undefined ? undefined : await buffer(Readable.from(body as Iterable<Uint8Array>)),
    isNamedByUser: false,
    maxRedirects,
    onRedirect: (redirect) => decideRedirect(redirect, request, onRedirect),
  };
}

/** A signal that aborts when the request's own signal does, or when its timeout has passed. */
function signalOf({ signal, timeout }: CrawleeRequest): AbortSignal {
  const signals = signal ? [signal] : [];
  const timeoutMs = (timeout as { request?: number } | undefined)?.request;
  if (timeoutMs) signals.push(AbortSignal.timeout(Math.min(timeoutMs, MAX_TIMER_MS)));
  return AbortSignal.any(signals);
}

/** Lets Crawlee decide whether to follow a redirect, and change the headers for it. */
function decideRedirect(
  { response, from, to, fields }: PendingRedirect,
  { followRedirect = true }: CrawleeRequest,
  onRedirect: CrawleeRedirectHandler | undefined,
): FieldPair[] | undefined {
  const responseHead = toCrawleeResponseHead(response, [from]);
  const follows =
    typeof followRedirect === "function" ? followRedirect(responseHead as never) : followRedirect;
  if (!follows) return undefined;
  // Crawlee's handler sets `Cookie`. An earlier `cookie` gets the same spelling, so that it is replaced and not doubled.
  const entries = fields.map(([name, value]): FieldPair => [/^cookie$/i.test(name) ? "Cookie" : name, value]);
  const nextRequest = { url: to, headers: Object.fromEntries(entries) };
  onRedirect?.(responseHead, nextRequest);
  return toFields(nextRequest.headers);
}

function toCrawleeResponseHead(http: HttpResponse, urls: readonly URL[]): CrawleeResponseHead {
  return {
    redirectUrls: urls.slice(1),
    url: urls.at(-1)!.href,
    statusCode: http.status,
    statusMessage: http.reason,
    headers: toCrawleeHeaders(http),
    trailers: {},
    complete: true,
  };
}

/** Headers in the form that Node's own client gives: names in lower case, and repeated values joined. */
function toCrawleeHeaders(http: HttpResponse): CrawleeHeaders {
  const headers = Object.create(null) as CrawleeHeaders;
  const names = new Set(Array.from(http.headers, ([name]) => name.toLowerCase()));
  for (const name of names) {
    if (name === "set-cookie") headers[name] = http.headers.all(name);
    else if (name === "content-type") headers[name] = http.contentType?.raw;
    else headers[name] = http.headers.all(name).join(", ");
  }
  return headers;
}
