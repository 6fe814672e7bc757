import type { Sources } from "../../io/node/host.js";
import { RevisitRecord } from "../../warc/record-types.js";
import { withRereadable } from "../rereadable.js";
import { eachRecord, type SourceOptions } from "../sources.js";
import { type Candidate, candidateOf, captureKey, keyOf } from "./identity.js";
import { flat } from "./originals.js";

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
      else if (withPayloads)
        await withRereadable(record, async (one) => this.#notePayload(await candidateOf(one, minimumSize)));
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

  async #notePayload(candidate: Candidate | undefined): Promise<void> {
    if (!candidate) return;
    const payload = flat(keyOf(candidate.sha256));
    for (const key of [payload, flat(keyOf(await candidate.sha1())), flat(keyOf(candidate.indexed))]) {
      this.payloads.set(
        key,
        (this.payloads.has(key) ? this.payloads.get(key) : payload) === payload ? payload : null,
      );
    }
  }
}
