// What an analysis knows about a capture before it reads the content.
import { timestampOf } from "../cdx/entry.js";
import { statedStatusAndType } from "../content/payload.js";
import { MAX_URL_LENGTH } from "../content/references.js";
import { errorAt } from "../message/block.js";
import { digestText } from "../store/capture.js";
import { HttpRecord } from "../warc/http-record.js";
import type { TargetRecord } from "../warc/record.js";

/** What a capture's WARC and HTTP headers say. It is JSON-serializable. */
export interface CaptureMetadata {
  readonly url: string;
  /** The time of capture as 14 digits, in UTC. */
  readonly timestamp: string;
  readonly status: number | undefined;
  /** The payload's `Content-Type`, as it was sent. */
  readonly type: string | undefined;
  readonly lastModified: string | undefined;
  readonly location: string | undefined;
  readonly digest: string | undefined;
  /** The reason in `WARC-Truncated`. */
  readonly truncated: string | undefined;
  readonly id: string | undefined;
  readonly file: string;
  /** The offset of the record or, if it is compressed together with others, of their member. */
  readonly offset: number;
  /** A record that is compressed together with others has no length. */
  readonly length: number | undefined;
}

const MAX_FIELD_LENGTH = 1000;

/** Cuts a header's value to a length that keeps rows small, whatever an archive holds. */
export function shortened(text: string | undefined): string | undefined {
  return text?.slice(0, MAX_FIELD_LENGTH);
}

/** Reads a capture's headers. It throws if the record has no usable URL or date. */
export function metadataOf(record: TargetRecord): CaptureMetadata {
  const { url, parts } = record;
  const timestamp = timestampOf(record);
  if (!url || !timestamp) {
    const detail = `the record has no ${url ? "usable WARC-Date" : "WARC-Target-URI"}`;
    throw errorAt(parts.filePosition, { code: "unindexable", detail });
  }
  if (url.length > MAX_URL_LENGTH)
    throw errorAt(parts.filePosition, {
      code: "limit-exceeded",
      detail: "the URL is over the limit of 64 KiB",
    });
  const http = record instanceof HttpRecord ? record.tryHttp() : undefined;
  const { status, type } = statedStatusAndType(record);
  return {
    url,
    timestamp,
    status,
    type: shortened(type?.raw),
    lastModified: shortened(http?.headers.first("Last-Modified")),
    location: http?.headers.first("Location")?.slice(0, MAX_URL_LENGTH),
    digest: shortened(digestText(record.payloadDigest)),
    truncated: shortened(record.truncated),
    id: shortened(record.id),
    file: record.file,
    offset: parts.filePosition.offset,
    length: record.length,
  };
}

/** Fills in what a revisit's headers leave out from those of its original. */
export function withOriginal(revisit: CaptureMetadata, original: CaptureMetadata): CaptureMetadata {
  // A revisit without HTTP headers, or with the status 304, does not describe the payload itself.
  const describesPayload = revisit.status !== undefined && revisit.status !== 304;
  const preferred = describesPayload ? revisit : original;
  const other = describesPayload ? original : revisit;
  return {
    ...revisit,
    status: preferred.status,
    type: preferred.type ?? other.type,
    digest: preferred.digest ?? other.digest,
    lastModified: revisit.lastModified ?? original.lastModified,
    location: revisit.location ?? original.location,
    truncated: original.truncated,
  };
}
