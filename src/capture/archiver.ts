// Turns a finished transfer into linked WARC records, with credentials masked and repeated payloads as revisits.
import { Evidence } from "../http/masking/evidence.js";
import { MASKED_FIELD } from "../http/masking/mask.js";
import type { Block } from "../message/block.js";
import { concat, fromByteString, MIB, NO_BYTES } from "../message/bytes.js";
import { scanFields } from "../message/fields.js";
import { Headers } from "../message/headers.js";
import { type DedupeCandidate, candidateOf } from "../tools/dedupe/identity.js";
import type { DedupeOriginal } from "../tools/dedupe/originals.js";
import { detachedRecord, type ResponseRecord } from "../warc/record-types.js";
import { newId } from "../write/fields.js";
import type { Written } from "../write/files.js";
import type { BodyInit, ExchangePart } from "../write/new-record.js";
import type { WarcWriter } from "../write/writer.js";
import {
  ExchangeMasker,
  type MaskingMode,
  type StoredMessage,
  unmaskedExchange,
} from "./exchange-masking.js";
import { READ_CONTEXT } from "./message-content.js";
import type { OutgoingRequest } from "./request.js";
import type { TransferResult } from "./transfer.js";

/** The payloads that are already stored, and that a revisit record can therefore refer to. */
export interface PayloadIndex {
  find(candidate: DedupeCandidate): DedupeOriginal | undefined;
  /** Adds a payload. `written` resolves when its record is in the file, or with `undefined` if writing fails. */
  add(candidate: DedupeCandidate, written: Promise<Written | undefined>): void;
}

export interface ExchangeDetails {
  /** When the request began. */
  readonly date: Date;
  /** The server's IP address. */
  readonly address: string | undefined;
  readonly masking: MaskingMode;
}

export interface ArchivedExchange {
  /** The response as it arrived. It is unmasked, and has its payload even if a revisit record was written. */
  readonly response: ResponseRecord;
  /** Resolves with the position of the exchange's last record, once that is in the file. */
  readonly written: Promise<Written>;
}

/** A larger block goes to the writer as a stream. */
const MAX_BYTES_IN_MEMORY = 4 * MIB;
/** The payload of an error page or a redirect must be this long to be worth a revisit record. */
const MIN_ERROR_PAYLOAD_BYTES = 256;

/** Several clients can write to one archive, and a secret that one of them has seen is a secret for all. */
const evidenceByWriter = new WeakMap<WarcWriter, Evidence>();

/** Writes the records of each exchange. */
export class Archiver {
  /** What has been learned about the secrets in this archive's traffic. */
  readonly evidence: Evidence;
  readonly #writer: WarcWriter;
  readonly #payloads: PayloadIndex | undefined;

  /** Without `payloads`, no revisit records are written. */
  constructor(writer: WarcWriter, payloads: PayloadIndex | undefined) {
    this.evidence = evidenceByWriter.get(writer) ?? new Evidence();
    evidenceByWriter.set(writer, this.evidence);
    this.#writer = writer;
    this.#payloads = payloads;
  }

  /** Queues an exchange's records for writing. It does not wait until they are written. */
  async archive(
    request: OutgoingRequest,
    result: TransferResult,
    { date, address, masking }: ExchangeDetails,
  ): Promise<ArchivedExchange> {
    const stored =
      masking === "none"
        ? unmaskedExchange(request, result)
        : await new ExchangeMasker(request, result, masking, this.evidence).mask();
    const { url, interimHeads } = stored;
    const id = newId();
    const response = responseRecordOf(result, id, url, date);

    // Other replayers find a revisit and its original by URL alone, so both have to be answers to GET.
    const mayRepeat = request.head.method === "GET" && stored.response.body === "unchanged";
    const candidate = mayRepeat && this.#payloads ? await revisitCandidateOf(response) : undefined;
    // Nothing is awaited from here on, so two equal payloads that arrive together cannot both become originals.
    const original = candidate && this.#payloads?.find(candidate);
    const responsePart = original
      ? revisitPart(fromByteString(stored.response.text), original)
      : fullResponsePart(result, stored.response, candidate);

    if (interimHeads !== "") {
      // Other tools would take the first head in a response record for the response, so these get their own record.
      const body = fromByteString(interimHeads);
      const headers = maskedFieldOf(stored.response);
      this.#writer
        .write({ type: "metadata", url, date, concurrentTo: id, contentType: "message/http", body, headers })
        .catch(() => undefined); // If this write fails, so does that of the exchange, which reports it.
    }
    const positions = this.#writer.writeExchange({
      url,
      date,
      ipAddress: address?.replace(/%.*/, ""), // An IPv6 zone means nothing on another machine.
      response: { ...responsePart, id, headers: maskedFieldOf(stored.response) },
      request: { ...requestPart(stored.request, result.requestBody), headers: maskedFieldOf(stored.request) },
    });
    if (candidate && !original) {
      const responsePosition = positions.then(
        (position) => position.response,
        () => undefined,
      );
      this.#payloads?.add(candidate, responsePosition);
    }
    return { response, written: positions.then((position) => position.request) };
  }
}

/** Wraps a response in a record that is never written, so that it can be read like any archived response. */
function responseRecordOf(result: TransferResult, id: string, url: string, date: Date): ResponseRecord {
  const { response: block, truncated } = result;
  const versionLine = "WARC/1.1\r\n";
  const fields = [
    "WARC-Type: response",
    `WARC-Record-ID: <${id}>`,
    `WARC-Date: ${date.toISOString()}`,
    `WARC-Target-URI: ${url}`,
    "Content-Type: application/http",
  ];
  if (truncated) fields.push(`WARC-Truncated: ${truncated}`);
  const text = `${versionLine}${fields.join("\r\n")}\r\n\r\n`;
  const location = { file: url, offset: 0 };
  const headers = new Headers(text, scanFields(text, versionLine.length, true)!, location);
  const head = { version: "WARC/1.1", headers, size: 0, blockSize: block.size, quirks: () => [] };
  return detachedRecord(head, block, READ_CONTEXT, location) as ResponseRecord;
}

/** The response's payload digests, or `undefined` if it should be stored whole even when it repeats. */
async function revisitCandidateOf(response: ResponseRecord): Promise<DedupeCandidate | undefined> {
  const http = await response.http().catch(() => undefined);
  return candidateOf(response, http?.status === 200 ? 1 : MIN_ERROR_PAYLOAD_BYTES);
}

function revisitPart(storedHead: Uint8Array, original: DedupeOriginal): ExchangePart {
  return {
    type: "revisit",
    body: storedHead,
    payloadDigest: original.digest,
    refersTo: original.id,
    refersToUrl: original.url,
    refersToDate: original.date,
  };
}

function fullResponsePart(
  { response, responseHead, truncated }: TransferResult,
  stored: StoredMessage,
  candidate: DedupeCandidate | undefined,
): ExchangePart {
  if (stored.body === "replaced") return { body: fromByteString(stored.text), truncated };
  // Joining copies the whole body, which most responses do not need.
  const isHeadChanged = stored.masked.size > 0 || stored.text.length !== responseHead.bytes.length;
  const body = isHeadChanged
    ? joinBody(fromByteString(stored.text), response, responseHead.bytes.length)
    : joinBody(NO_BYTES, response, 0);
  return { body, payloadDigest: candidate?.indexed, truncated };
}

function requestPart(stored: StoredMessage, sentBody: Block): ExchangePart {
  const bytes = fromByteString(stored.text);
  if (stored.body === "unchanged") return { body: joinBody(bytes, sentBody, 0) };
  return { body: bytes, truncated: stored.body === "omitted" ? "unspecified" : undefined };
}

function maskedFieldOf({ masked }: StoredMessage): Record<string, string> {
  return masked.size > 0 ? { [MASKED_FIELD]: [...masked].join(", ") } : {};
}

/** A record body that consists of `prefix` and then of `block` from the offset `start`. */
function joinBody(prefix: Uint8Array, block: Block, start: number): BodyInit {
  if (block.size > MAX_BYTES_IN_MEMORY) return streamBody(prefix, block, start);
  const rest = block.peek(block.size).subarray(start);
  return prefix.length === 0 ? rest : concat([prefix, rest]);
}

async function* streamBody(prefix: Uint8Array, block: Block, start: number): AsyncIterable<Uint8Array> {
  yield prefix;
  yield* block.chunks(start);
}
