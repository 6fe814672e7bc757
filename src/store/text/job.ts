// The job that extracts the title and text of each successful capture of HTML or plain text.
import { hash } from "node:crypto";
import { deflateRawSync } from "node:zlib";
import { isReplayable, timestampOf } from "../../cdx/entry.js";
import { referenceOf, type RevisitReference } from "../../cdx/revisit-rules.js";
import { readableText } from "../../content/page.js";
import { pageSizeFlaw, isSuccess, readPayloadSample, statedStatusAndType } from "../../content/payload.js";
import { isHtmlType, payloadKind } from "../../content/payload-type.js";
import type { Job } from "../../jobs/job.js";
import { detachedString } from "../../message/bytes.js";
import { escapeControls, withoutControls } from "../../message/escape.js";
import { type Flaw, type Problem, WarcError } from "../../message/problem.js";
import { isSound } from "../../tools/sources.js";
import { TargetRecord } from "../../warc/record.js";
import type { WarcRecord } from "../../warc/record-types.js";
import { digestText, keyOf, waczEntryOf } from "../capture.js";
import { hashOfTerm } from "../lookup-rows.js";
import { fold } from "./words.js";

/** A page's text, ready to be stored. */
export interface ExtractedText {
  /** Identifies the title and text, so that equal pages are stored once. */
  readonly hash: string;
  readonly title: string;
  readonly deflated: Uint8Array;
  /** The text as it is indexed. */
  readonly folded: string;
  /** The hosts that the page links to. */
  readonly hosts: readonly string[];
}

/** A capture that a search can find. The first segment of a record has neither `text` nor `reference`. */
export interface TextHitRow {
  readonly kind: "hit";
  readonly offset: number;
  /** The entry of a WACZ with its `#`, or empty. */
  readonly entry: string;
  readonly url: string;
  readonly key: string;
  readonly timestamp: string;
  readonly text?: ExtractedText | undefined;
  /** What a revisit says about its original. */
  readonly reference?: RevisitReference | undefined;
}

/** The hashes of a capture's key, record id and digest, for which revisits of other files may be waiting. */
interface TermsRow {
  readonly kind: "terms";
  readonly offset: number;
  readonly hashes: readonly number[];
}

export type TextRow = TextHitRow | TermsRow | ({ readonly kind: "warning" } & Problem);

export interface TextJobSettings {
  /** Whether any revisit is waiting for its original, so that each capture has to get a row of terms. */
  readonly listsTerms: boolean;
}

/** Stands for the digest of a record that states none. Only the capture index computes those. */
export const ANY_DIGEST = "any digest";

/** Whether a payload of this media type may have text to index. */
export function mayHaveText(type: string | undefined): boolean {
  const kind = payloadKind(type);
  return isHtmlType(type) || kind === "plain-text" || kind === "unstated";
}

/** Extracts a record's text, if it has any. `onLoss` is called if only a part of it could be read. */
export async function extractText(
  record: TargetRecord,
  onLoss: (flaw: Flaw) => void,
): Promise<ExtractedText | undefined> {
  const content = await readPayloadSample(record.content, { whole: true });
  const readable = readableText(record.url!, statedStatusAndType(record).type, content.bytes);
  if (!readable) return undefined;
  const loss = pageSizeFlaw(content);
  if (loss) onLoss(loss);
  const title = detachedString(readable.title ?? "");
  const bytes = Buffer.from(readable.text);
  return {
    hash: hash("sha1", `${hash("sha1", bytes)}${title}`, "base64url"),
    title,
    // zlib's result is a view of a larger buffer, all of which would be copied between threads.
    deflated: new Uint8Array(deflateRawSync(bytes, { level: 1 })),
    folded: fold(readable.text),
    hosts: readable.hosts(),
  };
}

function isSearchable(record: TargetRecord, url: string): boolean {
  const { status, type } = statedStatusAndType(record);
  const isNotModified = record.type === "revisit" && status === 304;
  if (!isSuccess(status) && !isNotModified) return false;
  // Crawlers keep their logs as plain text, in resource records with URL schemes of their own.
  const isWebUrl = /^(?:https?|ftp|file|gemini):/i.test(url);
  return isWebUrl ? mayHaveText(type?.essence) : isHtmlType(type?.essence);
}

async function hitOf(
  record: WarcRecord & TargetRecord,
  onLoss: (flaw: Flaw) => void,
): Promise<TextHitRow | undefined> {
  const { url } = record;
  const timestamp = timestampOf(record);
  if (!url || !timestamp || !isSearchable(record, url)) return undefined;
  const hit: TextHitRow = {
    kind: "hit",
    offset: record.parts.filePosition.offset,
    entry: waczEntryOf(record.file),
    url: detachedString(escapeControls(withoutControls(url))),
    key: keyOf(url),
    timestamp,
  };
  if (record.type === "revisit") return { ...hit, reference: referenceOf(record) };
  if (record.segmentNumber === 1) return hit;
  const text = await extractText(record, onLoss);
  return text && (await isSound(record)) ? { ...hit, text } : undefined;
}

function termsOf(record: TargetRecord): TermsRow {
  const terms = [keyOf(record.url ?? ""), record.id ?? ""];
  if (record.type !== "revisit") terms.push(digestText(record.payloadDigest) ?? ANY_DIGEST);
  return { kind: "terms", offset: record.parts.filePosition.offset, hashes: terms.map(hashOfTerm) };
}

export const textJob: Job<TextJobSettings, TextRow> = {
  name: "text",
  // A string takes up to two bytes a character.
  weigh: (row) => (row.kind === "hit" && row.text ? 2 * row.text.folded.length : 0),
  start: ({ listsTerms }, emit) => ({
    // Damage was reported when the captures were indexed.
    onDamage: () => undefined,
    async visit(record) {
      if (!(record instanceof TargetRecord) || !isReplayable(record)) return;
      if (listsTerms) emit(termsOf(record));
      const onLoss = ({ code, detail }: Flaw): void =>
        emit({
          kind: "warning",
          code,
          detail: `${detail}, which text search misses`,
          ...record.parts.filePosition,
        });
      try {
        const hit = await hitOf(record, onLoss);
        if (hit) emit(hit);
      } catch (error) {
        if (!(error instanceof WarcError) || error.code === "unreadable") throw error;
        if (await isSound(record)) onLoss(error);
      }
    },
  }),
};
