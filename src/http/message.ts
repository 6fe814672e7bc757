import { errorAt, type Origin } from "../message/block.js";
import { Body, storedView, type View } from "../message/body.js";
import { concat, CR, KIB, LF } from "../message/bytes.js";
import { parseCount } from "../message/fields.js";
import { Headers } from "../message/headers.js";
import { MediaType } from "../message/media-type.js";
import type { Flaw } from "../message/problem.js";
import { ChunkDecoder, looksChunked } from "./chunked.js";
import { decodeContent } from "./content-coding.js";
import type { HttpHead, RequestLine, StatusLine } from "./head.js";

/** How much of a body is examined to tell whether it is chunked. */
export const BODY_SAMPLE: number = 32 * KIB;

/** The block that holds a message, and the header of its record. */
type HttpOrigin = Origin & { readonly head: { readonly headers: Headers } };

/** An archived HTTP request or response. The block alone bounds its body, whatever `Content-Length` says. */
export abstract class HttpMessage {
  /** `HTTP/1.1` and the like. `HTTP/0.9` marks a message that was stored without a head. */
  readonly version: string;
  readonly headers: Headers;
  private readonly origin: HttpOrigin;
  private readonly headSize: number;

  /** @internal */
  constructor(head: HttpHead, origin: HttpOrigin) {
    this.version = head.start.version;
    this.headers = new Headers(head.text, head.fields, origin.place);
    this.origin = origin;
    this.headSize = head.size;
  }

  get contentType(): MediaType | undefined {
    const first = MediaType.parse(this.headers.first("Content-Type"));
    if (!first || first.charset || !this.headers.isRepeated("Content-Type")) return first;
    // A script and its server may each send one, and only one of them name the charset.
    const all = this.headers.all("Content-Type").map((value) => MediaType.parse(value));
    return all.find((type) => type?.essence === first.essence && type.charset) ?? first;
  }

  /** The first `Content-Length`, if it is a number. */
  get contentLength(): number | undefined {
    const value = this.headers.byteString("Content-Length");
    return parseCount(value) ?? parseCount(value?.split(",")[0]!.trim());
  }

  /** The body without chunking, still compressed if it was sent so. The payload digest covers these bytes. */
  get payload(): Body {
    return new Body(this.origin, () => this.payloadView());
  }

  /** The body as a browser would see it: without chunking, and decompressed. */
  get content(): Body {
    return new Body(this.origin, () => this.contentView());
  }

  /** @internal The size of the body as stored. */
  get storedBodySize(): number {
    return this.origin.block.size - this.headSize;
  }

  /** @internal How `Content-Length` disagrees with the stored body, if it does. */
  lengthQuirk(): Flaw | undefined {
    const stated = this.contentLength;
    const stored = this.storedBodySize;
    const conflicting =
      this.headers.isRepeated("Content-Length") && new Set(this.headers.all("Content-Length")).size > 1;
    if (stated === stored && !conflicting) return undefined;
    if (!this.headers.has("Content-Length") || this.claimsChunked()) return undefined;
    if (stated === undefined || conflicting) {
      return { code: "http-length", detail: "the HTTP Content-Length has two values or is not a number" };
    }
    if (this.isPartial() || (stored === 0 && this.mayLackBody())) return undefined;
    if (stated === stored - 2) return undefined; // The payload view tells an extra line from a wrong length.
    const detail = `the HTTP Content-Length is ${stated}, but ${stored} bytes are stored`;
    return { code: stored < stated ? "http-truncated" : "http-length", detail };
  }

  /** @internal */
  payloadView(): View {
    const origin = this.origin;
    const claimsChunked = this.claimsChunked();
    const twoOver = this.contentLength === this.storedBodySize - 2;
    let start = this.headSize;
    if (this.storedBodySize > 0 && (claimsChunked || twoOver)) {
      const end = start + BODY_SAMPLE;
      const sample = origin.block.peek(end).subarray(start, end);
      if (claimsChunked && looksChunked(sample)) {
        return { contentType: this.contentType, chunks: () => this.dechunk() };
      }
      if (twoOver && sample[0] === CR && sample[1] === LF) {
        start += 2;
        this.warn({ code: "http-extra-line", detail: "an extra blank line precedes the HTTP body" });
      } else if (claimsChunked) {
        this.warn({ code: "stale-coding", detail: "the header says chunked, but the body is not" });
      } else {
        this.warn({ code: "http-length", detail: "the HTTP Content-Length is 2 less than what is stored" });
      }
    }
    return storedView(origin, start, this.contentType);
  }

  /** @internal */
  contentView(): View {
    const payload = this.payloadView();
    const codings = [...this.headers.tokens("Content-Encoding"), ...this.headers.tokens("Transfer-Encoding")]
      .map((coding) => coding.toLowerCase())
      .filter((coding) => !["chunked", "identity", "none"].includes(coding));
    if (codings.length === 0) return payload;
    return {
      contentType: payload.contentType,
      chunks: () => decodeContent(payload.chunks(), codings, this.origin, (detail) => this.cutShort(detail)),
    };
  }

  /** Whether a `Content-Length` may describe a body that was never sent. */
  protected abstract mayLackBody(): boolean;

  /** Whether the record says that its body is short, or by its type has none. */
  private isPartial(): boolean {
    const { headers } = this.origin.head;
    return (
      headers.has("WARC-Truncated") ||
      headers.has("WARC-Segment-Number") ||
      headers.contains("WARC-Type", "revisit")
    );
  }

  private claimsChunked(): boolean {
    return this.headers.contains("Transfer-Encoding", "chunked");
  }

  private async *dechunk(): AsyncIterable<Uint8Array> {
    const decoder = new ChunkDecoder();
    let surplus = false;
    for await (const chunk of this.origin.block.chunks(this.headSize)) {
      const pieces: Uint8Array[] = [];
      const used = decoder.push(chunk, (piece) => pieces.push(piece));
      if (pieces.length > 0) yield pieces.length === 1 ? pieces[0]! : concat(pieces);
      if (decoder.error) throw errorAt(this.origin.place, { code: "bad-chunking", detail: decoder.error });
      surplus ||= used < chunk.length;
    }
    if (surplus) this.warn({ code: "data-after-body", detail: "other bytes follow the last chunk" });
    if (!decoder.complete) this.cutShort("the chunked body ends early");
  }

  private cutShort(detail: string): void {
    if (!this.isPartial()) this.warn({ code: "http-truncated", detail });
  }

  private warn(flaw: Flaw): void {
    this.origin.context.warn?.(flaw, this.origin.place);
  }
}

export class HttpResponse extends HttpMessage {
  readonly status: number;
  readonly reason: string;

  /** @internal */
  constructor(head: HttpHead, origin: HttpOrigin) {
    super(head, origin);
    const { status, reason } = head.start as StatusLine;
    this.status = status;
    this.reason = reason;
  }

  /** The answer to a HEAD request, and a 304, state the length of a body that they do not carry. */
  protected mayLackBody(): boolean {
    return true;
  }
}

export class HttpRequest extends HttpMessage {
  readonly method: string;
  /** What the request line asks for, usually a path and query. */
  readonly target: string;

  /** @internal */
  constructor(head: HttpHead, origin: HttpOrigin) {
    super(head, origin);
    ({ method: this.method, target: this.target } = head.start as RequestLine);
  }

  protected mayLackBody(): boolean {
    return false;
  }
}
