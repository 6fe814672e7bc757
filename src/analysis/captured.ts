import { digestText } from "../store/capture.js";
import { timestampOf } from "../cdx/entry.js";
import { errorAt } from "../message/block.js";
import { MAX_URL, statedBy } from "../content/payload.js";
import { HttpRecord } from "../warc/http-record.js";
import type { TargetRecord } from "../warc/record.js";

/** What a capture says of itself, apart from its content. It survives JSON. */
export interface Captured {
  readonly url: string;
  /** 14 digits, in UTC. */
  readonly timestamp: string;
  readonly status: number | undefined;
  /** The payload's `Content-Type`, as it was sent. */
  readonly type: string | undefined;
  readonly lastModified: string | undefined;
  readonly location: string | undefined;
  readonly digest: string | undefined;
  readonly truncated: string | undefined;
  readonly id: string | undefined;
  readonly file: string;
  /** Of the record, or of the compressed member that it shares with others. It then has no length. */
  readonly offset: number;
  readonly length: number | undefined;
}

const brief = (text: string | undefined): string | undefined => text?.slice(0, 1000);

export function describe(record: TargetRecord): Captured {
  const { url, parts } = record;
  const timestamp = timestampOf(record);
  if (!url || !timestamp)
    throw errorAt(parts.place, {
      code: "unindexable",
      detail: `the record has no ${url ? "usable WARC-Date" : "WARC-Target-URI"}`,
    });
  if (url.length > MAX_URL)
    throw errorAt(parts.place, { code: "limit-exceeded", detail: "the URL is over the limit of 64 KiB" });
  const http = record instanceof HttpRecord ? record.tryHttp() : undefined;
  const { status, type } = statedBy(record);
  return {
    url,
    timestamp,
    status,
    type: brief(type?.raw),
    lastModified: brief(http?.headers.first("Last-Modified")),
    location: http?.headers.first("Location")?.slice(0, MAX_URL),
    digest: brief(digestText(record.payloadDigest)),
    truncated: brief(record.truncated),
    id: brief(record.id),
    file: record.file,
    offset: parts.place.offset,
    length: record.length,
  };
}

/** A revisit, completed from the capture that holds its content. */
export function completed(revisit: Captured, original: Captured): Captured {
  const isBare = revisit.status === undefined || revisit.status === 304;
  return {
    ...revisit,
    status: isBare ? original.status : revisit.status,
    type: isBare ? (original.type ?? revisit.type) : (revisit.type ?? original.type),
    lastModified: revisit.lastModified ?? original.lastModified,
    location: revisit.location ?? original.location,
    digest: isBare ? (original.digest ?? revisit.digest) : (revisit.digest ?? original.digest),
    truncated: original.truncated,
  };
}
