// Turns the errors of handlers into responses.
import { STATUS_CODES } from "node:http";
import type { Socket } from "node:net";
import { messageOf, OptionError, WarcsmithError } from "../message/error.js";
import { WarcError } from "../message/problem.js";
import { ClientLeftError } from "../replay/client.js";
import { type Exchange, HttpError, reply, replyJson } from "../replay/http.js";
import type { ServeOptions } from "./options.js";

/** The errors from reading a request's body that was cut short. */
const DISCONNECT_CODES = new Set(["ECONNRESET", "ERR_STREAM_PREMATURE_CLOSE"]);

function isClientDisconnect(error: unknown): boolean {
  if (error instanceof ClientLeftError) return true;
  return DISCONNECT_CODES.has(String((error as { code?: string } | undefined)?.code));
}

/** The response for an error that is an ordinary outcome of a request. `undefined` if it is a fault on our side. */
function expectedFailure(error: unknown, isApiCall: boolean): HttpError | undefined {
  if (error instanceof HttpError) return error;
  // An API call passes its parameters to the library as options.
  if (isApiCall && error instanceof OptionError) return new HttpError(400, error.message);
  if (error instanceof WarcsmithError && error.code === "busy") return new HttpError(503, error.message);
  return undefined;
}

/** The response for a fault on our side. It never has a path on this machine, which is for the owner's log only. */
function serverFailure(error: unknown): HttpError {
  if (!(error instanceof WarcError)) return new HttpError(500, "the server failed; its log has the cause");
  const fileName = error.file.replace(/^[^#]*[/\\]/, "");
  return new HttpError(502, `the capture cannot be read from ${fileName}: ${error.detail} [${error.code}]`);
}

/** Answers a request that failed. If the response has already begun, it breaks the connection instead. */
export function sendFailure(
  exchange: Exchange,
  error: unknown,
  { asJson = false, onError }: { readonly asJson: boolean | undefined } & Pick<ServeOptions, "onError">,
): void {
  const expected = expectedFailure(error, asJson);
  const hasClientLeft = isClientDisconnect(error);
  if (!expected && !hasClientLeft) onError?.(error);
  if (hasClientLeft || exchange.response.headersSent) {
    exchange.response.destroy();
    return;
  }
  const { status, message, headers } = expected ?? serverFailure(error);
  if (asJson) replyJson(exchange, { message }, status, headers);
  else reply(exchange, status, "text/plain; charset=utf-8", `warcsmith: ${message}\n`, headers);
}

/** Answers a CONNECT request that failed. Node gives such a request a bare socket, so the response is written by hand. */
export function refuseTunnel(socket: Socket, error: unknown): void {
  const { status, message, headers } =
    error instanceof HttpError ? error : new HttpError(400, messageOf(error));
  const lines = [`HTTP/1.1 ${status} ${STATUS_CODES[status]}`];
  for (let i = 0; i < headers.length; i += 2) lines.push(`${headers[i]}: ${headers[i + 1]}`);
  lines.push("Connection: close");
  socket.end(`${lines.join("\r\n")}\r\n\r\n${message}\n`);
}
