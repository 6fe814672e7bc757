// The first of deduplication's two passes. It learns what has to be known of all the inputs before any record changes.
import { detachedString } from "../../message/bytes.js";
import type { Sources } from "../../storage/node/open.js";
import type { Digest } from "../../warc/digest.js";
import { type BaseRecord, TargetRecord } from "../../warc/record.js";
import { RevisitRecord } from "../../warc/record-types.js";
import { withRereadable } from "../rereadable.js";
import { eachRecord, type SourceOptions } from "../sources.js";
import { type DedupeCandidate, candidateOf, captureKey, digestKey } from "./identity.js";

/** Stands for a digest that does not identify one payload. */
const AMBIGUOUS = null;

interface SurveySettings {
  /** Bodies smaller than this are not candidates. */
  readonly minimumSize: number;
  /** Whether to hash every payload, which is needed only for looking payloads up in an index. */
  readonly hashPayloads: boolean;
}

/** Knows which responses the inputs' revisits depend on, and which digests the inputs' payloads have. */
export class InputSurvey {
  /** The SHA-256 of the payload behind each digest, whether that digest was computed or stated. */
  readonly #payloadsByDigest = new Map<string, string | typeof AMBIGUOUS>();
  /** Every key by which a revisit names its original: a record id, a URL and a time, or a digest and a URL. */
  readonly #references = new Set<string>();

  /** Reads all the sources. */
  static async of(sources: Sources, options: SourceOptions, settings: SurveySettings): Promise<InputSurvey> {
    const survey = new InputSurvey();
    // The second pass finds the same problems, and reports them.
    const ignore = (): void => undefined;
    const reading = {
      ...options,
      filter: undefined,
      types: undefined,
      onWarning: undefined,
      onDamage: ignore,
      onError: ignore,
    };
    await eachRecord(sources, reading, async (record) => {
      if (record instanceof RevisitRecord) survey.#addRevisit(record);
      else if (settings.hashPayloads)
        await withRereadable(record, (rereadable) => survey.#addPayload(rereadable, settings.minimumSize));
    });
    return survey;
  }

  /** The digests of the inputs' payloads, each as `digestKey` gives it. It is empty without `hashPayloads`. */
  get digestKeys(): Pick<ReadonlySet<string>, "has"> {
    return this.#payloadsByDigest;
  }

  /** Whether different payloads have or claim this digest, so that finding it in an index proves nothing. */
  isAmbiguous(digest: Digest): boolean {
    return this.#payloadsByDigest.get(digestKey(digest)) === AMBIGUOUS;
  }

  /** Whether a revisit may depend on this response's payload. */
  isReferenced({ record, url, date, indexed }: DedupeCandidate): boolean {
    return (
      (record.id !== undefined && this.#references.has(record.id)) ||
      this.#references.has(captureKey(url, date)) ||
      this.#references.has(digestAndUrlKey(indexed, url))
    );
  }

  /** Notes that a revisit depends on the capture of `url` at `date`. */
  addReference(url: string, date: Date): void {
    this.#references.add(detachedString(captureKey(url, date)));
  }

  #addRevisit({ refersTo, refersToUrl, refersToDate, payloadDigest }: RevisitRecord): void {
    if (refersTo) this.#references.add(detachedString(refersTo));
    if (!refersToUrl) return;
    if (refersToDate) {
      this.addReference(refersToUrl, refersToDate);
    } else if (payloadDigest) {
      // Without a date, replay looks for the digest among the captures of that URL.
      this.#references.add(detachedString(digestAndUrlKey(payloadDigest, refersToUrl)));
    }
  }

  async #addPayload(record: BaseRecord, minimumSize: number): Promise<void> {
    const candidate = await candidateOf(record, minimumSize);
    if (candidate) {
      const payload = detachedString(digestKey(candidate.sha256));
      for (const digest of [candidate.sha256, await candidate.sha1(), candidate.indexed])
        this.#addDigest(detachedString(digestKey(digest)), payload);
    } else if (record instanceof TargetRecord && record.type !== "request" && record.payloadDigest) {
      // An index may list this record too, under the digest of a payload that the record does not hold in full.
      this.#payloadsByDigest.set(detachedString(digestKey(record.payloadDigest)), AMBIGUOUS);
    }
  }

  #addDigest(key: string, payload: string): void {
    const earlierPayload = this.#payloadsByDigest.get(key);
    const isConsistent = earlierPayload === undefined || earlierPayload === payload;
    this.#payloadsByDigest.set(key, isConsistent ? payload : AMBIGUOUS);
  }
}

function digestAndUrlKey(digest: Digest, url: string): string {
  return `${digestKey(digest)} ${url}`;
}
