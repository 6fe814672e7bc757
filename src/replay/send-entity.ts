// Sends an archived body, with support for a single byte range (RFC 9110, section 14).
import { scratchChunks, scratchFileFor, sendBytes, throwIfClientLeft } from "./client.js";
import { type Entity, sliceChunks } from "./entity.js";
import { type Exchange, HttpError } from "./http.js";
import type { HeaderList } from "./rewrite/headers.js";

/** The two numbers of `bytes=FIRST-LAST`. Without `first`, `last` is a number of bytes at the end of the body. */
interface RangeHeader {
  readonly first: number | undefined;
  readonly last: number | undefined;
}

/** The bytes of a body to send. `end` is exclusive, and is `undefined` if the body's size is unknown. */
interface BodySlice {
  readonly start: number;
  readonly end: number | undefined;
  /** The `Content-Range` header, if the client asked for a range. */
  readonly contentRange?: string;
}

/** `undefined` if the header is absent or invalid, or asks for several ranges. The whole body is then sent. */
function parseRange(header: string | undefined): RangeHeader | undefined {
  const match = /^bytes=(\d+)?-(\d+)?$/.exec(header ?? "");
  if (!match) return undefined;
  const first = match[1] === undefined ? undefined : Number(match[1]);
  const last = match[2] === undefined ? undefined : Number(match[2]);
  if (first === undefined && last === undefined) return undefined;
  if (first !== undefined && last !== undefined && last < first) return undefined;
  return { first, last };
}

function notCaptured(): HttpError {
  return new HttpError(404, "only other ranges of this file were captured");
}

function wholeSlice(entity: Entity): BodySlice {
  if (entity.capturedUntil && entity.capturedUntil(0) < entity.size!) throw notCaptured();
  return { start: 0, end: entity.size };
}

/** If only the start of the range was captured, the slice is that part. */
function rangeSlice(entity: Entity, size: number, { first, last }: RangeHeader): BodySlice {
  const start = first ?? Math.max(0, size - last!);
  if (start >= size)
    throw new HttpError(416, "the range starts after the end", ["Content-Range", `bytes */${size}`]);
  const requestedEnd = first !== undefined && last !== undefined ? last + 1 : size;
  const end = Math.min(requestedEnd, size, entity.capturedUntil?.(start) ?? size);
  if (end === start) throw notCaptured();
  return { start, end, contentRange: `bytes ${start}-${end - 1}/${size}` };
}

/**
 * The answer to a range states the body's size, and for a chunked or encoded body that takes reading all of it. This
 * keeps the range in a temporary file meanwhile, and returns an entity that has only that range.
 */
async function measureAndKeep(exchange: Exchange, entity: Entity, range: RangeHeader): Promise<Entity> {
  const start = range.first ?? 0;
  const end = range.first !== undefined && range.last !== undefined ? range.last + 1 : Infinity;
  const file = scratchFileFor(exchange);
  let size = 0;
  for await (const chunk of entity.chunks(0)) {
    throwIfClientLeft(exchange);
    if (size < end) file.append(chunk.subarray(Math.max(0, start - size), end - size));
    size += chunk.length;
  }
  return {
    size,
    coding: entity.coding,
    async *chunks(from) {
      yield* scratchChunks(exchange, file, from - start);
    },
  };
}

/** Sends an archived body, or the range of it that the request asks for. */
export async function sendEntity(
  exchange: Exchange,
  status: number,
  archivedHeaders: HeaderList,
  body: Entity,
): Promise<void> {
  const { request, response, policy } = exchange;
  const range = status === 200 ? parseRange(request.headers.range) : undefined;
  const entity = range && body.size === undefined ? await measureAndKeep(exchange, body, range) : body;
  const { start, end, contentRange } = range ? rangeSlice(entity, entity.size!, range) : wholeSlice(entity);
  const hasBody = status !== 204 && status !== 304;

  const headers = [...archivedHeaders, ...policy];
  if (entity.coding) headers.push("Content-Encoding", entity.coding);
  if (status === 200) headers.push("Accept-Ranges", "bytes");
  if (contentRange) headers.push("Content-Range", contentRange);
  if (hasBody && end !== undefined) headers.push("Content-Length", String(end - start));

  const sentStatus = range ? 206 : status;
  if (request.method === "HEAD" || !hasBody) response.writeHead(sentStatus, headers).end();
  else if (entity.bytes) sendBytes(exchange, sentStatus, headers, entity.bytes.subarray(start, end));
  else
    exchange.streamed = { status: sentStatus, headers, chunks: sliceChunks(entity, start, end ?? Infinity) };
}
