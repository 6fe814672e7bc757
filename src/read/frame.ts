import type { FilePosition } from "../message/headers.js";
import type { Flaw } from "../message/problem.js";
import type { Head } from "../warc/head.js";
import type { RecordParts } from "../warc/record.js";
import type { Content } from "./archive.js";
import type { LiveBlock } from "./blocks.js";
import type { Trailer } from "./boundaries.js";
import type { Member } from "./members.js";

/** Where a record starts. */
export interface Start {
  /** In the decompressed content. */
  readonly position: number;
  readonly place: FilePosition;
  /** The member that holds its first byte. */
  readonly member: Member | undefined;
  /** The stored offset, if reading can start there. */
  readonly offset: number | undefined;
}

/** A record that could not be framed. */
export interface Failure extends Start {
  readonly flaw: Flaw;
  readonly head: Head | undefined;
}

export interface Frame extends RecordParts {
  readonly block: LiveBlock;
  readonly position: number;
  /** Of a record that is handed on before its end is seen: reads to that end, and tells what was wrong there. */
  readonly settle: (() => Promise<Failure | undefined>) | undefined;
}

/** What is wrong with a record, going by what follows its block of `size` bytes. */
export function judge(
  { feed }: Content,
  start: Start,
  size: number,
  { next, form }: Pick<Trailer, "next" | "form">,
): Flaw | undefined {
  if (next === "early")
    return { code: "truncated", detail: `the file ends inside the record's ${size}-byte block` };
  if (next === "end") return feed?.fault;
  // Garbage may follow a sound record, but not within a member of its own.
  if (next === "record" || (form !== "irregular" && !(start.member && start.offset !== undefined)))
    return undefined;
  return { code: "bad-length", detail: `the record does not end after the ${size} bytes that it states` };
}

/** Whether a record's member could be copied to another file as it is. */
export function isTidy({ member, position }: Start, head: Head, trailer: Trailer): boolean {
  return (
    trailer.form === "exact" &&
    member?.from === position &&
    trailer.member === member &&
    head.version.startsWith("WARC")
  );
}
