// Sends one request over an open connection and receives its response, keeping every byte of both.
import type { StatusLine } from "../http/head.js";
import { concat, NO_BYTES } from "../message/bytes.js";
import { WarcsmithError } from "../message/error.js";
import type { Connection } from "../net/dialer.js";
import { bodyEndOf, readWireHead, type Wire, WireBody, type WireHead } from "../net/wire.js";
import { ScratchFile } from "../storage/node/scratch-file.js";
import { type OwnedBlock, spool } from "../write/spool.js";
import type { OutgoingRequest } from "./request.js";

/** Why a response is incomplete. These are the values of `WARC-Truncated`. */
export type Truncation = "length" | "time" | "disconnect" | "unspecified";

/** Ends a transfer early. Whatever has arrived by then is kept, and is marked with `truncation`. */
export class TransferStopped extends WarcsmithError {
  readonly truncation: Truncation;

  constructor(truncation: Truncation, message: string) {
    super(truncation === "time" ? "network-failed" : "aborted", message);
    this.truncation = truncation;
  }
}

/** The connection ended before the first byte of a response. If it was a reused one, a new one may well work. */
export class NoResponse extends WarcsmithError {
  constructor(cause: Error | undefined) {
    const detail = cause ? ` (${cause.message})` : "";
    super("network-failed", `the server closed the connection without answering${detail}`, { cause });
  }
}

/** Called with the response's bytes as they arrive. The transfer waits for a promise that it returns. */
export type ResponseDataListener = (bytes: Uint8Array) => Promise<void> | undefined;

export interface TransferOptions {
  /** Bytes after which the response is truncated. */
  readonly maxLength: number;
  readonly onData: ResponseDataListener | undefined;
  /** Called once the whole body has gone to `onData`. The transfer may then still wait for stray bytes. */
  readonly onBodyEnd: () => void;
}

export interface TransferResult {
  /** The request's body as it was sent. */
  readonly requestBody: OwnedBlock;
  readonly responseHead: WireHead;
  /** The whole response as it arrived, including its head. */
  readonly response: OwnedBlock;
  readonly truncated: Truncation | undefined;
  /** What to do with the connection now. */
  readonly connectionUse: "reuse" | "close" | "upgrade";
}

/** How long a server that is going to close the connection may take to send any bytes beyond its stated length. */
const LINGER_MS = 200;

function newScratchFile(): ScratchFile {
  return new ScratchFile();
}

/** Makes one exchange. Once the response has begun, a failure truncates it and does not throw. */
export async function transfer(
  { wire, proxyLines }: Connection,
  { url, head, body = NO_BYTES }: OutgoingRequest,
  options: TransferOptions,
): Promise<TransferResult> {
  // What only an upstream proxy needs never reaches the server, so it is sent but not recorded.
  const headBytes = proxyLines === undefined ? head.bytes : head.bytesForProxy(url.origin, proxyLines);
  const requestBody = await spool(NO_BYTES, sendRequest(wire, headBytes, body), newScratchFile);
  try {
    const responseHead = await readWireHead(wire, "response");
    if (!responseHead) throw wire.error instanceof TransferStopped ? wire.error : new NoResponse(wire.error);
    const receiver = new BodyReceiver(wire, head.method, responseHead, options);
    const response = await spool(responseHead.bytes, receiver.receive(), newScratchFile);
    const { truncated, connectionUse } = receiver;
    return { requestBody, responseHead, response, truncated, connectionUse };
  } catch (error) {
    requestBody.free?.();
    throw error;
  }
}

/** Writes a request, and yields its body as it goes out. */
async function* sendRequest(
  wire: Wire,
  head: Uint8Array,
  body: Uint8Array | AsyncIterable<Uint8Array>,
): AsyncIterable<Uint8Array> {
  if (body instanceof Uint8Array) {
    await wire.write(body.length > 0 ? concat([head, body]) : head);
    yield body;
    return;
  }
  await wire.write(head);
  for await (const chunk of body) {
    await wire.write(chunk);
    yield chunk;
  }
}

/** Whether a response has a body (RFC 9112, section 6.3). */
function hasBody(method: string, status: number): boolean {
  const isInformational = status >= 100 && status < 200;
  return method !== "HEAD" && status !== 204 && status !== 304 && !isInformational;
}

/** Receives what follows a response's head. Afterwards it tells how the response ended. */
class BodyReceiver {
  readonly #wire: Wire;
  readonly #head: WireHead;
  readonly #body: WireBody;
  readonly #onData: ResponseDataListener | undefined;
  readonly #onBodyEnd: () => void;
  readonly #isUpgrade: boolean;
  readonly #isKeptAlive: boolean;
  #bytesAllowed: number;
  #exceededMaxLength = false;
  #hadExtraBytes = false;

  constructor(wire: Wire, method: string, head: WireHead, { maxLength, onData, onBodyEnd }: TransferOptions) {
    // A response without a status line is HTTP/0.9: all of it is the body.
    const { status = 200, version = "HTTP/0.9" } = (head.head?.start as StatusLine | undefined) ?? {};
    const expectsBody = !head.isTruncated && hasBody(method, status);
    this.#wire = wire;
    this.#head = head;
    this.#body = new WireBody(wire, expectsBody ? bodyEndOf(head.headers, "close") : 0);
    this.#onData = onData;
    this.#onBodyEnd = onBodyEnd;
    this.#isUpgrade = status === 101;
    this.#isKeptAlive =
      version === "HTTP/1.1"
        ? !head.headers.contains("Connection", "close")
        : head.headers.contains("Connection", "keep-alive");
    this.#bytesAllowed = maxLength - head.bytes.length;
  }

  get truncated(): Truncation | undefined {
    if (this.#exceededMaxLength) return "length";
    if (this.#body.complete && !this.#head.isTruncated) return undefined;
    return this.#wire.error instanceof TransferStopped ? this.#wire.error.truncation : "disconnect";
  }

  get connectionUse(): TransferResult["connectionUse"] {
    if (this.#isUpgrade) return "upgrade";
    const endedCleanly = !this.truncated && !this.#hadExtraBytes && this.#body.end !== "close";
    return this.#isKeptAlive && endedCleanly ? "reuse" : "close";
  }

  async *receive(): AsyncIterable<Uint8Array> {
    await this.#onData?.(this.#head.bytes);
    while (!this.#exceededMaxLength) {
      const chunk = await this.#body.read();
      if (!chunk) break;
      this.#exceededMaxLength = chunk.length > this.#bytesAllowed;
      const kept = this.#keepAllowedPart(chunk);
      await this.#onData?.(kept);
      yield kept;
    }
    this.#onBodyEnd();
    const mayHaveExtraBytes = !this.#isKeptAlive || this.#wire.hasUnread;
    if (mayHaveExtraBytes && !this.#isUpgrade && !this.#exceededMaxLength) yield* this.#receiveExtraBytes();
  }

  /** Bytes beyond the stated end of the body are archived too, but they are not passed to `onData`. */
  async *#receiveExtraBytes(): AsyncIterable<Uint8Array> {
    const lingerTimer = setTimeout(() => this.#wire.socket.destroy(), LINGER_MS);
    while (this.#bytesAllowed > 0) {
      const chunk = await this.#wire.read();
      if (!chunk) break;
      this.#hadExtraBytes = true;
      yield this.#keepAllowedPart(chunk);
    }
    clearTimeout(lingerTimer);
  }

  #keepAllowedPart(chunk: Uint8Array): Uint8Array {
    const kept = chunk.subarray(0, Math.max(0, this.#bytesAllowed));
    this.#bytesAllowed -= chunk.length;
    return kept;
  }
}
