import { type HttpHead, type HttpHeadResult, parseHttpHead } from "../http/head.js";
import { type HttpMessage, HttpRequest, HttpResponse } from "../http/message.js";
import { errorAt } from "../message/block.js";
import { KIB } from "../message/bytes.js";
import { WarcError } from "../message/problem.js";
import { CaptureRecord } from "./record.js";

const NO_HEAD: HttpHead = {
  text: "",
  size: 0,
  fields: [0],
  start: { version: "HTTP/0.9", status: 200, reason: "" },
  quirks: () => [
    { code: "http-no-start-line", detail: "the response has no status line, so all of it is the body" },
  ],
};

/** A capture whose block is usually an HTTP message. */
export abstract class HttpRecord<Message extends HttpMessage> extends CaptureRecord {
  /** `null` once it is known that there is none. */
  private message: HttpMessage | null | undefined = undefined;

  /** `undefined` if the block is empty or is not HTTP, as for `dns:` and `ftp:` URLs. */
  override async http(): Promise<Message | undefined> {
    if (this.message === undefined) this.message = parseMessage(this) ?? null;
    return (this.message ?? undefined) as Message | undefined;
  }

  /** @internal The message at once. One whose header is over the limits counts as none. */
  tryHttp(): HttpMessage | undefined {
    try {
      if (this.message === undefined) this.message = parseMessage(this) ?? null;
    } catch (error) {
      if (!(error instanceof WarcError && error.code === "limit-exceeded")) throw error;
    }
    return this.message ?? undefined;
  }
}

function parseMessage(record: CaptureRecord): HttpMessage | undefined {
  const { parts, type, headers } = record;
  const { block, context, place } = parts;
  const kind = type === "request" ? "request" : "response";
  const declared = /^(?:application|message)\/http(?![\w.+-])/i.test(
    headers.byteString("Content-Type") ?? "",
  );
  if (block.size === 0 || (!declared && !/^https?:/i.test(record.url ?? ""))) return undefined;

  let head: HttpHeadResult = "more";
  for (let wanted = 1; head === "more";) {
    const bytes = block.peek(wanted);
    head = parseHttpHead(bytes, kind, bytes.length >= block.size, context.limits);
    wanted = Math.min(Math.max(2 * bytes.length, 2 * KIB), context.limits.headerBytes + 16);
  }
  if (head === "none") {
    if (!declared) return undefined;
    if (type !== "response") {
      context.warn?.({ code: "http-no-start-line", detail: `the block is not an HTTP ${kind}` }, place);
      return undefined;
    }
    head = NO_HEAD;
  }
  if ("code" in head) throw errorAt(place, head);
  if (!declared && head.start.version === "HTTP/0.9") return undefined;

  const message = kind === "request" ? new HttpRequest(head, parts) : new HttpResponse(head, parts);
  if (context.warn) {
    if (!declared) {
      context.warn(
        { code: "http-undeclared", detail: "the block is HTTP, but its Content-Type is not" },
        place,
      );
    }
    for (const quirk of head.quirks()) context.warn(quirk, place);
    const lengthQuirk = message.lengthQuirk();
    if (lengthQuirk) context.warn(lengthQuirk, place);
  }
  return message;
}
