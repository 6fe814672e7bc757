import { hash } from "node:crypto";
import { deflateRawSync } from "node:zlib";
import { isReplayable, timestampOf } from "../../cdx/entry.js";
import type { Job } from "../../jobs/job.js";
import { flat } from "../../message/bytes.js";
import { escapeControls } from "../../message/escape.js";
import { type Flaw, type Problem, WarcError } from "../../message/problem.js";
import { cutShort, isSuccess, readableText, readContent, statedBy } from "../../content/payload.js";
import { isHtmlType } from "../../content/payload-type.js";
import { isSound } from "../../tools/sources.js";
import { toTimestamp } from "../../warc/date.js";
import { TargetRecord } from "../../warc/record.js";
import type { WarcRecord } from "../../warc/record-types.js";
import { digestText, keyOf } from "../capture.js";
import { fold } from "./words.js";

export interface Text {
  readonly hash: string;
  readonly title: string;
  readonly deflated: Uint8Array;
  readonly folded: string;
  /** The hosts that it links to. */
  readonly hosts: readonly string[];
}

export interface Hit {
  readonly kind: "hit";
  readonly offset: number;
  /** That of a WACZ with its `#`, or empty. */
  readonly entry: string;
  readonly url: string;
  readonly key: string;
  readonly timestamp: string;
  readonly digest: string | undefined;
  /** It has this, or `original`, or is the first segment of a record and has neither. */
  readonly text?: Text | undefined;
  readonly original?: readonly [key: string, since: string, until: string] | undefined;
}

export type TextRow = Hit | ({ readonly kind: "warning" } & Problem);

export async function textOf(record: TargetRecord, onLoss: (flaw: Flaw) => void): Promise<Text | undefined> {
  const content = await readContent(record.content, { whole: true });
  const found = readableText(record.url!, statedBy(record).type, content.bytes);
  const loss = found && cutShort(content);
  if (loss) onLoss(loss);
  if (!found) return undefined;
  const title = flat(found.title ?? "");
  const bytes = Buffer.from(found.text);
  return {
    hash: hash("sha1", `${hash("sha1", bytes)}${title}`, "base64url"),
    title,
    // zlib's result is a view of a larger buffer, all of which would be copied between threads.
    deflated: new Uint8Array(deflateRawSync(bytes, { level: 1 })),
    folded: fold(found.text),
    hosts: found.hosts(),
  };
}

/** Finds the title and text of each successful capture of HTML or plain text. The capture index has reported any damage. */
export const textJob: Job<undefined, TextRow> = {
  name: "text",
  weigh: (row) => (row.kind === "hit" && row.text ? 2 * row.text.folded.length : 0),
  start(_, emit) {
    const index = async (record: WarcRecord & TargetRecord, onLoss: (flaw: Flaw) => void): Promise<void> => {
      const { url } = record;
      const timestamp = timestampOf(record);
      const { status, type } = statedBy(record);
      const isRevisit = record.type === "revisit";
      if (!url || !timestamp || !(isSuccess(status) || (isRevisit && status === 304))) return;
      if (type?.essence && !isHtmlType(type.essence) && type.essence !== "text/plain") return;
      // Crawlers keep their logs in resource records of their own schemes.
      if (!/^(?:https?|ftp|file|gemini):/i.test(url) && !isHtmlType(type?.essence)) return;
      const hit = {
        kind: "hit",
        offset: record.parts.place.offset,
        entry: /#archive\/.*$/s.exec(record.file)?.[0] ?? "",
        url: flat(escapeControls(url)),
        key: keyOf(url),
        timestamp,
        digest: digestText(record.payloadDigest),
      } as const;
      if (isRevisit) {
        const stated = record.refersToDate && toTimestamp(record.refersToDate);
        const isUnmodified = record.profileName === "server-not-modified" || hit.digest === undefined;
        const period = stated ? [stated, stated] : isUnmodified ? ["0", timestamp] : ["", ""];
        const digest = status === 304 ? undefined : hit.digest;
        return emit({ ...hit, digest, original: [keyOf(record.refersToUrl ?? url), period[0]!, period[1]!] });
      }
      if (record.segmentNumber === 1) return emit(hit);
      const text = await textOf(record, onLoss);
      if (text && (await isSound(record))) emit({ ...hit, text });
    };
    return {
      onDamage: () => undefined,
      async visit(record) {
        if (!(record instanceof TargetRecord) || !isReplayable(record)) return;
        const onLoss = ({ code, detail }: Flaw): void =>
          emit({
            kind: "warning",
            code,
            detail: `${detail}, which text search misses`,
            ...record.parts.place,
          });
        try {
          await index(record, onLoss);
        } catch (error) {
          if (!(error instanceof WarcError) || error.code === "unreadable") throw error;
          if (await isSound(record)) onLoss(error);
        }
      },
    };
  },
};
