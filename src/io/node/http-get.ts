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
      const response = await send(url, { "User-Agent": "warcsmith", ...own, ...headers }, options.signal);
      const status = response.statusCode!;
      if (status < 300 || status > 308 || !response.headers.location) {
        return {
          status,
          header: (name) => response.headers[name]?.toString(),
          body: chunksOf(response),
          cancel: () => void response.destroy(),
        };
      }
      response.destroy();
      url = new URL(response.headers.location, url);
    }
    throw new Error(`more than ${MAX_REDIRECTS} redirects`);
  };
}

function send(
  url: URL,
  headers: Record<string, string>,
  signal: AbortSignal | undefined,
): Promise<http.IncomingMessage> {
  return new Promise((resolve, reject) => {
    const client = url.protocol === "https:" ? https : http;
    const request = client.get(url, { headers, signal, timeout: IDLE_TIMEOUT_MS }, resolve);
    request.on("error", reject);
    request.on("timeout", () => request.destroy(new Error(`no data for ${IDLE_TIMEOUT_MS / 1000} seconds`)));
  });
}

async function* chunksOf(response: http.IncomingMessage): AsyncIterable<Uint8Array> {
  for await (const chunk of response) yield plainBytes(chunk as Buffer);
}
