// One class for each type of record in the WARC standard, and the factory that picks the class for a header.
import type { HttpRequest, HttpResponse } from "../http/message.js";
import type { Block, ReadContext } from "../message/block.js";
import { toByteString } from "../message/bytes.js";
import { type FilePosition, Headers } from "../message/headers.js";
import { parseWarcDate } from "./date.js";
import type { RecordHead } from "./head.js";
import { HttpRecord } from "./http-record.js";
import { BaseRecord, CaptureRecord, type RecordParts, TargetRecord } from "./record.js";

async function readFields(record: BaseRecord): Promise<Headers> {
  const bytes = await record.block.bytes();
  return Headers.ofBlock(toByteString(bytes), record.parts.filePosition);
}

/** A record that describes the records after it, such as by naming the crawl and the software that wrote them. */
export class WarcinfoRecord extends BaseRecord {
  readonly type = "warcinfo";

  /** The `WARC-Filename`, which is the name that the file had when it was written. */
  get filename(): string | undefined {
    return this.headers.first("WARC-Filename");
  }

  /** Reads the block as `name: value` lines, which is the format `application/warc-fields`. */
  fields(): Promise<Headers> {
    return readFields(this);
  }
}

/** A record of a request that a crawler sent. `http()` gives the HTTP request. */
export class RequestRecord extends HttpRecord<HttpRequest> {
  readonly type = "request";
}

/** A record of a response that a crawler received. `http()` gives the HTTP response. */
export class ResponseRecord extends HttpRecord<HttpResponse> {
  readonly type = "response";
}

/** A record of content without any protocol headers, such as a local file or a screenshot. */
export class ResourceRecord extends CaptureRecord {
  readonly type = "resource";
}

/** A record of facts about another record, such as the links that a crawler found in it. */
export class MetadataRecord extends CaptureRecord {
  readonly type = "metadata";

  /** The id of the record that this one describes, from `WARC-Refers-To`. */
  get refersTo(): string | undefined {
    return this.uri("WARC-Refers-To");
  }

  /** Reads the block as `name: value` lines, which is the format `application/warc-fields`. */
  fields(): Promise<Headers> {
    return readFields(this);
  }
}

/** A record of a response whose payload is not stored again, because an earlier record, its original, has it. */
export class RevisitRecord extends HttpRecord<HttpResponse> {
  readonly type = "revisit";

  /** The URI in `WARC-Profile`, which says how the crawler knew that the payload was the same. */
  get profile(): string | undefined {
    return this.uri("WARC-Profile");
  }

  /** The short name of the profile if it is a standard one, whichever version of WARC its URI belongs to. */
  get profileName(): "identical-payload-digest" | "server-not-modified" | undefined {
    const profile = this.profile ?? "";
    if (profile.endsWith("identical-payload-digest")) return "identical-payload-digest";
    return profile.endsWith("server-not-modified") ? "server-not-modified" : undefined;
  }

  /** The id of the original record, from `WARC-Refers-To`. */
  get refersTo(): string | undefined {
    return this.uri("WARC-Refers-To");
  }

  /** The URL of the original record, from `WARC-Refers-To-Target-URI`. If none is stated, it is this record's URL. */
  get refersToUrl(): string | undefined {
    return this.uri("WARC-Refers-To-Target-URI") ?? this.url;
  }

  /** The date of the original record, from `WARC-Refers-To-Date`. */
  get refersToDate(): Date | undefined {
    return parseWarcDate(this.headers.first("WARC-Refers-To-Date"));
  }
}

/** A record of another record's content in a different form, such as the extracted text in a WET file. */
export class ConversionRecord extends TargetRecord {
  readonly type = "conversion";

  /** The id of the record that was converted, from `WARC-Refers-To`. */
  get refersTo(): string | undefined {
    return this.uri("WARC-Refers-To");
  }
}

/** A segment, other than the first, of a record that was split because it was too large for one file. */
export class ContinuationRecord extends TargetRecord {
  readonly type = "continuation";

  /** The id of the first segment, from `WARC-Segment-Origin-ID`. */
  get segmentOriginId(): string | undefined {
    return this.uri("WARC-Segment-Origin-ID");
  }

  /** The total size of all the segments' blocks. Only the last segment states it. */
  get segmentTotalLength(): number | undefined {
    return this.integer("WARC-Segment-Total-Length");
  }
}

/** A record whose type is not in the standard, and for which the program has registered no class. */
export class UnknownRecord extends TargetRecord {
  readonly type = "unknown";

  /** The `WARC-Type` as it was written. */
  get typeName(): string | undefined {
    return this.headers.first("WARC-Type");
  }
}

/** Any record that a reader yields. Test its `type` to narrow it to one class and reach that class's members. */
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

/** The constructor of a custom record class, which a reader calls for each record of that type. */
export type RecordClass<R extends BaseRecord = BaseRecord> = new (parts: RecordParts) => R;

/** A program's custom record classes, keyed by the `WARC-Type` that each one is for. */
export type RecordClasses = Readonly<Record<string, RecordClass>>;

const STANDARD_CLASSES: RecordClasses = {
  warcinfo: WarcinfoRecord,
  request: RequestRecord,
  response: ResponseRecord,
  resource: ResourceRecord,
  metadata: MetadataRecord,
  revisit: RevisitRecord,
  conversion: ConversionRecord,
  continuation: ContinuationRecord,
};

/** Returns a function that makes a record of the right class for its type. A custom class replaces a standard one. */
export function recordFactory(custom: RecordClasses = {}): (parts: RecordParts) => BaseRecord {
  const classesByType = new Map<string, RecordClass>();
  for (const [type, recordClass] of Object.entries({ ...STANDARD_CLASSES, ...custom })) {
    classesByType.set(type.toLowerCase(), recordClass);
  }
  return (parts) => {
    const type = parts.head.headers.byteString("WARC-Type") ?? "";
    const TypeClass = classesByType.get(type) ?? classesByType.get(type.toLowerCase()) ?? UnknownRecord;
    return new TypeClass(parts);
  };
}

const makeStandardRecord = recordFactory();

/** Makes a record that belongs to no reader. It has an offset and a length only if `stored` gives them. */
export function detachedRecord(
  head: RecordHead,
  block: Block,
  context: ReadContext,
  position: FilePosition,
  stored?: { offset: number; length: number },
): BaseRecord {
  const extent = {
    offset: stored?.offset,
    length: stored?.length,
    finish: (): Promise<void> => Promise.resolve(),
  };
  return makeStandardRecord({ head, block, context, extent, filePosition: position });
}

/** Returns a record's type as it was written, or `-` if it has none. Listings show this. */
export function typeNameOf(record: BaseRecord): string {
  return record.headers.first("WARC-Type") || "-";
}
