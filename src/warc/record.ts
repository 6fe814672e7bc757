// The base classes of records. The class of each record type is in record-types.ts.
import type { HttpMessage } from "../http/message.js";
import type { LocatedBlock } from "../message/block.js";
import { Body, storedView, type BodyView } from "../message/body.js";
import { decodeByteString, isAscii, isUtf8, percentEscape } from "../message/bytes.js";
import { parseCount } from "../message/fields.js";
import type { Headers } from "../message/headers.js";
import { MediaType } from "../message/media-type.js";
import type { CompressionFormat } from "../message/platform.js";
import { parseWarcDate } from "./date.js";
import { Digest } from "./digest.js";
import type { RecordHead } from "./head.js";

/** Where a record is stored in its file. The length of a large record in a stream is known only after `finish`. */
export interface RecordExtent {
  readonly offset: number | undefined;
  readonly length: number | undefined;
  finish(): Promise<void>;
  /** @internal The format in which the record is compressed, if it is. */
  readonly container?: CompressionFormat | undefined;
  /**
   * @internal The open archive that holds the record. It is set only if the record fills one member and is framed
   * exactly as a writer would frame it, so that the member can be copied as it is.
   */
  readonly storedIn?: object | undefined;
}

/** The argument of a record's constructor. A custom record class only needs to pass it to its base class. */
export interface RecordParts extends LocatedBlock {
  /** The record's parsed header. */
  readonly head: RecordHead;
  /** Where the record is stored. */
  readonly extent: RecordExtent;
}

/** The base class of all records. A property is `undefined` if its header field is missing or cannot be parsed. */
export abstract class BaseRecord {
  // Members here are not #private, because V8 is slow to initialize those in a class with many subclasses.

  /** The record's type in lower case, such as `response`. Testing it narrows a `WarcRecord` to that type's class. */
  abstract readonly type: string;
  /** The WARC header fields. An ARC record has the fields that it would have had in a WARC file. */
  readonly headers: Headers;
  /** @internal */
  readonly parts: RecordParts;

  constructor(parts: RecordParts) {
    this.headers = parts.head.headers;
    this.parts = parts;
  }

  /** The format and its version, such as `WARC/1.1`, `WARC/1.0` or `ARC/1.0`. */
  get version(): string {
    return this.parts.head.version;
  }

  /** The name of the file, URL or stream that the record was read from, as errors show it. */
  get file(): string {
    return this.parts.filePosition.file;
  }

  /**
   * The position in the stored file from which this record can be read. It is `undefined` if the record starts in
   * the middle of a compressed member, because that position is not seekable.
   */
  get offset(): number | undefined {
    return this.parts.extent.offset;
  }

  /**
   * The number of stored bytes, from `offset`, that hold this record. It is `undefined` if the record shares a
   * compressed member with another. For a record over 16 MiB in a stream or at a URL, it is `undefined` until
   * `finish()` has completed.
   */
  get length(): number | undefined {
    return this.parts.extent.length;
  }

  /** The `WARC-Record-ID`, without its angle brackets. */
  get id(): string | undefined {
    return this.uri("WARC-Record-ID");
  }

  /** The `WARC-Date`, to the millisecond. For the precision as written, use `headers.first("WARC-Date")`. */
  get date(): Date | undefined {
    return parseWarcDate(this.headers.first("WARC-Date"));
  }

  /** The `WARC-Target-URI`, without any angle brackets. Bytes that are not UTF-8 are percent-encoded. */
  get url(): string | undefined {
    return this.uri("WARC-Target-URI");
  }

  /** The media type of the block. For an HTTP record it is `application/http`; the page's own is in `http()`. */
  get contentType(): MediaType | undefined {
    return MediaType.parse(this.headers.first("Content-Type"));
  }

  /** The size of the block in bytes. */
  get contentLength(): number {
    return this.parts.block.size;
  }

  /** The block as it is stored. For an HTTP record, this is the HTTP header and body as they were sent. */
  get block(): Body {
    return new Body(this.parts, () => wholeBlockView(this));
  }

  /** The `WARC-Block-Digest`. Reading does not check it against the block; validation does. */
  get blockDigest(): Digest | undefined {
    return Digest.parse(this.headers.first("WARC-Block-Digest"));
  }

  /** Why the crawler stored only part of the content, if it did: `length`, `time`, `disconnect` or `unspecified`. */
  get truncated(): string | undefined {
    return this.headers.first("WARC-Truncated");
  }

  /** The `WARC-Segment-Number`, counted from 1, if this is one segment of a record that was split. */
  get segmentNumber(): number | undefined {
    return this.integer("WARC-Segment-Number");
  }

  /** Parses the HTTP message in the block. Only requests, responses and revisits can have one. */
  http(): Promise<HttpMessage | undefined> {
    return Promise.resolve(undefined);
  }

  /** Reads to the end of the record, after which `length` is known. Throws if the record turns out to be damaged. */
  finish(): Promise<void> {
    return this.parts.extent.finish();
  }

  /** Reads a field that holds a URI or a record id, without any angle brackets. It is meant for custom classes. */
  protected uri(name: string): string | undefined {
    const raw = this.headers.byteStringWithStrayLines(name);
    if (raw === undefined) return undefined;
    const uri = withoutAngleBrackets(raw);
    if (isAscii(uri)) return uri;
    return isUtf8(uri) ? decodeByteString(uri) : uri.replace(/[\x80-\xff]/g, percentEscape);
  }

  /** Reads a field that holds a whole number. It is meant for custom classes. */
  protected integer(name: string): number | undefined {
    return parseCount(this.headers.first(name));
  }

  /** Returns a summary of the record without its block, which is what `JSON.stringify` and `console.log` show. */
  toJSON(): object {
    const { type, url, date, offset, length, headers } = this;
    return { type, url, date, offset, length, headers };
  }

  [Symbol.for("nodejs.util.inspect.custom")](): object {
    return this.toJSON();
  }
}

function wholeBlockView(record: BaseRecord): BodyView {
  return storedView(record.parts, 0, record.contentType);
}

function withoutAngleBrackets(uri: string): string {
  return uri.startsWith("<") && uri.endsWith(">") ? uri.slice(1, -1) : uri;
}

/** The base class of the records that are about a URL and have a payload, which is every type but warcinfo. */
export abstract class TargetRecord extends BaseRecord {
  /** The block without any HTTP header or chunking. The payload digest covers these bytes. */
  get payload(): Body {
    return new Body(this.parts, async () => (await this.http())?.payloadView() ?? wholeBlockView(this));
  }

  /** The payload as a browser would see it, which means decompressed if it was sent compressed. */
  get content(): Body {
    return new Body(this.parts, async () => (await this.http())?.contentView() ?? wholeBlockView(this));
  }

  /** The `WARC-Payload-Digest`. In a revisit, it is the digest of the original record's payload. */
  get payloadDigest(): Digest | undefined {
    return Digest.parse(this.headers.first("WARC-Payload-Digest"));
  }

  /** The `WARC-Identified-Payload-Type`, which is the media type that the writer detected in the payload. */
  get identifiedPayloadType(): MediaType | undefined {
    return MediaType.parse(this.headers.first("WARC-Identified-Payload-Type"));
  }

  /** The id of the warcinfo record that describes this one, from `WARC-Warcinfo-ID`. */
  get warcinfoId(): string | undefined {
    return this.uri("WARC-Warcinfo-ID");
  }
}

/** The base class of the records that a crawler writes for a fetch: request, response, resource, metadata, revisit. */
export abstract class CaptureRecord extends TargetRecord {
  /** The ids in `WARC-Concurrent-To`, which name the other records of the same fetch, such as a response's request. */
  get concurrentTo(): string[] {
    return this.headers.all("WARC-Concurrent-To").map(withoutAngleBrackets);
  }

  /** The `WARC-IP-Address`, which is the address of the server that was contacted. */
  get ipAddress(): string | undefined {
    return this.headers.first("WARC-IP-Address");
  }

  /** The protocols in `WARC-Protocol`, such as `h2` and `tls/1.3`. */
  get protocols(): string[] {
    return this.headers.tokens("WARC-Protocol");
  }
}
