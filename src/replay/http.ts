// Reading requests and writing responses.
import type { IncomingMessage, ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import { MAX_KEYED_BODY, type Sent } from "../cdx/request-key.js";
import { concat, utf8 } from "../message/bytes.js";
import { MediaType } from "../message/media-type.js";
import { type Entity, sizeOf } from "./entity.js";
import type { HeaderList } from "./rewrite/headers.js";

export interface Exchange {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  /** The headers that every answer on this origin carries, errors included. */
  policy: HeaderList;
}

/** A request that is answered with an error status and this message. */
export class HttpError extends Error {
  readonly status: number;
  readonly headers: HeaderList;

  constructor(status: number, message: string, headers: HeaderList = []) {
    super(message);
    this.status = status;
    this.headers = headers;
  }
}

export function headerOf({ request }: Exchange, name: string): string | undefined {
  return request.headers[name] as string | undefined;
}

/** Answers in the server's own name. */
export function reply(
  { response, policy }: Exchange,
  status: number,
  type: string,
  body: string | Uint8Array,
  headers: HeaderList = [],
): void {
  const bytes = typeof body === "string" ? utf8(body) : body;
  const own = [
    "Content-Type",
    type,
    "Content-Length",
    String(bytes.length),
    "X-Content-Type-Options",
    "nosniff",
  ];
  response.writeHead(status, [...own, ...policy, ...headers]).end(bytes);
}

export function replyJson(exchange: Exchange, value: unknown, status = 200): void {
  reply(exchange, status, "application/json", JSON.stringify(value));
}

export function redirect(exchange: Exchange, location: string, headers: HeaderList = [], status = 302): void {
  reply(exchange, status, "text/plain", "", ["Location", headerSafe(location), ...headers]);
}

/** Streams text. The first piece is awaited before the head is sent, so that an early failure still gets its status. */
export async function replyStream(
  { response, policy }: Exchange,
  type: string,
  pieces: AsyncGenerator<string | Uint8Array, void>,
  headers: HeaderList = [],
): Promise<void> {
  const first = await pieces.next();
  response.writeHead(200, ["Content-Type", type, "X-Content-Type-Options", "nosniff", ...policy, ...headers]);
  if (!first.done) response.write(first.value);
  await pipeline(pieces, response);
}

/** A URL with only the characters that a header, and the angle brackets of a link, can hold. */
export function headerSafe(url: string): string {
  return url.replace(/[^!#-;=?-~]+/g, (text) => encodeURIComponent(text.toWellFormed()));
}

/** What a request other than GET or HEAD sends. */
export async function sentIn({ request }: Exchange): Promise<Sent | undefined> {
  const { method = "GET", headers } = request;
  if (method === "GET" || method === "HEAD") return undefined;
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    if (size < MAX_KEYED_BODY) chunks.push(chunk);
    size += chunk.length;
  }
  return {
    method,
    type: MediaType.parse(headers["content-type"]),
    body: concat(chunks).subarray(0, MAX_KEYED_BODY),
  };
}

/** Sends an archived body, or the one range of it that was asked for. */
export async function sendEntity(
  exchange: Exchange,
  status: number,
  archived: HeaderList,
  entity: Entity,
): Promise<void> {
  const { request, response, policy } = exchange;
  const headers = [...archived, ...policy];
  if (entity.coding) headers.push("Content-Encoding", entity.coding);
  if (status === 200) headers.push("Accept-Ranges", "bytes");
  const [, first, last = ""] =
    (status === 200 && /^bytes=(?!-$)(\d*)-(\d*)$/.exec(request.headers.range ?? "")) || [];
  const isRange = first !== undefined && !(first && last && Number(last) < Number(first));
  const size = isRange ? await sizeOf(entity) : entity.size;
  const start = !isRange ? 0 : first === "" ? Math.max(0, size! - Number(last)) : Number(first);
  const asked = isRange && first && last ? Math.min(Number(last) + 1, size!) : size;
  const end = entity.reach ? Math.min(entity.reach(start), asked!) : asked;
  if (isRange && start >= size!)
    throw new HttpError(416, "the range starts after the end", ["Content-Range", `bytes */${size}`]);
  if (isRange ? end === start : end !== size)
    throw new HttpError(404, "only other ranges of this file were captured");
  if (isRange) headers.push("Content-Range", `bytes ${start}-${end! - 1}/${size}`);
  const isEmpty = status === 204 || status === 304;
  if (end !== undefined && !isEmpty) headers.push("Content-Length", String(end - start));

  response.writeHead(isRange ? 206 : status, headers);
  if (request.method === "HEAD" || isEmpty) response.end();
  else if (entity.bytes) response.end(entity.bytes.subarray(start, end));
  else await pipeline(taking(entity.chunks(start), (end ?? Infinity) - start), response);
}

async function* taking(chunks: AsyncIterable<Uint8Array>, count: number): AsyncIterable<Uint8Array> {
  let left = count;
  for await (const chunk of chunks) {
    yield chunk.subarray(0, left);
    if ((left -= chunk.length) <= 0) return;
  }
}
