import type { Digest } from "../warc/digest.js";

/** Bytes, text (written as UTF-8), or a stream of either. Leave bytes unchanged until the write has resolved. */
export type BodyInit =
  Uint8Array | ArrayBuffer | string | Blob | ReadableStream<Uint8Array> | AsyncIterable<Uint8Array | string>;

type Value = string | number;

/** Fields in order: an object, in which an array repeats a name, or any iterable of pairs. */
export type FieldsInit =
  Readonly<Record<string, Value | readonly Value[] | undefined>> | Iterable<readonly [string, Value]>;

/** The head of an HTTP response. */
export interface ResponseInit {
  readonly status: number;
  readonly reason?: string | undefined;
  readonly version?: string | undefined;
  readonly headers?: FieldsInit | undefined;
}

/** The head of an HTTP request. The target and `Host` come from the record's URL unless given. */
export interface RequestInit {
  readonly method?: string | undefined;
  readonly target?: string | undefined;
  readonly version?: string | undefined;
  readonly headers?: FieldsInit | undefined;
}

/** A record to write. Its id, date, length and digests are filled in. Names are those of the reader's accessors. */
export interface NewRecord {
  /** One of the eight standard types, or a type of your own. */
  readonly type: string;
  readonly url?: string | URL | undefined;
  /** The block. With `http`, the HTTP body that follows that head. */
  readonly body?: BodyInit | undefined;
  /** Builds the HTTP head of a request, response or revisit. To store exact bytes, put them in `body` instead. */
  readonly http?: ResponseInit | RequestInit | undefined;
  /** Builds the `name: value` block of a warcinfo or metadata record. */
  readonly fields?: FieldsInit | undefined;
  /** More WARC fields. */
  readonly headers?: FieldsInit | undefined;
  /** For this record alone. By default it is the writer's. */
  readonly version?: "1.1" | "1.0" | undefined;
  readonly id?: string | undefined;
  readonly date?: Date | string | undefined;
  /** The block's type. It has a default for HTTP messages and for `fields`. */
  readonly contentType?: string | undefined;
  readonly concurrentTo?: string | readonly string[] | undefined;
  readonly ipAddress?: string | undefined;
  readonly warcinfoId?: string | undefined;
  readonly identifiedPayloadType?: string | undefined;
  readonly truncated?: string | undefined;
  /** Computed if absent, except in a revisit or a segment, where it describes another record. */
  readonly payloadDigest?: Digest | string | undefined;
  readonly filename?: string | undefined;
  /** A URI, `identical-payload-digest` (a revisit's default) or `server-not-modified`. */
  readonly profile?: string | undefined;
  readonly refersTo?: string | undefined;
  /** In a revisit, its own URL by default. */
  readonly refersToUrl?: string | URL | undefined;
  readonly refersToDate?: Date | string | undefined;
  readonly segmentNumber?: number | undefined;
  readonly segmentOriginId?: string | undefined;
  readonly segmentTotalLength?: number | undefined;
}

/** One side of an exchange. */
export type ExchangePart = Partial<NewRecord>;

/** A request and its response. What stands here applies to both. */
export interface NewExchange extends Pick<NewRecord, "date" | "ipAddress" | "warcinfoId" | "headers"> {
  readonly url: string | URL;
  /** A plain GET by default. */
  readonly request?: ExchangePart | undefined;
  /** It may have `type: "revisit"`. */
  readonly response: ExchangePart;
}
