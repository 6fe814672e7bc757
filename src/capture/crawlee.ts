import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import type { HttpResponse } from "../http/message.js";
import { hostOf } from "../net/guard.js";
import { type Field, toFields } from "../write/fields.js";
import type { WarcWriter } from "../write/writer.js";
import { RecordingClient } from "./client.js";
import { contentOf } from "./fetch.js";
import { type FetchOptions, follow, httpOf } from "./redirects.js";

/* The parts of Crawlee's `BaseHttpClient` that are used here. Crawlee itself is not a dependency. */

type SimpleHeaders = Record<string, string | string[] | undefined>;

interface CrawleeRequest {
  url: string | URL;
  method?: string;
  headers?: SimpleHeaders;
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

interface ResponseData {
  redirectUrls: URL[];
  url: string;
  statusCode: number;
  statusMessage: string;
  headers: SimpleHeaders;
  trailers: SimpleHeaders;
  complete: boolean;
}

interface Progress {
  percent: number;
  transferred: number;
}

type RedirectHandler = (response: ResponseData, next: { url?: string | URL; headers: SimpleHeaders }) => void;
type Streamed<Request> = ResponseData & {
  request: Request;
  stream: Readable;
  downloadProgress: Progress;
  uploadProgress: Progress;
};

// oxlint-disable-next-line typescript/no-explicit-any -- Crawlee derives the body's type from `responseType`.
type Sent<Request> = ResponseData & { request: Request; body: any };

function dataOf(http: HttpResponse, urls: readonly URL[]): ResponseData {
  const headers: SimpleHeaders = Object.create(null) as SimpleHeaders;
  for (const name of new Set(Array.from(http.headers, ([written]) => written.toLowerCase()))) {
    headers[name] =
      name === "set-cookie"
        ? http.headers.all(name)
        : name === "content-type"
          ? http.contentType?.raw
          : http.headers.all(name).join(", ");
  }
  return {
    redirectUrls: urls.slice(1),
    url: urls.at(-1)!.href,
    statusCode: http.status,
    statusMessage: http.reason,
    headers,
    trailers: {},
    complete: true,
  };
}

/**
 * Gives a Crawlee crawler, as its `httpClient`, the recording client in place of its own. The host of the first
 * request counts as named by the user. Other private hosts need `allowHosts` or `allowPrivate`.
 */
export class WarcHttpClient {
  readonly #writer: WarcWriter;
  readonly #clients = new Map<string | undefined, RecordingClient>();
  #options: FetchOptions;

  constructor(writer: WarcWriter, options: FetchOptions = {}) {
    this.#writer = writer;
    this.#options = options;
  }

  async stream<Request extends CrawleeRequest>(
    request: Request,
    onRedirect?: RedirectHandler,
  ): Promise<Streamed<Request>> {
    const url = new URL(request.url);
    const { proxyUrl, followRedirect = true, maxRedirects = 10 } = request;
    if (this.#clients.size === 0)
      this.#options = { ...this.#options, allowHosts: [...(this.#options.allowHosts ?? []), hostOf(url)] };
    const client =
      this.#clients.get(proxyUrl) ??
      new RecordingClient(this.#writer, { ...this.#options, proxy: proxyUrl ?? this.#options.proxy });
    this.#clients.set(proxyUrl, client);

    const limit = (request.timeout as { request?: number } | undefined)?.request;
    const signal = AbortSignal.any([request.signal ?? [], limit ? AbortSignal.timeout(limit) : []].flat());
    const body =
      request.body === undefined
        ? undefined
        : await buffer(Readable.from(request.body as Iterable<Uint8Array>));
    const redirected = (http: HttpResponse, from: URL, to: URL, fields: Field[]): Field[] | undefined => {
      const data = dataOf(http, [from]);
      if (!(typeof followRedirect === "function" ? followRedirect(data as never) : followRedirect))
        return undefined;
      // Crawlee sets `Cookie` here, so a `cookie` from before must not stay beside it.
      const next = {
        url: to,
        headers: Object.fromEntries(
          fields.map(([name, value]) => [/^cookie$/i.test(name) ? "Cookie" : name, value]),
        ),
      };
      onRedirect?.(data, next);
      return toFields(next.headers);
    };
    const method = (request.method ?? "GET").toUpperCase();
    const asking = {
      url,
      method,
      fields: toFields(request.headers),
      body,
      signal,
      named: false,
      maxRedirects,
      onRedirect: redirected,
    };
    const { capture, urls } = await follow(client, asking, this.#options);
    const http = await httpOf(capture);
    if (request.throwHttpErrors && http.status >= 400) {
      capture.release();
      throw new Error(`the server answered ${http.status}`);
    }
    const stream = Readable.from(contentOf(capture, http), { objectMode: false });
    const progress = (transferred: number): Progress => ({ percent: 1, transferred });
    return {
      ...dataOf(http, urls),
      request,
      stream,
      downloadProgress: progress(http.storedBodySize),
      uploadProgress: progress(body?.length ?? 0),
    };
  }

  async sendRequest<Request extends CrawleeRequest>(request: Request): Promise<Sent<Request>> {
    const { stream, ...response } = await this.stream(request);
    const bytes = await buffer(stream);
    if (request.responseType === "buffer") return { ...response, body: bytes };
    const text = bytes.toString(request.encoding);
    return {
      ...response,
      body: request.responseType === "json" && text !== "" ? (JSON.parse(text) as unknown) : text,
    };
  }
}
