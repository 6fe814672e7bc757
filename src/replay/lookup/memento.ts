// Opens a capture's record, and its original's too if it is a revisit.
import { HttpResponse } from "../../http/message.js";
import { percentEscape } from "../../message/bytes.js";
import type { Headers } from "../../message/headers.js";
import type { MediaType } from "../../message/media-type.js";
import type { Capture } from "../../store/capture.js";
import type { CollectionView } from "../../store/view.js";
import type { WarcRecord } from "../../warc/record-types.js";
import { parseUrl } from "../rewrite/addresses.js";

/** A capture that is ready to be replayed. */
export interface Memento {
  readonly view: CollectionView;
  readonly capture: Capture;
  readonly status: number;
  /** The archived HTTP headers. A resource record has none. */
  readonly headers: Headers | undefined;
  readonly type: MediaType | undefined;
  /** If the capture is a redirect, the absolute URL of its target. */
  readonly location: string | undefined;
  /** The record that holds the payload. For a revisit, that is its original. */
  readonly payloadRecord: WarcRecord;
  /** The HTTP response in that record, whose headers say how the payload is encoded. */
  readonly payloadResponse: HttpResponse | undefined;
}

export function isRedirectStatus(status: number): boolean {
  return status >= 300 && status < 400;
}

async function responseOf(record: WarcRecord): Promise<HttpResponse | undefined> {
  const http = await record.http();
  return http instanceof HttpResponse ? http : undefined;
}

function redirectTarget(response: HttpResponse | undefined, baseUrl: string): string | undefined {
  if (!response || !isRedirectStatus(response.status)) return undefined;
  const location = response.headers.byteString("Location");
  if (location === undefined) return undefined;
  return parseUrl(location.replace(/[\x80-\xff]/g, percentEscape), baseUrl)?.href;
}

/** The record's own `Content-Type` describes the payload only if the block is not an HTTP message. */
function payloadTypeOf(record: WarcRecord, response: HttpResponse | undefined): MediaType | undefined {
  if (response) return response.contentType;
  return record.contentType?.essence === "application/http" ? undefined : record.contentType;
}

/** Returns `undefined` for a revisit whose original is not in the view. `maxInMemory` is as for `view.record`. */
export async function openMemento(
  view: CollectionView,
  capture: Capture,
  maxInMemory?: number,
): Promise<Memento | undefined> {
  const record = await view.record(capture, maxInMemory);
  let response = await responseOf(record);
  let payloadRecord = record;
  let payloadResponse = response;
  if (record.type === "revisit") {
    const original = await view.originalOf(capture, record);
    // A redirect needs no body, so it can be replayed without its original.
    if (!original && !response?.headers.has("Location")) return undefined;
    if (original) {
      payloadRecord = await view.record(original, maxInMemory);
      payloadResponse = await responseOf(payloadRecord);
    }
    // A revisit with no HTTP head, or with that of a 304, is replayed with its original's head.
    if (!response || response.status === 304) response = payloadResponse;
  }
  return {
    view,
    capture,
    status: response?.status || 200,
    headers: response?.headers,
    type: response?.contentType ?? payloadTypeOf(payloadRecord, payloadResponse),
    location: redirectTarget(response, capture.url),
    payloadRecord,
    payloadResponse,
  };
}
