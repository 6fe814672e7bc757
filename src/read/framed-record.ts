// The results of framing, which means finding where a record starts and ends, and the checks that decide between them.
import type { FilePosition } from "../message/headers.js";
import type { Flaw } from "../message/problem.js";
import type { RecordHead } from "../warc/head.js";
import type { RecordParts } from "../warc/record.js";
import type { ArchiveContent } from "./archive.js";
import type { ExpiringBlock } from "./blocks.js";
import type { RecordTrailer } from "./boundaries.js";
import type { Member } from "./members.js";

/** Where a record starts. */
export interface RecordStart {
  /** Its position in the uncompressed content. */
  readonly position: number;
  /** The file and offset that messages name. */
  readonly location: FilePosition;
  /** The member that holds its first byte, in a compressed file. */
  readonly member: Member | undefined;
  /** Its offset, if the record is seekable, which means that reading can start there. */
  readonly offset: number | undefined;
}

/** A record that could not be framed. */
export interface FramingFailure extends RecordStart {
  readonly flaw: Flaw;
  /** Its header, if that could be parsed. */
  readonly head: RecordHead | undefined;
}

/** A record whose boundaries have been found. */
export interface FramedRecord extends RecordParts {
  readonly block: ExpiringBlock;
  /** Its position in the uncompressed content. */
  readonly position: number;
  /** Set for a large record that is returned before its end is checked. It reads to that end and returns any failure. */
  readonly checkEnd: (() => Promise<FramingFailure | undefined>) | undefined;
}

/** What is wrong with a record, if anything, judging by what follows its block. */
export function flawAfterBlock(
  { feed }: ArchiveContent,
  start: RecordStart,
  blockSize: number,
  { next, form }: Pick<RecordTrailer, "next" | "form">,
): Flaw | undefined {
  if (next === "truncated")
    return { code: "truncated", detail: `the file ends inside the record's ${blockSize}-byte block` };
  if (next === "end") return feed?.fault;
  if (next === "record") return undefined;
  // Garbage may follow an intact record, but not inside a member that the record started.
  const startsMember = start.member !== undefined && start.offset !== undefined;
  if (form !== "irregular" && !startsMember) return undefined;
  return {
    code: "bad-length",
    detail: `the record does not end after the ${blockSize} bytes that it states`,
  };
}

/** Whether a member holds exactly this WARC record and its standard trailer, so that a writer can copy it unchanged. */
export function hasReusableMember(
  { member, position }: RecordStart,
  head: RecordHead,
  trailer: RecordTrailer,
): boolean {
  return (
    trailer.form === "exact" &&
    member?.contentStart === position &&
    trailer.member === member &&
    head.blockSize !== undefined &&
    head.version.startsWith("WARC")
  );
}
