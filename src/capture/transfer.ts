import type { StatusLine } from "../http/head.js";
import { ScratchFile } from "../storage/node/scratch-file.js";
import { concat, fromByteString, NO_BYTES } from "../message/bytes.js";
import type { Connection } from "../net/dialer.js";
import { bodyEndOf, readWireHead, type Wire, WireBody, type WireHead } from "../net/wire.js";
import { type OwnedBlock, spool } from "../write/spool.js";

/** A request in the form in which it is sent. */
export interface Outgoing {
  readonly url: URL;
  readonly method: string;
  /** The request line, in origin form, and the header lines, as a byte string. */
  readonly head: string;
  /** With any chunking. Only a request whose body is at hand can be sent again. */
  readonly body?: Uint8Array | AsyncIterable<Uint8Array> | undefined;
  /** Told of the response's bytes as they arrive. */
  readonly onData?: ((bytes: Uint8Array) => Promise<void> | undefined) | undefined;
}

export type Truncation = "length" | "time" | "disconnect" | "unspecified";

/** Ends a transfer early. What has arrived by then is kept, and marked with this reason. */
export class Stop extends Error {
  readonly truncation: Truncation;

  constructor(truncation: Truncation, message: string) {
    super(message);
    this.truncation = truncation;
  }
}

/** A connection that ended before any of the response. On one that was reused, that is worth another try. */
export class NoAnswer extends Error {}

export interface Transferred {
  readonly sentBody: OwnedBlock;
  readonly head: WireHead;
  readonly response: OwnedBlock;
  readonly truncated: Truncation | undefined;
  /** What the connection is good for now. */
  readonly after: "reuse" | "close" | "upgrade";
}

/** How long a server that said it would close gets to send anything beyond its stated length. */
const LINGER_MS = 200;
const scratch = (): ScratchFile => new ScratchFile();

/** Sends one request and takes its response, keeping every byte of both. */
export async function transfer(
  { wire, proxyLines }: Connection,
  request: Outgoing,
  maxLength: number,
): Promise<Transferred> {
  const { url, method, body = NO_BYTES, onData } = request;
  // What only the proxy needs is not the server's, and is not recorded.
  const text =
    proxyLines === undefined
      ? request.head
      : request.head.replace(/ (\/.*\r?\n)/, (_, rest: string) => ` ${url.origin}${rest}${proxyLines}`);
  const sentBody = await send(wire, fromByteString(text), body);
  try {
    const head = await readWireHead(wire, "response");
    if (!head)
      throw wire.error instanceof Stop
        ? wire.error
        : new NoAnswer(
            `the server closed the connection without answering${wire.error ? ` (${wire.error.message})` : ""}`,
          );
    const { status = 200, version = "HTTP/0.9" } = (head.head?.start as StatusLine | undefined) ?? {};
    const bodiless =
      head.cut || method === "HEAD" || status === 204 || status === 304 || (status >= 100 && status < 200);
    const rest = new WireBody(wire, bodiless ? 0 : bodyEndOf(head.headers, "close"));
    const keptAlive =
      version === "HTTP/1.1"
        ? !head.headers.contains("Connection", "close")
        : head.headers.contains("Connection", "keep-alive");
    let room = maxLength - head.bytes.length;
    let overflowed = false;
    let surplus = false;

    async function* received(): AsyncIterable<Uint8Array> {
      await onData?.(head!.bytes);
      for (let chunk; !overflowed && (chunk = await rest.read()); room -= chunk.length) {
        overflowed = chunk.length > room;
        const kept = chunk.subarray(0, Math.max(0, room));
        await onData?.(kept);
        yield kept;
      }
      if (status === 101 || overflowed || (keptAlive && !wire.hasUnread)) return;
      // Bytes beyond the stated end are archived too, though nobody is given them.
      const linger = setTimeout(() => wire.socket.destroy(), LINGER_MS);
      for (let chunk; room > 0 && (chunk = await wire.read()); room -= chunk.length) {
        surplus = true;
        yield chunk.subarray(0, room);
      }
      clearTimeout(linger);
    }
    const response = await spool(head.bytes, received(), scratch);
    const stopped = wire.error instanceof Stop ? wire.error.truncation : "disconnect";
    const truncated = overflowed ? "length" : rest.complete && !head.cut ? undefined : stopped;
    const reusable = keptAlive && !truncated && !surplus && rest.end !== "close";
    return {
      sentBody,
      head,
      response,
      truncated,
      after: status === 101 ? "upgrade" : reusable ? "reuse" : "close",
    };
  } catch (error) {
    sentBody.free?.();
    throw error;
  }
}

async function send(
  wire: Wire,
  head: Uint8Array,
  body: Uint8Array | AsyncIterable<Uint8Array>,
): Promise<OwnedBlock> {
  async function* sending(): AsyncIterable<Uint8Array> {
    await wire.write(body instanceof Uint8Array && body.length > 0 ? concat([head, body]) : head);
    if (body instanceof Uint8Array) return yield body;
    for await (const chunk of body) {
      await wire.write(chunk);
      yield chunk;
    }
  }
  return spool(NO_BYTES, sending(), scratch);
}
