// Makes HTTP requests through `node:http`. `fetch` is not used, because it would undo the `Content-Encoding: gzip`
// that some servers put on a `.warc.gz`, and then every offset would be wrong.
import http from "node:http";
import https from "node:https";
import { plainBytes } from "../../message/bytes.js";
import { WarcsmithError } from "../../message/error.js";
import type { HttpGet, HttpReply } from "../http-source.js";

const MAX_REDIRECTS = 10;
const IDLE_TIMEOUT_SECONDS = 60;

interface HttpGetOptions {
  readonly headers?: Readonly<Record<string, string>> | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** Returns a function that makes GET requests with these options, and follows redirects. */
export function nodeGet(options: HttpGetOptions): HttpGet {
  return async (firstUrl, headers): Promise<HttpReply> => {
    let url = firstUrl;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      // The caller's headers may be credentials, so they go only to the origin that the caller named.
      const callerHeaders = url.origin === firstUrl.origin ? options.headers : undefined;
      const response = await sendRequest(url, {
        headers: { "User-Agent": "warcsmith", ...callerHeaders, ...headers },
        signal: options.signal,
      });
      const status = response.statusCode!;
      const location = status >= 300 && status <= 308 ? response.headers.location : undefined;
      if (!location) return replyOf(response);
      response.destroy();
      url = new URL(location, url);
    }
    throw new WarcsmithError("too-many-redirects", `more than ${MAX_REDIRECTS} redirects`);
  };
}

/** Adapts one of Node's responses to the portable interface. */
export function replyOf(response: http.IncomingMessage): HttpReply {
  return {
    status: response.statusCode!,
    header: (name) => response.headers[name]?.toString(),
    body: chunksOf(response),
    cancel() {
      // If the whole response has arrived, draining it lets the connection be reused.
      if (response.complete) response.resume();
      else response.destroy();
    },
  };
}

/** Sends one request, and resolves when the response's head arrives. It fails if the connection goes quiet. */
export function sendRequest(
  url: URL,
  options: http.RequestOptions,
  body?: Uint8Array,
): Promise<http.IncomingMessage> {
  return new Promise((resolve, reject) => {
    const client = url.protocol === "https:" ? https : http;
    const request = client.request(url, { ...options, timeout: IDLE_TIMEOUT_SECONDS * 1000 }, resolve);
    request.on("error", reject);
    request.on("timeout", () => {
      request.destroy(new WarcsmithError("network-failed", `no data for ${IDLE_TIMEOUT_SECONDS} seconds`));
    });
    request.end(body);
  });
}

async function* chunksOf(response: http.IncomingMessage): AsyncIterable<Uint8Array> {
  for await (const chunk of response.iterator({ destroyOnReturn: false })) yield plainBytes(chunk as Buffer);
}

/** Reads all of a response's body into memory. */
export async function readWholeBody(response: http.IncomingMessage): Promise<Buffer> {
  return Buffer.concat((await response.toArray()) as Buffer[]);
}
