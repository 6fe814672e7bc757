import type { Capture } from "../../store/capture.js";
import type { Collection } from "../../store/collection.js";
import { originalOf } from "../../store/revisits.js";
import { HttpResponse } from "../../http/message.js";
import { percentEscape } from "../../message/bytes.js";
import type { Headers } from "../../message/headers.js";
import type { MediaType } from "../../message/media-type.js";
import type { WarcRecord } from "../../warc/record-types.js";
import { parseUrl } from "../rewrite/addresses.js";

/** A capture that is ready to be replayed. */
export interface Memento {
  readonly capture: Capture;
  readonly status: number;
  /** The archived HTTP headers. A resource record has none. */
  readonly headers: Headers | undefined;
  readonly type: MediaType | undefined;
  /** Where a redirect leads. */
  readonly location: string | undefined;
  /** The record that has the payload: for a revisit, its original. */
  readonly holder: WarcRecord;
  /** That record's HTTP message, whose headers say how the payload is encoded. */
  readonly message: HttpResponse | undefined;
}

async function responseOf(record: WarcRecord): Promise<HttpResponse | undefined> {
  const http = await record.http();
  return http instanceof HttpResponse ? http : undefined;
}

/** `undefined` for a revisit whose original is not in the collection. */
export async function openMemento(collection: Collection, capture: Capture): Promise<Memento | undefined> {
  let holder = await collection.record(capture);
  let head = await responseOf(holder);
  let message = head;
  if (holder.type === "revisit") {
    const original = await originalOf(collection, capture, holder);
    // A redirect needs no body.
    if (!original && !head?.headers.has("Location")) return undefined;
    if (original) message = await responseOf((holder = await collection.record(original)));
    if (!head || head.status === 304) head = message;
  }
  const status = head?.status || 200;
  const target = status >= 300 && status < 400 ? head!.headers.byteString("Location") : undefined;
  const statedType =
    message || holder.contentType?.essence === "application/http" ? undefined : holder.contentType;
  return {
    capture,
    status,
    headers: head?.headers,
    type: head?.contentType ?? message?.contentType ?? statedType,
    location:
      target === undefined
        ? undefined
        : parseUrl(target.replace(/[\x80-\xff]/g, percentEscape), capture.url)?.href,
    holder,
    message,
  };
}
