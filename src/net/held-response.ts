// Passes a response on to a proxy's client as it arrives, except for the bytes that would complete it.
import type { Socket } from "node:net";
import { ChunkDecoder } from "../http/chunked.js";
import { parseHttpHead, type StatusLine } from "../http/head.js";
import { Headers } from "../message/headers.js";
import { resolveLimits } from "../message/limits.js";
import { type BodyEnd, bodyEndOf, type Wire } from "./wire.js";

const LIMITS = resolveLimits();

/** A response whose client cannot take it for complete until `complete` is called. */
export class HeldResponse {
  /** Whether the client has been sent any of the response. */
  hasBegun = false;
  readonly #wire: Wire;
  readonly #method: string;
  /** It is `undefined` until the head has come. A number counts down. */
  #bodyEnd: BodyEnd | undefined;
  #chunks: ChunkDecoder | undefined;
  #lastBytes: Uint8Array | undefined;
  #isComplete = false;

  constructor(wire: Wire, method: string) {
    this.#wire = wire;
    this.#method = method;
  }

  /** Takes the whole head, and then each piece of the body. It returns a promise if the client is not keeping up. */
  write(bytes: Uint8Array): Promise<void> | undefined {
    if (this.#isLast(bytes)) {
      this.#lastBytes = bytes;
      return undefined;
    }
    this.hasBegun = true;
    return this.#wire.write(bytes);
  }

  /** Sends the bytes that were held back. */
  complete(): Promise<void> | undefined {
    this.#isComplete = true;
    return this.#lastBytes && this.#wire.write(this.#lastBytes);
  }

  /** Resets the connection of an incomplete response. An orderly end would complete one that states no length. */
  breakOff(): void {
    const { socket } = this.#wire;
    if (this.#isComplete || socket.destroyed) return;
    // Only a TCP socket can be reset, and Node gives a TLS socket's own one no public name.
    const tcpSocket = "encrypted" in socket ? (socket as Socket & { _parent?: Socket })._parent : socket;
    tcpSocket?.resetAndDestroy();
    socket.destroy();
  }

  #isLast(bytes: Uint8Array): boolean {
    if (this.#bodyEnd === undefined) {
      this.#bodyEnd = bodyEndAfter(bytes, this.#method);
    } else if (this.#bodyEnd === "chunked") {
      this.#chunks ??= new ChunkDecoder();
      this.#chunks.push(bytes, () => undefined);
      if (this.#chunks.error) this.#bodyEnd = "close";
      return this.#chunks.done;
    } else if (this.#bodyEnd !== "close") {
      this.#bodyEnd -= bytes.length;
    }
    return this.#bodyEnd === 0;
  }
}

function bodyEndAfter(headBytes: Uint8Array, method: string): BodyEnd {
  const head = parseHttpHead(headBytes, "response", true, LIMITS);
  if (typeof head === "string" || "code" in head) return "close";
  const { status } = head.start as StatusLine;
  const hasBody = method !== "HEAD" && status >= 200 && status !== 204 && status !== 304;
  return hasBody
    ? bodyEndOf(new Headers(head.text, head.fields, { file: "<network>", offset: 0 }), "close")
    : 0;
}
