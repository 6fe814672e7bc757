// Reads a remote file with HTTP Range requests, and resumes when a connection breaks.
import { WarcsmithError } from "../message/error.js";
import { parseCount } from "../message/fields.js";
import type { StreamSource } from "./source.js";

/** A response, reduced to what both `node:http` and `fetch` can provide. */
export interface HttpReply {
  readonly status: number;
  /** Returns the value of a header, whose name must be in lower case. */
  header(name: string): string | undefined;
  /** The body exactly as it was sent, without any decompression. */
  readonly body: AsyncIterable<Uint8Array>;
  /** Ends the request, whether or not its body has been read. */
  cancel(): void;
}

/** Makes a GET request, and follows redirects. */
export type HttpGet = (url: URL, headers: Record<string, string>) => Promise<HttpReply>;

/** Makes a GET request for one particular file. */
type FileGet = (headers: Record<string, string>) => Promise<HttpReply>;

/** The wait before each retry. The count starts again whenever a request delivers some bytes. */
const RETRY_DELAYS_MS = [0, 150, 750];

const OK = 200;
const PARTIAL_CONTENT = 206;
export const RANGE_NOT_SATISFIABLE = 416;
const TOO_MANY_REQUESTS = 429;

/** A failed request that should not be retried, because that cannot help or has already been done. */
export class FinalFailure extends WarcsmithError {
  // It reaches programs only as the `cause` of a WarcError, where it goes by the generic name.
  override readonly name: string = "Error";
}

/** Opens the file at an http(s) URL. Its default name omits the user name, password and query, which may be secret. */
export function urlSource(url: URL, get: HttpGet, name: string | undefined): StreamSource {
  return httpSource(name ?? url.origin + url.pathname, (headers) => get(url, headers));
}

/** Opens the remote file that `get` requests. */
export function httpSource(name: string, get: FileGet): StreamSource {
  const file = new RemoteFile(get);
  return {
    kind: "remote",
    name,
    size: () => file.size(),
    chunks: (start, end) => file.chunks(start, end),
    close: () => undefined,
  };
}

class RemoteFile {
  readonly #get: FileGet;
  /** The `ETag` or `Last-Modified` of the first response, which tells this version of the file from another. */
  #validator: string | undefined;
  #size: number | undefined;

  constructor(get: FileGet) {
    this.#get = get;
  }

  async size(): Promise<number> {
    if (this.#size === undefined) {
      // Any response states the size, so ask for a single byte.
      for await (const _ of this.chunks(0, 1)) break;
    }
    if (this.#size === undefined) {
      throw new WarcsmithError("network-failed", "the server does not tell the file's size");
    }
    return this.#size;
  }

  /** Yields the bytes from `start` up to `end`, making as many requests as that takes. */
  async *chunks(start: number, end: number): AsyncIterable<Uint8Array> {
    let position = start;
    let failures = 0;
    while (position < end) {
      try {
        const requestStart = position;
        for await (const chunk of this.#requestRange(position, end)) {
          position += chunk.length;
          failures = 0;
          yield chunk;
        }
        // Some servers cap the size of a range, so a complete response may still leave more to ask for.
        if (this.#size === undefined || position >= this.#size) return;
        if (position === requestStart)
          throw new FinalFailure("network-failed", "the server sent none of the range");
      } catch (error) {
        // Without a validator, the rest might come from another version of the file.
        const canResume = position === start || this.#validator !== undefined;
        const delay = RETRY_DELAYS_MS[failures];
        if (!isRetryable(error) || !canResume || delay === undefined) throw error;
        failures++;
        await new Promise((resolve) => setTimeout(resolve, delay));
      }
    }
  }

  /** Makes one request, and yields the part of its body that lies from `start` up to `end`. */
  async *#requestRange(start: number, end: number): AsyncIterable<Uint8Array> {
    const reply = await this.#get(rangeHeaders(start, end));
    try {
      if (reply.status === RANGE_NOT_SATISFIABLE) return;
      checkStatus(reply.status);
      this.#checkUnchanged(reply);
      let position = bodyStart(reply, start);
      if (position > start)
        throw new FinalFailure("network-failed", "the server sent another range than was asked for");
      for await (const chunk of reply.body) {
        const inRange = chunk.subarray(Math.max(0, start - position), end - position);
        position += chunk.length;
        if (inRange.length > 0) yield inRange;
        if (position >= end) return;
      }
    } finally {
      reply.cancel();
    }
  }

  /** Notes the validator and size that a response states, and throws if an earlier response stated others. */
  #checkUnchanged(reply: HttpReply): void {
    const validator = reply.header("etag") ?? reply.header("last-modified");
    this.#validator ??= validator;
    if (validator !== this.#validator) throw fileChanged();

    const previousSize = this.#size;
    // `fetch` decompresses a whole response that has a Content-Encoding, so its stated length may not apply.
    const isEncoded = reply.status === OK && Boolean(reply.header("content-encoding"));
    this.#size = isEncoded ? undefined : (statedFileSize(reply) ?? previousSize);
    if (previousSize !== undefined && this.#size !== previousSize) throw fileChanged();
  }
}

function rangeHeaders(start: number, end: number): Record<string, string> {
  if (end < Infinity) return { Range: `bytes=${start}-${end - 1}` };
  return start > 0 ? { Range: `bytes=${start}-` } : {};
}

function checkStatus(status: number): void {
  if (status === OK || status === PARTIAL_CONTENT) return;
  const message = `the server answered ${status}`;
  const isTemporary = status >= 500 || status === TOO_MANY_REQUESTS;
  throw isTemporary
    ? new WarcsmithError("network-failed", message)
    : new FinalFailure("network-failed", message);
}

/** Returns the position in the file of a response's first byte. */
function bodyStart(reply: HttpReply, requestedStart: number): number {
  // A server that ignores Range sends the whole file.
  if (reply.status === OK) return 0;
  // A browser may hide Content-Range from scripts.
  const statedStart = /\d+/.exec(reply.header("content-range") ?? "")?.[0];
  return statedStart === undefined ? requestedStart : Number(statedStart);
}

function statedFileSize(reply: HttpReply): number | undefined {
  if (reply.status === OK) return parseCount(reply.header("content-length"));
  return parseCount(reply.header("content-range")?.split("/")[1]);
}

function fileChanged(): FinalFailure {
  return new FinalFailure("file-changed", "the file changed on the server while it was read");
}

function isRetryable(error: unknown): boolean {
  const isAbort = error instanceof Error && error.name === "AbortError";
  return !isAbort && !(error instanceof FinalFailure);
}
