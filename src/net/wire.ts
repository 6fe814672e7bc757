import type { Socket } from "node:net";
import { ChunkDecoder } from "../http/chunked.js";
import { type HttpHead, parseHttpHead } from "../http/head.js";
import { concat, MIB, NO_BYTES, plainBytes } from "../message/bytes.js";
import { parseCount } from "../message/fields.js";
import { Headers } from "../message/headers.js";
import { resolveLimits } from "../message/limits.js";

const LIMITS = resolveLimits();

/** A socket that is read on demand, with room to put bytes back. */
export class Wire {
  readonly socket: Socket;
  /** Why the socket closed, if that was not the peer's orderly end. */
  error: Error | undefined;
  ended = false;
  readonly #chunks: Uint8Array[] = [];
  #size = 0;
  #wake: (() => void) | undefined;

  readonly #onData = (chunk: Buffer): void => {
    this.#chunks.push(plainBytes(chunk));
    if ((this.#size += chunk.length) > MIB) this.socket.pause();
    this.#wake?.();
  };

  constructor(socket: Socket) {
    this.socket = socket;
    const end = (): void => {
      this.ended = true;
      this.#wake?.();
    };
    socket.on("data", this.#onData).on("end", end).on("close", end);
    socket.on("error", (error) => (this.error ??= error));
    socket.resume();
  }

  get hasUnread(): boolean {
    return this.#chunks.length > 0;
  }

  /** The next bytes, or `undefined` once the socket has ended or failed. */
  async read(): Promise<Uint8Array | undefined> {
    while (this.#chunks.length === 0 && !this.ended) {
      this.socket.resume();
      await new Promise<void>((resolve) => (this.#wake = resolve));
    }
    const chunk = this.#chunks.shift();
    this.#size -= chunk?.length ?? 0;
    return chunk;
  }

  unread(bytes: Uint8Array): void {
    if (bytes.length > 0) this.#chunks.unshift(bytes);
    this.#size += bytes.length;
  }

  /** A promise comes back if the peer is not keeping up. Writing to a closed socket does nothing. */
  write(bytes: Uint8Array): Promise<void> | undefined {
    const { socket } = this;
    if (!socket.writable || socket.write(bytes)) return undefined;
    return new Promise((resolve) => {
      const done = (): void => {
        socket.off("drain", done).off("close", done);
        resolve();
      };
      socket.on("drain", done).on("close", done);
    });
  }

  /** Gives the socket back, with the unread bytes in it. */
  detach(): Socket {
    this.socket.off("data", this.#onData).pause();
    if (this.hasUnread && !this.ended) this.socket.unshift(concat(this.#chunks.splice(0)));
    return this.socket;
  }
}

/** A message's head as it arrived. Without `head`, the bytes were not HTTP, and are still unread. */
export interface WireHead {
  readonly bytes: Uint8Array;
  readonly head: HttpHead | undefined;
  readonly headers: Headers;
  /** The connection ended inside the head. */
  readonly cut: boolean;
}

/** `undefined` if the connection ends before any byte. Throws for a head over the limits. */
export async function readWireHead(wire: Wire, kind: "request" | "response"): Promise<WireHead | undefined> {
  const place = { file: "<network>", offset: 0 };
  for (let bytes = NO_BYTES; ;) {
    const chunk = await wire.read();
    if (!chunk && bytes.length === 0) return undefined;
    if (chunk) bytes = bytes.length === 0 ? chunk : concat([bytes, chunk]);
    const head = parseHttpHead(bytes, kind, !chunk, LIMITS);
    if (head === "more") continue;
    if (head !== "none" && "code" in head) throw new Error(head.detail);
    const size = head === "none" ? 0 : head.size;
    wire.unread(bytes.subarray(size));
    if (head === "none")
      return { bytes: NO_BYTES, head: undefined, headers: new Headers("", [0], place), cut: false };
    const cut = !chunk && head.quirks().some(({ code }) => code === "http-unterminated-head");
    return { bytes: bytes.subarray(0, size), head, headers: new Headers(head.text, head.fields, place), cut };
  }
}

/** How a body ends (RFC 9112, section 6.3): after so many bytes, at its last chunk, or with the connection. */
export type BodyEnd = number | "chunked" | "close";

export function bodyEndOf(headers: Headers, otherwise: BodyEnd): BodyEnd {
  if (headers.contains("Transfer-Encoding", "chunked")) return "chunked";
  return parseCount(headers.tokens("Content-Length")[0]) ?? otherwise;
}

/** Reads one body exactly as it is sent, chunking included. */
export class WireBody {
  /** It ended where it said it would. */
  complete = false;
  end: BodyEnd;
  readonly #wire: Wire;
  readonly #decoder = new ChunkDecoder();

  constructor(wire: Wire, end: BodyEnd) {
    this.#wire = wire;
    this.end = end;
    this.complete = end === 0;
  }

  async read(): Promise<Uint8Array | undefined> {
    if (this.complete) return undefined;
    const chunk = await this.#wire.read();
    if (!chunk) {
      this.complete = this.end === "close" ? this.#wire.error === undefined : this.#decoder.complete;
      return undefined;
    }
    let used = chunk.length;
    if (this.end === "chunked") {
      used = this.#decoder.push(chunk, () => undefined);
      this.complete = this.#decoder.done;
      // Once the chunking is broken, only the connection can tell where the body ends.
      if (this.#decoder.error) {
        this.end = "close";
        used = chunk.length;
      }
    } else if (this.end !== "close") {
      used = Math.min(used, this.end);
      this.complete = (this.end -= used) === 0;
    }
    this.#wire.unread(chunk.subarray(used));
    return chunk.subarray(0, used);
  }
}
