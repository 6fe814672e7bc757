// Reads HTTP/1 messages from a socket byte for byte, as they are on the wire. Node's own parser would normalize them.
import type { Socket } from "node:net";
import { ChunkDecoder } from "../http/chunked.js";
import { type HttpHead, type HttpMessageKind, parseHttpHead } from "../http/head.js";
import { concat, MIB, NO_BYTES, plainBytes } from "../message/bytes.js";
import { WarcsmithError } from "../message/error.js";
import { parseCount } from "../message/fields.js";
import { type FilePosition, Headers } from "../message/headers.js";
import { resolveLimits } from "../message/limits.js";

const LIMITS = resolveLimits();
/** A socket is paused while more than this many of its bytes are waiting to be read. */
const MAX_BUFFERED_SIZE = MIB;
const NETWORK_POSITION: FilePosition = { file: "<network>", offset: 0 };

/** A buffered socket that is read with `await`, and into which bytes can be put back. */
export class Wire {
  readonly socket: Socket;
  /** The error that closed the socket. It is `undefined` if the peer closed it in the normal way. */
  error: Error | undefined;
  /** Whether no more bytes will arrive. Some may still be buffered. */
  ended = false;
  readonly #buffered: Uint8Array[] = [];
  #bufferedSize = 0;
  #wakeReader: (() => void) | undefined;

  readonly #onData = (chunk: Buffer): void => {
    this.#buffered.push(plainBytes(chunk));
    this.#bufferedSize += chunk.length;
    if (this.#bufferedSize > MAX_BUFFERED_SIZE) this.socket.pause();
    this.#wakeReader?.();
  };

  constructor(socket: Socket) {
    this.socket = socket;
    const onEnd = (): void => {
      this.ended = true;
      this.#wakeReader?.();
    };
    socket.on("data", this.#onData).on("end", onEnd).on("close", onEnd);
    socket.on("error", (error) => {
      this.error ??= error;
    });
    socket.resume();
  }

  /** Whether any bytes have arrived that have not been read. */
  get hasUnread(): boolean {
    return this.#buffered.length > 0;
  }

  /** Returns the next bytes, or `undefined` once the socket has ended or failed. */
  async read(): Promise<Uint8Array | undefined> {
    while (this.#buffered.length === 0 && !this.ended) {
      this.socket.resume();
      await new Promise<void>((resolve) => {
        this.#wakeReader = resolve;
      });
    }
    const chunk = this.#buffered.shift();
    this.#bufferedSize -= chunk?.length ?? 0;
    return chunk;
  }

  /** Puts bytes back, so that the next `read` returns them. */
  unread(bytes: Uint8Array): void {
    if (bytes.length === 0) return;
    this.#buffered.unshift(bytes);
    this.#bufferedSize += bytes.length;
  }

  /** Writes bytes, and returns a promise to await if the peer is not keeping up. On a closed socket it does nothing. */
  write(bytes: Uint8Array): Promise<void> | undefined {
    const { socket } = this;
    if (!socket.writable) return undefined;
    const hasRoomForMore = socket.write(bytes);
    if (hasRoomForMore) return undefined;
    return new Promise((resolve) => {
      const onDrainOrClose = (): void => {
        socket.off("drain", onDrainOrClose).off("close", onDrainOrClose);
        resolve();
      };
      socket.on("drain", onDrainOrClose).on("close", onDrainOrClose);
    });
  }

  /** Stops reading, and returns the socket with any unread bytes put back into it. */
  detach(): Socket {
    this.socket.off("data", this.#onData).pause();
    if (this.hasUnread && !this.ended) this.socket.unshift(concat(this.#buffered.splice(0)));
    return this.socket;
  }
}

/** The head of a message as it was received. */
export interface WireHead {
  readonly bytes: Uint8Array;
  /** This is `undefined` if the bytes were not HTTP, in which case they are left unread. */
  readonly head: HttpHead | undefined;
  readonly headers: Headers;
  /** Whether the connection ended inside the head. */
  readonly isTruncated: boolean;
}

/** Reads a message's head, or `undefined` if the connection ends before any byte. Throws if it is over the limits. */
export async function readWireHead(wire: Wire, kind: HttpMessageKind): Promise<WireHead | undefined> {
  let bytes = NO_BYTES;
  for (;;) {
    const chunk = await wire.read();
    const hasEnded = chunk === undefined;
    if (hasEnded && bytes.length === 0) return undefined;
    if (chunk) bytes = bytes.length === 0 ? chunk : concat([bytes, chunk]);
    const head = parseHttpHead(bytes, kind, hasEnded, LIMITS);
    if (head === "more") continue;
    if (head === "none") {
      wire.unread(bytes);
      return {
        bytes: NO_BYTES,
        head: undefined,
        headers: new Headers("", [0], NETWORK_POSITION),
        isTruncated: false,
      };
    }
    if ("code" in head) throw new WarcsmithError("network-failed", head.detail);
    wire.unread(bytes.subarray(head.size));
    return {
      bytes: bytes.subarray(0, head.size),
      head,
      headers: new Headers(head.text, head.fields, NETWORK_POSITION),
      isTruncated: hasEnded && head.quirks().some(({ code }) => code === "http-unterminated-head"),
    };
  }
}

/** Where a body ends (RFC 9112, section 6.3): after a number of bytes, at its last chunk, or with the connection. */
export type BodyEnd = number | "chunked" | "close";

/** Returns where a message's headers say that its body ends, or `fallback` if they do not say. */
export function bodyEndOf(headers: Headers, fallback: BodyEnd): BodyEnd {
  if (headers.contains("Transfer-Encoding", "chunked")) return "chunked";
  return parseCount(headers.tokens("Content-Length")[0]) ?? fallback;
}

/** Reads one body exactly as it is sent, including any chunking. */
export class WireBody {
  /** Whether the whole body has been read. It stays false if the connection ends too soon. */
  complete: boolean;
  /** Where the body ends. A number counts down, and "chunked" becomes "close" if the chunking is corrupt. */
  end: BodyEnd;
  readonly #wire: Wire;
  readonly #decoder = new ChunkDecoder();

  constructor(wire: Wire, end: BodyEnd) {
    this.#wire = wire;
    this.end = end;
    this.complete = end === 0;
  }

  /** Returns the next bytes of the body, or `undefined` once the body or the connection has ended. */
  async read(): Promise<Uint8Array | undefined> {
    if (this.complete) return undefined;
    const chunk = await this.#wire.read();
    if (!chunk) {
      this.complete = this.end === "close" ? this.#wire.error === undefined : this.#decoder.complete;
      return undefined;
    }
    const size = this.#consume(chunk);
    this.#wire.unread(chunk.subarray(size));
    return chunk.subarray(0, size);
  }

  /** Returns how many of these bytes belong to the body, and updates `end` and `complete`. */
  #consume(bytes: Uint8Array): number {
    if (this.end === "close") return bytes.length;
    if (this.end === "chunked") {
      const size = this.#decoder.push(bytes, () => undefined);
      this.complete = this.#decoder.done;
      if (!this.#decoder.error) return size;
      // Once the chunking is corrupt, only the end of the connection can show where the body ends.
      this.end = "close";
      return bytes.length;
    }
    const size = Math.min(bytes.length, this.end);
    this.end -= size;
    this.complete = this.end === 0;
    return size;
  }
}
