// The first stage of deduplication. It learns what has to be known of all the inputs before any record changes.
import { detachedString } from "../../message/bytes.js";
import type { Sources } from "../../storage/node/open.js";
import type { Digest } from "../../warc/digest.js";
import { type BaseRecord, TargetRecord } from "../../warc/record.js";
import { RevisitRecord } from "../../warc/record-types.js";
import { withRereadable } from "../rereadable.js";
import { eachRecord, type SourceOptions } from "../sources.js";
import { type DedupeCandidate, candidateOf, captureKey, digestKey } from "./identity.js";
import { type NamedOriginal, NamedOriginals, originalNamedBy } from "./named-originals.js";
import type { DedupeOriginal } from "./originals.js";
import { MethodPairer } from "./request-methods.js";

/** Stands for a digest that does not identify one payload. */
const AMBIGUOUS = null;

interface SurveySettings {
  /** Bodies smaller than this are not candidates. */
  readonly minimumSize: number;
  /** Whether to hash every payload, which is needed only for looking payloads up in an index. */
  readonly hashPayloads: boolean;
}

/** A response or a revisit that waits for the method of its request. */
interface SurveyedCapture {
  readonly id: string | undefined;
  /** Its `captureKey`. */
  readonly key: string;
  readonly named: NamedOriginal | undefined;
}

/** Knows what the inputs' revisits depend on, which responses answer a GET, and which digests the payloads have. */
export class InputSurvey {
  /** The originals that revisits name, and that may be in archives which are not at hand. */
  readonly outsideOriginals: NamedOriginals = new NamedOriginals();
  /** The record id and the `captureKey` of each answer to a request other than GET. */
  readonly #answersToOtherMethods = new Set<string>();
  /** The SHA-256 of the payload behind each digest, whether that digest was computed or stated. */
  readonly #payloadsByDigest = new Map<string, string | typeof AMBIGUOUS>();
  /** Every key by which a revisit names its original: a record id, a URL and a time, or a digest and a URL. */
  readonly #references = new Set<string>();

  /** Reads all the sources. */
  static async of(sources: Sources, options: SourceOptions, settings: SurveySettings): Promise<InputSurvey> {
    const survey = new InputSurvey();
    // The last pass finds the same problems, and reports them.
    const ignore = (): void => undefined;
    const reading = {
      ...options,
      filter: undefined,
      types: undefined,
      onWarning: undefined,
      onDamage: ignore,
      onError: ignore,
    };
    const pairer = new MethodPairer<SurveyedCapture>((capture, answersGet) =>
      survey.#addCapture(capture, answersGet),
    );
    const addPayload = async (record: BaseRecord): Promise<void> => {
      if (record.type === "revisit") return;
      await withRereadable(record, (rereadable) => survey.#addPayload(rereadable, settings.minimumSize));
    };
    await eachRecord(sources, reading, async (record) => {
      const key = captureKeyOf(record);
      pairer.add(
        record,
        key === undefined ? undefined : { id: record.id, key, named: originalNamedBy(record) },
      );
      if (record instanceof RevisitRecord) survey.#addRevisit(record);
      if (settings.hashPayloads) await addPayload(record);
    });
    pairer.finish();
    if (survey.outsideOriginals.isEmpty) return survey;

    // Only inputs with revisits need this further pass. An original that is among them is judged by its own bytes.
    await eachRecord(sources, reading, async (record) => {
      const key = record.type === "response" ? captureKeyOf(record) : undefined;
      if (key !== undefined) survey.outsideOriginals.forget(key);
      if (!settings.hashPayloads) await addPayload(record);
    });
    return survey;
  }

  /** The digests of the inputs' payloads, each as `digestKey` gives it. It is complete only with `hashPayloads`. */
  get digestKeys(): Pick<ReadonlySet<string>, "has"> {
    return this.#payloadsByDigest;
  }

  /** Whether different payloads have or claim this digest, so that finding it in an index proves nothing. */
  isAmbiguous(digest: Digest): boolean {
    return this.#payloadsByDigest.get(digestKey(digest)) === AMBIGUOUS;
  }

  /** Whether a response answers a GET, as far as the inputs show. */
  answersGet({ record, url, date }: DedupeCandidate): boolean {
    return !this.#answersToOtherMethods.has(record.id ?? captureKey(url, date));
  }

  /** Whether an original from an index may be an answer in the inputs to a request other than GET. */
  mayAnswerOtherMethod({ url, date }: DedupeOriginal): boolean {
    return this.#answersToOtherMethods.has(captureKey(url, new Date(date)));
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

  #addCapture({ id, key, named }: SurveyedCapture, answersGet: boolean): void {
    if (answersGet) {
      if (named) this.outsideOriginals.add(named);
      return;
    }
    this.#answersToOtherMethods.add(detachedString(key));
    if (id !== undefined) this.#answersToOtherMethods.add(detachedString(id));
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

function captureKeyOf({ url, date }: BaseRecord): string | undefined {
  return url && date ? captureKey(url, date) : undefined;
}

function digestAndUrlKey(digest: Digest, url: string): string {
  return `${digestKey(digest)} ${url}`;
}
