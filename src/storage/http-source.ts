import { parseCount } from "../message/fields.js";
import type { StreamSource } from "./source.js";

export interface HttpReply {
  readonly status: number;
  header(name: string): string | undefined;
  /** The body exactly as sent. `cancel` ends the request. */
  readonly body: AsyncIterable<Uint8Array>;
  cancel(): void;
}

/** Makes a GET request, and follows redirects. */
export type HttpGet = (url: URL, headers: Record<string, string>) => Promise<HttpReply>;

const RETRIES = 3;

/** Trying again would not help. */
export class FinalFailure extends Error {}

/** An archive at an http(s) URL. User names, passwords and signed queries stay out of error messages. */
export function urlSource(url: URL, get: HttpGet, name: string | undefined): StreamSource {
  return httpSource(name ?? url.origin + url.pathname, (headers) => get(url, headers));
}

/** What some GET requests give. Reads use Range requests, and resume where a connection broke. */
export function httpSource(
  name: string,
  get: (headers: Record<string, string>) => Promise<HttpReply>,
): StreamSource {
  /** What tells this version of the file from another. */
  let validator: string | undefined;
  let size: number | undefined;

  async function* request(start: number, end: number): AsyncIterable<Uint8Array> {
    const ranged = start > 0 || end < Infinity;
    const reply = await get(ranged ? { Range: `bytes=${start}-${end < Infinity ? end - 1 : ""}` } : {});
    try {
      if (reply.status === 416) return;
      if (reply.status !== 200 && reply.status !== 206) {
        const Failure = reply.status >= 500 || reply.status === 429 ? Error : FinalFailure;
        throw new Failure(`the server answered ${reply.status}`);
      }
      const version = reply.header("etag") ?? reply.header("last-modified");
      if (version !== (validator ??= version))
        throw new FinalFailure("the file changed on the server while it was read");
      // A server that ignores Range sends everything. Browsers may hide Content-Range from scripts.
      let at =
        reply.status === 200 ? 0 : Number(/\d+/.exec(reply.header("content-range") ?? "")?.[0] ?? start);
      const stated =
        reply.status === 200 ? reply.header("content-length") : reply.header("content-range")?.split("/")[1];
      const known = size;
      size =
        reply.header("content-encoding") && reply.status === 200 ? undefined : (parseCount(stated) ?? size);
      if (known !== undefined && size !== known)
        throw new FinalFailure("the file changed on the server while it was read");
      if (at > start) throw new FinalFailure("the server sent another range than was asked for");
      for await (const chunk of reply.body) {
        const wanted = chunk.subarray(Math.max(0, start - at), end - at);
        at += chunk.length;
        if (wanted.length > 0) yield wanted;
        if (at >= end) return;
      }
    } finally {
      reply.cancel();
    }
  }

  return {
    kind: "remote",
    name,
    async size() {
      if (size === undefined) for await (const _ of this.chunks(0, 1)) break;
      if (size === undefined) throw new Error("the server does not tell the file's size");
      return size;
    },
    async *chunks(start, end) {
      for (let at = start, failures = 0; at < end;) {
        try {
          const from = at;
          for await (const chunk of request(at, end)) {
            at += chunk.length;
            failures = 0;
            yield chunk;
          }
          // Some servers cap the size of a range.
          if (at >= (size ?? at)) return;
          if (at === from) throw new FinalFailure("the server sent none of the range");
        } catch (error) {
          const resumable = at === start || validator !== undefined;
          const aborted = error instanceof Error && error.name === "AbortError";
          if (error instanceof FinalFailure || aborted || !resumable || failures === RETRIES) throw error;
          await new Promise((resolve) => setTimeout(resolve, 50 * (4 ** failures++ - 1)));
        }
      }
    },
    close: () => undefined,
  };
}
