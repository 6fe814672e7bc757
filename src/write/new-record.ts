// The plain objects with which a program describes the records that it wants written.
import type { Digest } from "../warc/digest.js";

/** A record's body: bytes, text (written as UTF-8), or a stream of either. Do not change bytes until the write resolves. */
export type BodyInit =
  Uint8Array | ArrayBuffer | string | Blob | ReadableStream<Uint8Array> | AsyncIterable<Uint8Array | string>;

type FieldValueInit = string | number;

/** An ordered list of fields. It is an iterable of name and value pairs, or an object in which an array repeats a name. */
export type FieldsInit =
  | Readonly<Record<string, FieldValueInit | readonly FieldValueInit[] | undefined>>
  | Iterable<readonly [string, FieldValueInit]>;

/** The status line and headers of an HTTP response. */
export interface HttpResponseInit {
  /** The status code, which has three digits. */
  readonly status: number;
  /** The reason phrase. The default is `OK` for 200, and empty otherwise. */
  readonly reason?: string | undefined;
  /** The protocol version. The default is `HTTP/1.1`. */
  readonly version?: string | undefined;
  /** The response headers. */
  readonly headers?: FieldsInit | undefined;
}

/** The request line and headers of an HTTP request. */
export interface HttpRequestInit {
  /** The request method. The default is `GET`. */
  readonly method?: string | undefined;
  /** The request target. The default is the path and query of the record's URL. */
  readonly target?: string | undefined;
  /** The protocol version. The default is `HTTP/1.1`. */
  readonly version?: string | undefined;
  /** The request headers. `Host` is added from the record's URL if it is missing. */
  readonly headers?: FieldsInit | undefined;
}

/** A record to write. The writer fills in its id, date, length and digests. The names match the reader's properties. */
export interface NewRecord {
  /** The `WARC-Type`: one of the eight standard types, or a type of your own. */
  readonly type: string;
  /** The `WARC-Target-URI`. */
  readonly url?: string | URL | undefined;
  /** The record's block or, if `http` is given, the HTTP body. */
  readonly body?: BodyInit | undefined;
  /** The HTTP header of a request, response or revisit record. To store exact bytes, put them all in `body` instead. */
  readonly http?: HttpResponseInit | HttpRequestInit | undefined;
  /** The `name: value` lines that make up the block of a warcinfo or metadata record. */
  readonly fields?: FieldsInit | undefined;
  /** Additional WARC header fields. */
  readonly headers?: FieldsInit | undefined;
  /** The WARC version of this record. The default is the writer's. */
  readonly version?: "1.1" | "1.0" | undefined;
  /** The `WARC-Record-ID`. The default is a new `urn:uuid:` id. */
  readonly id?: string | undefined;
  /** The `WARC-Date`. The default is the current time. */
  readonly date?: Date | string | undefined;
  /** The media type of the block. The default depends on whether the block is an HTTP message, fields, text or bytes. */
  readonly contentType?: string | undefined;
  /** The ids of other records from the same capture event. */
  readonly concurrentTo?: string | readonly string[] | undefined;
  /** The IP address of the server that was contacted. */
  readonly ipAddress?: string | undefined;
  /** The id of the warcinfo record that describes this record. */
  readonly warcinfoId?: string | undefined;
  /** The payload's media type, as found by inspecting the payload. */
  readonly identifiedPayloadType?: string | undefined;
  /** Why the block is incomplete, such as `length`, `time` or `disconnect`. */
  readonly truncated?: string | undefined;
  /** The digest of the payload. It is computed if absent, except in a revisit or a segment, whose payload is elsewhere. */
  readonly payloadDigest?: Digest | string | undefined;
  /** The name of the file, in a warcinfo record. */
  readonly filename?: string | undefined;
  /** The profile of a revisit: `identical-payload-digest` (the default), `server-not-modified`, or a URI. */
  readonly profile?: string | undefined;
  /** The id of the record that this one describes, converts or revisits. */
  readonly refersTo?: string | undefined;
  /** The URL of the record that a revisit refers to. The default is the revisit's own URL. */
  readonly refersToUrl?: string | URL | undefined;
  /** The date of the record that a revisit refers to. */
  readonly refersToDate?: Date | string | undefined;
  /** The number of this segment of a segmented record, starting at 1. */
  readonly segmentNumber?: number | undefined;
  /** The id of the first segment, in a continuation record. */
  readonly segmentOriginId?: string | undefined;
  /** The total size of all the segments' blocks, in the last continuation record. */
  readonly segmentTotalLength?: number | undefined;
}

/** The request or the response of an exchange. */
export type ExchangePart = Partial<NewRecord>;

/** A request and its response, for `writeExchange`. The properties at the top level apply to both records. */
export interface NewExchange extends Pick<NewRecord, "date" | "ipAddress" | "warcinfoId" | "headers"> {
  /** The URL that was requested. */
  readonly url: string | URL;
  /** The request record. The default is a plain GET. */
  readonly request?: ExchangePart | undefined;
  /** The response record. It may have `type: "revisit"`. */
  readonly response: ExchangePart;
}
