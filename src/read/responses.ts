// Turns a reader of records into a reader of HTTP responses, for `readResponses`.
import type { HttpResponse } from "../http/message.js";
import type { Body } from "../message/body.js";
import type { Headers } from "../message/headers.js";
import type { MediaType } from "../message/media-type.js";
import { WarcError } from "../message/problem.js";
import type { BaseRecord } from "../warc/record.js";
import { ResponseRecord } from "../warc/record-types.js";
import { type Reader, type ReadOptions, toReader } from "./reader.js";

/** An archived HTTP response, with the properties that most scripts need. */
export interface ArchivedResponse {
  /** The URL that was requested. */
  readonly url: string;
  /** When the response was captured. */
  readonly date: Date | undefined;
  /** The HTTP status code. */
  readonly status: number;
  /** The HTTP response headers. */
  readonly headers: Headers;
  /** The media type that the server sent. */
  readonly contentType: MediaType | undefined;
  /** The body without chunking, but still compressed if the server compressed it. */
  readonly payload: Body;
  /** The body as a browser would see it, without chunking or compression. */
  readonly content: Body;
  /** The WARC record that holds the response. */
  readonly record: ResponseRecord;
}

/** Yields the HTTP responses among `records`. Closing the result closes `records`, even if nothing was read. */
export function responsesOf(records: Reader<BaseRecord>, options: ReadOptions): Reader<ArchivedResponse> {
  const responses = toReader(generateResponses(records, options));
  const close = async (): Promise<void> => {
    // This comes first because it also interrupts a read from a stream that has stalled.
    await records.close();
    await responses.return!();
  };
  return Object.assign(responses, { close, [Symbol.asyncDispose]: close });
}

async function* generateResponses(
  records: AsyncIterable<BaseRecord>,
  { onDamage }: ReadOptions,
): AsyncGenerator<ArchivedResponse, void> {
  for await (const record of records) {
    if (!(record instanceof ResponseRecord)) continue;
    let http: HttpResponse | undefined;
    try {
      http = await record.http();
    } catch (error) {
      if (!onDamage || !(error instanceof WarcError)) throw error;
      const { code, detail, file, offset } = error;
      onDamage({ code, detail, file, offset, end: offset + (record.length ?? 0) });
    }
    if (!http) continue;
    const { status, headers, contentType, payload, content } = http;
    yield {
      url: record.url ?? "",
      date: record.date,
      status,
      headers,
      contentType,
      payload,
      content,
      record,
    };
  }
}
