// Makes GET requests through `node:http`. `fetch` is not used, because it would undo the `Content-Encoding: gzip`
// that some servers put on a `.warc.gz`, and then every offset would be wrong.
import { WarcsmithError } from "../../message/error.js";
import type { HttpGet, HttpReply } from "../http-source.js";
import { getPaced } from "../request-pacer.js";
import { sendRequest } from "./http-request.js";

const MAX_REDIRECTS = 10;

interface HttpGetOptions {
  readonly headers?: Readonly<Record<string, string>> | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** Returns a function that makes GET requests with these options, follows redirects, and waits for a busy server. */
export function nodeGet(options: HttpGetOptions): HttpGet {
  const { signal } = options;
  return async (firstUrl, rangeHeaders): Promise<HttpReply> => {
    let url = firstUrl;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      // The caller's headers may be credentials, so they go only to the origin that the caller named.
      const callerHeaders = url.origin === firstUrl.origin ? options.headers : undefined;
      const headers = { "User-Agent": "warcsmith", ...callerHeaders, ...rangeHeaders };
      const reply = await getPaced(url, (target) => sendRequest(target, { headers, signal }), signal);
      const location = reply.status >= 300 && reply.status <= 308 ? reply.header("location") : undefined;
      if (!location) return reply;
      reply.cancel();
      url = new URL(location, url);
    }
    throw new WarcsmithError("too-many-redirects", `more than ${MAX_REDIRECTS} redirects`);
  };
}
