import { hash } from "node:crypto";
import { describeCapture, isReplayable } from "../cdx/entry.js";
import { linksOf, sentBy } from "../cdx/indexer.js";
import { type Links, Pairing } from "../cdx/pairing.js";
import { requestQuery, withQuery } from "../cdx/request-key.js";
import type { Job } from "../jobs/job.js";
import { escapeControls, escapeField } from "../message/escape.js";
import { type Damage, type Problem, WarcError } from "../message/problem.js";
import { isSound } from "../tools/sources.js";
import { TargetRecord } from "../warc/record.js";
import type { WarcRecord } from "../warc/record-types.js";
import { type Capture, digestText, keyOf, segmentsKey } from "./capture.js";

/** What a request other than GET adds to its response's row. */
interface Keyed {
  readonly query: string;
  readonly hash: string;
}

/** A capture's `file` is here the entry of a WACZ with its `#`, or empty. */
export type CaptureRow =
  | ({ readonly kind: "capture" } & Capture & Links)
  | ({ readonly kind: "paired"; readonly keyed: Keyed | undefined } & Capture)
  | ({ readonly kind: "request"; readonly offset: number; readonly keyed: Keyed | undefined } & Links)
  | ({ readonly kind: "damage" } & Damage);

export function requestHash(body: Uint8Array): string {
  return hash("sha1", body, "base64url").slice(0, 8);
}

type Half = Extract<CaptureRow, { kind: "capture" | "request" }>;

/** A response with its request, if one names the other. That halves what has to pass between threads. */
function joined(a: Half, b: Half): CaptureRow | undefined {
  const [capture, request] = a.kind === "capture" ? [a, b] : [b, a];
  if (capture.kind !== "capture" || request.kind !== "request") return undefined;
  if (!a.concurrentTo.includes(b.id!) && !b.concurrentTo.includes(a.id!)) return undefined;
  const { key, timestamp, url, mime, status, digest, file, offset, length } = capture;
  return {
    kind: "paired",
    key,
    timestamp,
    url,
    mime,
    status,
    digest,
    file,
    offset,
    length,
    keyed: request.keyed,
  };
}

/** Finds the captures and the requests. Those that are not side by side are paired later, since a range may end between them. */
export const captureJob: Job<undefined, CaptureRow> = {
  name: "captures",
  start(_, emit) {
    const report = ({ code, detail, file, offset }: Problem, end = offset): void =>
      emit({ kind: "damage", code, detail, file, offset, end });

    let held: Half | undefined;
    const offer = (half: Half): void => {
      const both = held && joined(held, half);
      if (held) emit(both ?? held);
      held = both ? undefined : half;
    };

    const index = async (record: WarcRecord & TargetRecord): Promise<void> => {
      if (record.type === "request") {
        const sent = await sentBy(record);
        const query = sent && requestQuery(sent.method, sent.type, sent.body);
        const keyed = query === undefined ? undefined : { query, hash: requestHash(sent!.body) };
        return offer({ kind: "request", offset: record.parts.place.offset, keyed, ...linksOf(record) });
      }
      const origin = record.type === "continuation" ? record.segmentOriginId : undefined;
      if (origin === undefined && !isReplayable(record)) return undefined;
      const entry = await describeCapture(record, "", report);
      const { id, concurrentTo } = linksOf(record);
      return offer({
        kind: "capture",
        key: origin
          ? segmentsKey(origin) + String(record.segmentNumber).padStart(9, "0")
          : escapeField(entry.key),
        timestamp: entry.timestamp,
        url: escapeControls(entry.url),
        mime: entry.mime && escapeField(entry.mime.slice(0, 200)),
        status: entry.status || undefined,
        digest: digestText(entry.digest),
        file: /#archive\/.*$/s.exec(record.file)?.[0] ?? "",
        offset: entry.offset,
        length: entry.length,
        id,
        concurrentTo,
      });
    };

    return {
      onDamage: (damage) => report(damage, damage.end),
      flush: async () => held && emit(held),
      async visit(record) {
        try {
          if (record instanceof TargetRecord) await index(record);
        } catch (error) {
          if (!(error instanceof WarcError) || ["not-seekable", "unreadable"].includes(error.code))
            throw error;
          if (await isSound(record)) report(error, error.offset + (record.length ?? 0));
        }
      },
    };
  },
};

const BATCH = 2000;

/** The captures of the file that the collection calls `name`, from the job's rows in their order. */
export async function* capturesOf(
  batches: AsyncIterable<readonly CaptureRow[]>,
  name: string,
  onDamage: (damage: Damage) => void,
): AsyncGenerator<Capture[], void> {
  const pairing = new Pairing<Capture, Keyed | undefined>();
  const captures: Capture[] = [];
  const add = (
    { key, timestamp, url, mime, status, digest, file, offset, length }: Capture,
    keyed: Keyed | undefined,
  ): void => {
    const full = keyed ? keyOf(withQuery(url, keyed.query)) : key;
    captures.push({
      key: full,
      timestamp,
      url,
      mime,
      status,
      digest,
      file: name + file,
      offset,
      length,
      requestHash: keyed?.hash,
    });
  };
  const take = (end: boolean): void => {
    for (const [capture, keyed] of pairing.ready(end)) add(capture, keyed);
  };
  for await (const rows of batches) {
    for (const row of rows) {
      if (row.kind === "paired") {
        add(row, row.keyed);
        continue;
      }
      if (row.kind === "damage") onDamage(row);
      else if (row.kind === "request") pairing.addRequest(row, row.keyed);
      else pairing.addResponse(row, row);
      take(false);
    }
    if (captures.length >= BATCH) yield captures.splice(0);
  }
  take(true);
  yield captures;
}
