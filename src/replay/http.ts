// Reads requests and writes the server's own responses. entity.ts and send-entity.ts deal with archived bodies.
import type { IncomingMessage, ServerResponse } from "node:http";
import { utf8 } from "../message/bytes.js";
import { WarcsmithError } from "../message/error.js";
import { sendBytes, type StreamedResponse } from "./client.js";
import type { HeaderList } from "./rewrite/headers.js";

/** A request to the server, and the response to it. */
export interface Exchange {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  /** The security and caching headers that the response will have, even if it is an error. */
  policy: HeaderList;
  /** The router sends this after the handler has returned, so that a slow client keeps none of its variables alive. */
  streamed?: StreamedResponse;
  /** The result of `departureSignal`, which is made only for the few requests that need it. */
  departure?: AbortSignal;
}

/** Throwing this answers the request with an error status. The message is sent to the client. */
export class HttpError extends WarcsmithError {
  readonly status: number;
  readonly headers: HeaderList;

  constructor(status: number, message: string, headers: HeaderList = []) {
    super("request-refused", message);
    this.status = status;
    this.headers = headers;
  }
}

export const HTML_TYPE = "text/html; charset=utf-8";
/** Tells browsers to trust the stated `Content-Type`. */
export const NO_SNIFFING: HeaderList = ["X-Content-Type-Options", "nosniff"];

/** The value of a request header, by its name in lower case. */
export function headerOf({ request }: Exchange, name: string): string | undefined {
  return request.headers[name] as string | undefined;
}

/** Sends a complete response that the server made itself, as opposed to an archived one. */
export function reply(
  exchange: Exchange,
  status: number,
  type: string,
  body: string,
  headers: HeaderList = [],
): void {
  const bytes = utf8(body);
  const contentHeaders = ["Content-Type", type, "Content-Length", String(bytes.length)];
  const allHeaders = [...contentHeaders, ...NO_SNIFFING, ...exchange.policy, ...headers];
  // An error is sent when the router has stopped, so it cannot be left for the router to stream.
  if (status >= 400) exchange.response.writeHead(status, allHeaders).end(bytes);
  else sendBytes(exchange, status, allHeaders, bytes);
}

/** Sends a 200 response with no body. */
export function replyEmpty(exchange: Exchange, headers: HeaderList = []): void {
  reply(exchange, 200, "text/plain", "", headers);
}

export function replyJson(exchange: Exchange, value: unknown, status = 200, headers: HeaderList = []): void {
  reply(exchange, status, "application/json", JSON.stringify(value), headers);
}

export function redirect(exchange: Exchange, location: string, headers: HeaderList = []): void {
  reply(exchange, 302, "text/plain", "", ["Location", headerSafe(location), ...headers]);
}

/** Streams text. A failure before the first chunk gets an error status. */
export function replyStream(exchange: Exchange, type: string, chunks: AsyncIterable<string>): void {
  exchange.streamed = {
    status: 200,
    headers: ["Content-Type", type, ...NO_SNIFFING, ...exchange.policy],
    chunks,
  };
}

/** Percent-encodes the characters of a URL that cannot be in a header, or between the angle brackets of a link. */
export function headerSafe(url: string): string {
  return url.replace(/[^!#-;=?-~]+/g, (text) => encodeURIComponent(text.toWellFormed()));
}

/** Removes every character but printable ASCII, so that archived text can be a header's value. */
export function printableAscii(text: string): string {
  return text.replace(/[^ -~]/g, "");
}

/** Escapes text for use in an HTML element or a quoted attribute. */
export function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
