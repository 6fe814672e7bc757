import http from "node:http";
import https from "node:https";
import { plainBytes } from "../../message/bytes.js";
import type { HttpGet, HttpReply } from "../http-source.js";

const MAX_REDIRECTS = 10;
const IDLE_TIMEOUT_MS = 60_000;

export interface HttpOptions {
  readonly headers?: Readonly<Record<string, string>> | undefined;
  readonly signal?: AbortSignal | undefined;
}

/**
 * Requests through `node:http`. `fetch` would undo the `Content-Encoding: gzip` that some servers put on a
 * `.warc.gz`, and every offset would be wrong.
 */
export function nodeGet(options: HttpOptions): HttpGet {
  return async (first, headers): Promise<HttpReply> => {
    for (let url = first, redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      // The caller's headers may be credentials, so they go to the caller's origin alone.
      const own = url.origin === first.origin ? options.headers : undefined;
      const response = await sendRequest(url, {
        headers: { "User-Agent": "warcsmith", ...own, ...headers },
        signal: options.signal,
      });
      const status = response.statusCode!;
      if (status < 300 || status > 308 || !response.headers.location) return replyOf(response);
      response.destroy();
      url = new URL(response.headers.location, url);
    }
    throw new Error(`more than ${MAX_REDIRECTS} redirects`);
  };
}

export function replyOf(response: http.IncomingMessage): HttpReply {
  return {
    status: response.statusCode!,
    header: (name) => response.headers[name]?.toString(),
    body: chunksOf(response),
    // A connection whose response has all arrived can be used again.
    cancel: () => void response[response.complete ? "resume" : "destroy"](),
  };
}

export function sendRequest(
  url: URL,
  options: http.RequestOptions,
  body?: Uint8Array,
): Promise<http.IncomingMessage> {
  return new Promise((resolve, reject) => {
    const client = url.protocol === "https:" ? https : http;
    const request = client.request(url, { ...options, timeout: IDLE_TIMEOUT_MS }, resolve).end(body);
    request.on("error", reject);
    request.on("timeout", () => request.destroy(new Error(`no data for ${IDLE_TIMEOUT_MS / 1000} seconds`)));
  });
}

async function* chunksOf(response: http.IncomingMessage): AsyncIterable<Uint8Array> {
  for await (const chunk of response.iterator({ destroyOnReturn: false })) yield plainBytes(chunk as Buffer);
}
