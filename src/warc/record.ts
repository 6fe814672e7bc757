import type { HttpMessage } from "../http/message.js";
import type { Origin } from "../message/block.js";
import { Body, storedView, type View } from "../message/body.js";
import { decodeByteString, isAscii, isUtf8, percentEscape } from "../message/bytes.js";
import { parseCount } from "../message/fields.js";
import type { Headers } from "../message/headers.js";
import { MediaType } from "../message/media-type.js";
import type { CompressionFormat } from "../message/platform.js";
import { parseWarcDate } from "./date.js";
import { Digest } from "./digest.js";
import type { Head } from "./head.js";

/** Where a record is stored. Of a large record in a stream, the length is known only after `finish`. */
export interface Extent {
  readonly offset: number | undefined;
  readonly length: number | undefined;
  finish(): Promise<void>;
  /** @internal How the record is compressed, if it is. */
  readonly container?: CompressionFormat | undefined;
  /** @internal The open archive, if the record fills one member of it and is framed just as a writer would frame it. */
  readonly storedIn?: object | undefined;
}

/** What a reader makes a record from. A custom record type passes it on to its base class unopened. */
export interface RecordParts extends Origin {
  readonly head: Head;
  readonly extent: Extent;
}

/** What every record has. A field that is missing or unreadable is `undefined`. */
export abstract class BaseRecord {
  // Members here are not #private, because V8 is slow to set those up for a class with many subclasses.
  abstract readonly type: string;
  readonly headers: Headers;
  /** @internal */
  readonly parts: RecordParts;

  constructor(parts: RecordParts) {
    this.headers = parts.head.headers;
    this.parts = parts;
  }

  /** `WARC/1.1`, `WARC/1.0`, `ARC/1.0` and so on. */
  get version(): string {
    return this.parts.head.version;
  }

  /** The file's name, as errors give it. */
  get file(): string {
    return this.parts.place.file;
  }

  /** Where reading can start to get this record. `undefined` inside a compressed member, where it cannot. */
  get offset(): number | undefined {
    return this.parts.extent.offset;
  }

  /**
   * How many stored bytes from `offset` hold this record. `undefined` if it shares a compressed member with
   * another, and, for a record over 16 MiB in a stream or at a URL, until `finish()` is done.
   */
  get length(): number | undefined {
    return this.parts.extent.length;
  }

  /** The record's id, without its angle brackets. */
  get id(): string | undefined {
    return this.uri("WARC-Record-ID");
  }

  /** To the millisecond. `headers.first("WARC-Date")` has the precision as written. */
  get date(): Date | undefined {
    return parseWarcDate(this.headers.first("WARC-Date"));
  }

  /** The target URI, without angle brackets. Bytes that are not UTF-8 are percent-encoded. */
  get url(): string | undefined {
    return this.uri("WARC-Target-URI");
  }

  /** The type of the block. For an HTTP record that is `application/http`; see `http()` for the page's. */
  get contentType(): MediaType | undefined {
    return MediaType.parse(this.headers.first("Content-Type"));
  }

  /** The block's size in bytes. */
  get contentLength(): number {
    return this.parts.block.size;
  }

  /** The block as stored: for an HTTP record, the header and the body as they were sent. */
  get block(): Body {
    return new Body(this.parts, () => wholeBlock(this));
  }

  get blockDigest(): Digest | undefined {
    return Digest.parse(this.headers.first("WARC-Block-Digest"));
  }

  /** Why the writer stored less than it was sent: `length`, `time`, `disconnect` or `unspecified`. */
  get truncated(): string | undefined {
    return this.headers.first("WARC-Truncated");
  }

  get segmentNumber(): number | undefined {
    return this.integer("WARC-Segment-Number");
  }

  /** The HTTP message in the block. Only requests, responses and revisits have one. */
  http(): Promise<HttpMessage | undefined> {
    return Promise.resolve(undefined);
  }

  /** Reads to the record's end, which settles `length`. Throws if the record proves to be damaged. */
  finish(): Promise<void> {
    return this.parts.extent.finish();
  }

  /** Reads a field that holds a URI or a record id. */
  protected uri(name: string): string | undefined {
    const raw = this.headers.byteStringWithTail(name);
    if (raw === undefined) return undefined;
    const uri = unbracket(raw);
    if (isAscii(uri)) return uri;
    return isUtf8(uri) ? decodeByteString(uri) : uri.replace(/[\x80-\xff]/g, percentEscape);
  }

  /** Reads a field that holds a whole number. */
  protected integer(name: string): number | undefined {
    return parseCount(this.headers.first(name));
  }

  /** What `console.log` and `JSON.stringify` show. */
  toJSON(): object {
    const { type, url, date, offset, length, headers } = this;
    return { type, url, date, offset, length, headers };
  }

  [Symbol.for("nodejs.util.inspect.custom")](): object {
    return this.toJSON();
  }
}

function wholeBlock(record: BaseRecord): View {
  return storedView(record.parts, 0, record.contentType);
}

function unbracket(uri: string): string {
  return uri.startsWith("<") && uri.endsWith(">") ? uri.slice(1, -1) : uri;
}

/** A record about some URL. */
export abstract class TargetRecord extends BaseRecord {
  /** The block without any HTTP header or chunking. The payload digest covers these bytes. */
  get payload(): Body {
    return new Body(this.parts, async () => (await this.http())?.payloadView() ?? wholeBlock(this));
  }

  /** The payload, decompressed if HTTP sent it compressed. */
  get content(): Body {
    return new Body(this.parts, async () => (await this.http())?.contentView() ?? wholeBlock(this));
  }

  /** In a revisit, this describes the payload of the record that it refers to. */
  get payloadDigest(): Digest | undefined {
    return Digest.parse(this.headers.first("WARC-Payload-Digest"));
  }

  get identifiedPayloadType(): MediaType | undefined {
    return MediaType.parse(this.headers.first("WARC-Identified-Payload-Type"));
  }

  get warcinfoId(): string | undefined {
    return this.uri("WARC-Warcinfo-ID");
  }
}

/** A record of one event on the network. */
export abstract class CaptureRecord extends TargetRecord {
  /** The ids of the other records of the same event. */
  get concurrentTo(): string[] {
    return this.headers.all("WARC-Concurrent-To").map(unbracket);
  }

  get ipAddress(): string | undefined {
    return this.headers.first("WARC-IP-Address");
  }

  /** The protocols in `WARC-Protocol`, such as `h2` and `tls/1.3`. */
  get protocols(): string[] {
    return this.headers.tokens("WARC-Protocol");
  }
}
