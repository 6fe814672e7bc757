import type { Sources } from "../../storage/node/open.js";
import { flat } from "../../message/bytes.js";
import { type BaseRecord, TargetRecord } from "../../warc/record.js";
import { RevisitRecord } from "../../warc/record-types.js";
import { withRereadable } from "../rereadable.js";
import { eachRecord, type SourceOptions } from "../sources.js";
import { type Candidate, candidateOf, captureKey, keyOf } from "./identity.js";

/** What has to be known about all the inputs before any record is changed. */
export class Survey {
  /** The payload behind each SHA-1 and SHA-256, or `null` if different payloads share it. Filled only on request. */
  readonly payloads: Map<string, string | null> = new Map();
  /** Every way in which some revisit names its original. */
  readonly #needed = new Set<string>();

  async take(
    sources: Sources,
    options: SourceOptions,
    minimumSize: number,
    withPayloads: boolean,
  ): Promise<void> {
    // The second pass meets the same problems, and reports them.
    const ignore = (): void => undefined;
    const quiet = {
      ...options,
      filter: undefined,
      types: undefined,
      onWarning: undefined,
      onDamage: ignore,
      onError: ignore,
    };
    await eachRecord(sources, quiet, async (record) => {
      if (record instanceof RevisitRecord) this.#noteRevisit(record);
      else if (withPayloads) await withRereadable(record, (one) => this.#notePayload(one, minimumSize));
    });
  }

  /** Whether a revisit may be relying on this response's payload. */
  isNeeded({ record, url, date, indexed }: Candidate): boolean {
    return [record.id, captureKey(url, date), `${keyOf(indexed)} ${url}`].some((key) =>
      this.#needed.has(key!),
    );
  }

  need(url: string, date: Date): void {
    this.#needed.add(flat(captureKey(url, date)));
  }

  #noteRevisit({ refersTo, refersToUrl, refersToDate, payloadDigest }: RevisitRecord): void {
    if (refersTo) this.#needed.add(flat(refersTo));
    if (refersToUrl && refersToDate) this.need(refersToUrl, refersToDate);
    // Without a date, replay looks for the digest under the same URL.
    else if (refersToUrl && payloadDigest) this.#needed.add(flat(`${keyOf(payloadDigest)} ${refersToUrl}`));
  }

  async #notePayload(record: BaseRecord, minimumSize: number): Promise<void> {
    const candidate = await candidateOf(record, minimumSize);
    if (!candidate) {
      // An index may list this record too, under a digest of bytes that it does not hold.
      const stated =
        record instanceof TargetRecord && record.type !== "request" ? record.payloadDigest : undefined;
      if (stated) this.payloads.set(flat(keyOf(stated)), null);
      return;
    }
    const payload = flat(keyOf(candidate.sha256));
    for (const key of [payload, flat(keyOf(await candidate.sha1())), flat(keyOf(candidate.indexed))]) {
      this.payloads.set(
        key,
        (this.payloads.has(key) ? this.payloads.get(key) : payload) === payload ? payload : null,
      );
    }
  }
}
