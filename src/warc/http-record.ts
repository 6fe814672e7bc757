// The base class of requests, responses and revisits, which parses the HTTP message in their block on demand.
import { type HttpHead, type HttpMessageKind, parseHttpHead, STATUS_LINE_LOOKAHEAD } from "../http/head.js";
import { type HttpMessage, HttpRequest, HttpResponse } from "../http/message.js";
import { errorAt, type LocatedBlock } from "../message/block.js";
import { KIB } from "../message/bytes.js";
import { WarcError } from "../message/problem.js";
import { CaptureRecord } from "./record.js";

const HTTP_CONTENT_TYPE = /^(?:application|message)\/http(?![\w.+-])/i;

/** Stands in for the head of a response that has none, as in HTTP/0.9. */
const EMPTY_HEAD: HttpHead = {
  text: "",
  size: 0,
  fields: [0],
  start: { version: "HTTP/0.9", status: 200, reason: "" },
  quirks: () => [
    { code: "http-no-start-line", detail: "the response has no status line, so all of it is the body" },
  ],
};

/** A record whose block is usually an HTTP message: a request, a response or a revisit. */
export abstract class HttpRecord<Message extends HttpMessage> extends CaptureRecord {
  /** This is `undefined` until the block is parsed, and `null` if it turned out not to be HTTP. */
  private message: HttpMessage | null | undefined = undefined;

  /**
   * Parses the HTTP message in the block. The result is `undefined` if the block is empty or is not HTTP, as for
   * `dns:` and `ftp:` URLs.
   */
  override async http(): Promise<Message | undefined> {
    return this.parseOnce() as Message | undefined;
  }

  /** @internal Like `http()`, but synchronous. A message whose header is over the limits counts as no message. */
  tryHttp(): HttpMessage | undefined {
    try {
      return this.parseOnce();
    } catch (error) {
      if (error instanceof WarcError && error.code === "limit-exceeded") return undefined;
      throw error;
    }
  }

  private parseOnce(): HttpMessage | undefined {
    if (this.message === undefined) this.message = parseMessage(this) ?? null;
    return this.message ?? undefined;
  }
}

function parseMessage(record: CaptureRecord): HttpMessage | undefined {
  const { parts, type } = record;
  const kind = type === "request" ? "request" : "response";
  // A block that is not declared to be HTTP is still tried, if its URL is http(s).
  const isDeclared = HTTP_CONTENT_TYPE.test(record.headers.byteString("Content-Type") ?? "");
  if (parts.block.size === 0 || (!isDeclared && !/^https?:/i.test(record.url ?? ""))) return undefined;

  let head = peekHttpHead(parts, kind);
  if (!head) {
    if (!isDeclared) return undefined;
    if (type !== "response") {
      parts.context.warn?.(
        { code: "http-no-start-line", detail: `the block is not an HTTP ${kind}` },
        parts.filePosition,
      );
      return undefined;
    }
    head = EMPTY_HEAD;
  }
  if (!isDeclared && head.start.version === "HTTP/0.9") return undefined;

  const message = kind === "request" ? new HttpRequest(head, parts) : new HttpResponse(head, parts);
  reportQuirks(parts, head, message, isDeclared);
  return message;
}

/** Parses the head at the start of a block, looking at more of the block until the head ends. */
function peekHttpHead(located: LocatedBlock, kind: HttpMessageKind): HttpHead | undefined {
  const { block, context } = located;
  // Asking for one byte returns whatever is already buffered, which is usually enough.
  let peekSize = 1;
  for (;;) {
    const bytes = block.peek(peekSize);
    const result = parseHttpHead(bytes, kind, bytes.length >= block.size, context.limits);
    if (result === "none") return undefined;
    if (result !== "more") {
      if ("code" in result) throw errorAt(located.filePosition, result);
      return result;
    }
    const doubled = Math.max(2 * bytes.length, 2 * KIB);
    peekSize = Math.min(doubled, context.limits.headerBytes + STATUS_LINE_LOOKAHEAD);
  }
}

function reportQuirks(
  located: LocatedBlock,
  head: HttpHead,
  message: HttpMessage,
  isDeclared: boolean,
): void {
  const { warn } = located.context;
  if (!warn) return;
  if (!isDeclared) {
    warn(
      { code: "http-undeclared", detail: "the block is HTTP, but its Content-Type is not" },
      located.filePosition,
    );
  }
  for (const quirk of head.quirks()) warn(quirk, located.filePosition);
  const lengthQuirk = message.lengthQuirk();
  if (lengthQuirk) warn(lengthQuirk, located.filePosition);
}
