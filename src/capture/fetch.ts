import type { HttpResponse } from "../http/message.js";
import type { WarcWriter } from "../write/writer.js";
import { type Capture, RecordingClient } from "./client.js";
import { type FetchOptions, follow, httpOf, MAX_REDIRECTS } from "./redirects.js";
import { takeCredentials } from "./request-head.js";
import { TOKEN } from "../warc/field-rules.js";

/** Frees the temporary file of a large body that nobody read. */
const unread = new FinalizationRegistry((release: () => void) => release());

/** A capture's decoded body. It fails at its end if the capture is truncated, as a broken download should. */
export function contentOf(capture: Capture, http: HttpResponse): AsyncIterable<Uint8Array> {
  const { truncated, release } = capture;
  async function* chunks(): AsyncIterable<Uint8Array> {
    try {
      yield* http.content;
      if (truncated) throw new TypeError(`the response is truncated (${truncated})`);
    } finally {
      release();
    }
  }
  const content = chunks();
  unread.register(content, release);
  return content;
}

/**
 * A `fetch` that records every request and response, redirects included. Its promise resolves once the whole response
 * is in the archive, so a body that is never read is archived too.
 */
export function createRecordingFetch(writer: WarcWriter, options: FetchOptions = {}): typeof fetch {
  const client = new RecordingClient(writer, options);
  return async (input, init) => {
    // `Request` refuses a URL with a password, and would put that in its error.
    const url = new URL(input instanceof Request ? input.url : input);
    const credentials = takeCredentials(url);
    if (!/^https?:$/.test(url.protocol)) throw new TypeError("only http(s) URLs can be recorded");
    const request = new Request(input instanceof Request ? input : url, init);
    const { method, redirect, signal } = request;
    const body = request.body ? new Uint8Array(await request.arrayBuffer()) : undefined;
    const onRedirect = <T>(_http: unknown, _from: URL, _to: URL, fields: T): T | undefined => {
      if (redirect === "error") throw new Error("the response is a redirect");
      return redirect === "follow" ? fields : undefined;
    };
    const asking = {
      url,
      method,
      fields: [...credentials, ...request.headers],
      body,
      signal,
      named: true,
      maxRedirects: MAX_REDIRECTS,
      onRedirect,
    };
    const { capture, urls } = await follow(client, asking, options).catch((cause: unknown) => {
      signal.throwIfAborted();
      throw new TypeError("fetch failed", { cause });
    });
    signal.throwIfAborted();

    const http = await httpOf(capture);
    // Fetch's classes refuse some of what servers send. The archive has it all.
    const headers = new Headers();
    for (let at = 0; at < http.headers.size; at++) {
      const name = http.headers.nameAt(at);
      const value = http.headers.valueAt(at, 0);
      if (TOKEN.test(name) && !/[\0\r\n]/.test(value)) headers.append(name, value);
    }
    const empty = method === "HEAD" || [101, 204, 205, 304].includes(http.status);
    const stream = empty ? null : ReadableStream.from(contentOf(capture, http));
    if (empty) capture.release();
    const response = new Response(stream, {
      headers,
      status: http.status >= 200 && http.status < 600 ? http.status : 502,
    });
    const facts = {
      url: urls.at(-1)!.href.split("#")[0],
      redirected: urls.length > 1,
      status: http.status,
      statusText: http.reason,
    };
    return Object.defineProperties(
      response,
      Object.fromEntries(Object.entries(facts).map(([name, value]) => [name, { value }])),
    );
  };
}
