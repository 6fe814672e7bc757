// The HTTP requests and responses that are stored in records.
import { errorAt, type LocatedBlock } from "../message/block.js";
import { Body, storedView, type BodyView } from "../message/body.js";
import { concat, CR, KIB, LF } from "../message/bytes.js";
import { parseCount } from "../message/fields.js";
import { Headers } from "../message/headers.js";
import { MediaType } from "../message/media-type.js";
import type { Flaw } from "../message/problem.js";
import { ChunkDecoder, looksChunked } from "./chunked.js";
import { decodeContent } from "./content-coding.js";
import type { HttpHead, RequestLine, StatusLine } from "./head.js";

/** How many bytes of a body are examined to tell whether it is chunked. */
export const BODY_SAMPLE_SIZE: number = 32 * KIB;

/** The size of the extra blank line, CR LF, that some crawlers put between the head and the body. */
const EXTRA_LINE_SIZE = 2;

/** The values of `Content-Encoding` and `Transfer-Encoding` that call for no decompression. */
const UNCOMPRESSED_CODINGS = new Set(["chunked", "identity", "none"]);

/** The block that holds an HTTP message, and the WARC header of its record. */
type HttpBlock = LocatedBlock & { readonly head: { readonly headers: Headers } };

/**
 * An archived HTTP request or response. Its body ends where the record's block does, whatever its `Content-Length`
 * says.
 */
export abstract class HttpMessage {
  /** The protocol version, such as `HTTP/1.1`. A response that was stored without a header has `HTTP/0.9`. */
  readonly version: string;
  /** The HTTP header fields. */
  readonly headers: Headers;
  private readonly located: HttpBlock;
  private readonly headSize: number;

  /** @internal */
  constructor(head: HttpHead, located: HttpBlock) {
    this.version = head.start.version;
    this.headers = new Headers(head.text, head.fields, located.filePosition);
    this.located = located;
    this.headSize = head.size;
  }

  /** The parsed `Content-Type`. Of several, the first is used, unless a later one adds a charset to the same type. */
  get contentType(): MediaType | undefined {
    const first = MediaType.parse(this.headers.first("Content-Type"));
    if (!first || first.charset || !this.headers.isRepeated("Content-Type")) return first;
    // A script and its web server may each send the field, with only one of them naming the charset.
    const types = this.headers.all("Content-Type").map((value) => MediaType.parse(value));
    return types.find((type) => type?.essence === first.essence && type.charset) ?? first;
  }

  /** The first `Content-Length`, if it is a number. The stored body may have another size. */
  get contentLength(): number | undefined {
    const value = this.headers.byteString("Content-Length");
    return parseCount(value) ?? parseCount(value?.split(",")[0]!.trim());
  }

  /** The body without chunking, still compressed if it was sent compressed. The payload digest covers these bytes. */
  get payload(): Body {
    return new Body(this.located, () => this.payloadView());
  }

  /** The body as a browser would see it: without chunking, and decompressed. */
  get content(): Body {
    return new Body(this.located, () => this.contentView());
  }

  /** @internal The size of the body as it is stored. */
  get storedBodySize(): number {
    return this.located.block.size - this.headSize;
  }

  /** @internal Says how `Content-Length` disagrees with the stored body, if it does. */
  lengthQuirk(): Flaw | undefined {
    const statedSize = this.contentLength;
    const storedSize = this.storedBodySize;
    const hasTwoValues =
      this.headers.isRepeated("Content-Length") && new Set(this.headers.all("Content-Length")).size > 1;
    if (statedSize === storedSize && !hasTwoValues) return undefined;
    if (!this.headers.has("Content-Length") || this.claimsChunked()) return undefined;
    if (statedSize === undefined || hasTwoValues) {
      return { code: "http-length", detail: "the HTTP Content-Length has two values or is not a number" };
    }
    if (this.isKnownPartial() || (storedSize === 0 && this.mayLackBody())) return undefined;
    // This may be an extra blank line or a wrong length. `payloadView` looks at the bytes and reports which.
    if (statedSize === storedSize - EXTRA_LINE_SIZE) return undefined;
    const detail = `the HTTP Content-Length is ${statedSize}, but ${storedSize} bytes are stored`;
    return { code: storedSize < statedSize ? "http-truncated" : "http-length", detail };
  }

  /** @internal The view behind `payload`. */
  payloadView(): BodyView {
    const claimsChunked = this.claimsChunked();
    const mayHaveExtraLine = this.contentLength === this.storedBodySize - EXTRA_LINE_SIZE;
    let bodyStart = this.headSize;
    if (this.storedBodySize > 0 && (claimsChunked || mayHaveExtraLine)) {
      const sampleEnd = bodyStart + BODY_SAMPLE_SIZE;
      const sample = this.located.block.peek(sampleEnd).subarray(bodyStart, sampleEnd);
      if (claimsChunked && looksChunked(sample)) {
        return { contentType: this.contentType, chunks: () => this.dechunk() };
      }
      if (mayHaveExtraLine && sample[0] === CR && sample[1] === LF) {
        bodyStart += EXTRA_LINE_SIZE;
        this.warn({ code: "http-extra-line", detail: "an extra blank line precedes the HTTP body" });
      } else if (claimsChunked) {
        this.warn({ code: "stale-coding", detail: "the header says chunked, but the body is not" });
      } else {
        this.warn({ code: "http-length", detail: "the HTTP Content-Length is 2 less than what is stored" });
      }
    }
    return storedView(this.located, bodyStart, this.contentType);
  }

  /** @internal The view behind `content`. */
  contentView(): BodyView {
    const payload = this.payloadView();
    const codings = [...this.headers.tokens("Content-Encoding"), ...this.headers.tokens("Transfer-Encoding")]
      .map((coding) => coding.toLowerCase())
      .filter((coding) => !UNCOMPRESSED_CODINGS.has(coding));
    if (codings.length === 0) return payload;
    return {
      contentType: payload.contentType,
      chunks: () =>
        decodeContent(payload.chunks(), codings, this.located, (detail) => this.warnTruncated(detail)),
    };
  }

  /** Whether this kind of message may have a `Content-Length` for a body that was never sent. */
  protected abstract mayLackBody(): boolean;

  /** Whether the record says that it holds only part of the body, or is a revisit, which holds none. */
  private isKnownPartial(): boolean {
    const warcHeaders = this.located.head.headers;
    return (
      warcHeaders.has("WARC-Truncated") ||
      warcHeaders.has("WARC-Segment-Number") ||
      warcHeaders.contains("WARC-Type", "revisit")
    );
  }

  private claimsChunked(): boolean {
    return this.headers.contains("Transfer-Encoding", "chunked");
  }

  private async *dechunk(): AsyncIterable<Uint8Array> {
    const decoder = new ChunkDecoder();
    let hasTrailingBytes = false;
    for await (const stored of this.located.block.chunks(this.headSize)) {
      const decoded: Uint8Array[] = [];
      const consumed = decoder.push(stored, (data) => decoded.push(data));
      if (decoded.length > 0) yield decoded.length === 1 ? decoded[0]! : concat(decoded);
      if (decoder.error)
        throw errorAt(this.located.filePosition, { code: "bad-chunking", detail: decoder.error });
      if (consumed < stored.length) hasTrailingBytes = true;
    }
    if (hasTrailingBytes) this.warn({ code: "data-after-body", detail: "other bytes follow the last chunk" });
    if (!decoder.complete) this.warnTruncated("the chunked body ends early");
  }

  private warnTruncated(detail: string): void {
    if (!this.isKnownPartial()) this.warn({ code: "http-truncated", detail });
  }

  private warn(flaw: Flaw): void {
    this.located.context.warn?.(flaw, this.located.filePosition);
  }
}

/** An archived HTTP response, which `http()` returns for a response or revisit record. */
export class HttpResponse extends HttpMessage {
  /** The status code, such as 200. Interim (1xx) responses before the final one are skipped. */
  readonly status: number;
  /** The reason phrase after the status code, such as `OK`. It may be empty. */
  readonly reason: string;

  /** @internal */
  constructor(head: HttpHead, located: HttpBlock) {
    super(head, located);
    const { status, reason } = head.start as StatusLine;
    this.status = status;
    this.reason = reason;
  }

  /** A 304, and the response to a HEAD request, state the length of a body that they do not carry. */
  protected mayLackBody(): boolean {
    return true;
  }
}

/** An archived HTTP request, which `http()` returns for a request record. */
export class HttpRequest extends HttpMessage {
  /** The method as it was sent, such as `GET`. */
  readonly method: string;
  /** The request target, which is usually a path and a query. */
  readonly target: string;

  /** @internal */
  constructor(head: HttpHead, located: HttpBlock) {
    super(head, located);
    const { method, target } = head.start as RequestLine;
    this.method = method;
    this.target = target;
  }

  protected mayLackBody(): boolean {
    return false;
  }
}
