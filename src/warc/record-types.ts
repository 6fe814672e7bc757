import type { HttpRequest, HttpResponse } from "../http/message.js";
import type { Block, Context } from "../message/block.js";
import { toByteString } from "../message/bytes.js";
import { Headers, type FilePosition } from "../message/headers.js";
import { parseWarcDate } from "./date.js";
import type { Head } from "./head.js";
import { HttpRecord } from "./http-record.js";
import { BaseRecord, CaptureRecord, type RecordParts, TargetRecord } from "./record.js";

async function readFields(record: BaseRecord): Promise<Headers> {
  return Headers.ofBlock(toByteString(await record.block.bytes()), record.parts.place);
}

/** Describes the records that follow it. */
export class WarcinfoRecord extends BaseRecord {
  readonly type = "warcinfo";

  get filename(): string | undefined {
    return this.headers.first("WARC-Filename");
  }

  /** The block's `name: value` lines. */
  fields(): Promise<Headers> {
    return readFields(this);
  }
}

export class RequestRecord extends HttpRecord<HttpRequest> {
  readonly type = "request";
}

export class ResponseRecord extends HttpRecord<HttpResponse> {
  readonly type = "response";
}

/** Content without the protocol messages that carried it. */
export class ResourceRecord extends CaptureRecord {
  readonly type = "resource";
}

export class MetadataRecord extends CaptureRecord {
  readonly type = "metadata";

  /** The id of the record that this one describes. */
  get refersTo(): string | undefined {
    return this.uri("WARC-Refers-To");
  }

  /** The block's `name: value` lines. */
  fields(): Promise<Headers> {
    return readFields(this);
  }
}

/** A capture whose payload is stored in an earlier record. */
export class RevisitRecord extends HttpRecord<HttpResponse> {
  readonly type = "revisit";

  /** The profile's URI. */
  get profile(): string | undefined {
    return this.uri("WARC-Profile");
  }

  /** Which standard profile it is, in whichever version's spelling. */
  get profileName(): "identical-payload-digest" | "server-not-modified" | undefined {
    const profile = this.profile ?? "";
    if (profile.endsWith("identical-payload-digest")) return "identical-payload-digest";
    return profile.endsWith("server-not-modified") ? "server-not-modified" : undefined;
  }

  /** The earlier record's id. */
  get refersTo(): string | undefined {
    return this.uri("WARC-Refers-To");
  }

  /** The earlier record's URL. When none is stated, that is this record's own. */
  get refersToUrl(): string | undefined {
    return this.uri("WARC-Refers-To-Target-URI") ?? this.url;
  }

  get refersToDate(): Date | undefined {
    return parseWarcDate(this.headers.first("WARC-Refers-To-Date"));
  }
}

/** Another form of some record's content, such as the text in a WET file. */
export class ConversionRecord extends TargetRecord {
  readonly type = "conversion";

  /** The original record's id. */
  get refersTo(): string | undefined {
    return this.uri("WARC-Refers-To");
  }
}

/** A later segment of a record that was too large for one file. */
export class ContinuationRecord extends TargetRecord {
  readonly type = "continuation";

  /** The first segment's id. */
  get segmentOriginId(): string | undefined {
    return this.uri("WARC-Segment-Origin-ID");
  }

  /** The size of all the segments' blocks together. Only the last segment states it. */
  get segmentTotalLength(): number | undefined {
    return this.integer("WARC-Segment-Total-Length");
  }
}

/** A record of a type that is neither standard nor registered. */
export class UnknownRecord extends TargetRecord {
  readonly type = "unknown";

  /** The type as written. */
  get typeName(): string | undefined {
    return this.headers.first("WARC-Type");
  }
}

/** A record of a standard type or an unknown one. Test `type` to reach the accessors of each. */
export type WarcRecord =
  | WarcinfoRecord
  | RequestRecord
  | ResponseRecord
  | ResourceRecord
  | MetadataRecord
  | RevisitRecord
  | ConversionRecord
  | ContinuationRecord
  | UnknownRecord;

export type RecordClass<R extends BaseRecord = BaseRecord> = new (parts: RecordParts) => R;

/** A program's own record classes, by the `WARC-Type` that each reads. */
export type RecordClasses = Readonly<Record<string, RecordClass>>;

const STANDARD: RecordClasses = {
  warcinfo: WarcinfoRecord,
  request: RequestRecord,
  response: ResponseRecord,
  resource: ResourceRecord,
  metadata: MetadataRecord,
  revisit: RevisitRecord,
  conversion: ConversionRecord,
  continuation: ContinuationRecord,
};

/** Makes each record as an instance of its type's class. */
export function recordMaker(custom: RecordClasses = {}): (parts: RecordParts) => BaseRecord {
  const classes = new Map(
    Object.entries({ ...STANDARD, ...custom }).map(([name, made]) => [name.toLowerCase(), made]),
  );
  return (parts) => {
    const name = parts.head.headers.byteString("WARC-Type") ?? "";
    return new (classes.get(name) ?? classes.get(name.toLowerCase()) ?? UnknownRecord)(parts);
  };
}

const makeStandard = recordMaker();

/** A record that no reader holds. It is in no file, unless `stored` says where. */
export function looseRecord(
  head: Head,
  block: Block,
  context: Context,
  place: FilePosition,
  stored?: { offset: number; length: number },
): BaseRecord {
  const extent = {
    offset: stored?.offset,
    length: stored?.length,
    finish: (): Promise<void> => Promise.resolve(),
  };
  return makeStandard({ head, block, context, extent, place });
}

/** A record's type as it is written, which is what listings show. */
export function typeNameOf(record: BaseRecord): string {
  return record.headers.first("WARC-Type") || "-";
}
