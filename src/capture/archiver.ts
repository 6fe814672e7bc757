// Turns a finished transfer into linked WARC records, with credentials masked and repeated payloads as revisits.
import { nodePlatform } from "../codecs/node/platform.js";
import { Masker, mayHoldPasswords } from "../http/masking.js";
import type { Block } from "../message/block.js";
import { concat, fromByteString, MIB, NO_BYTES, percentEscape, toByteString } from "../message/bytes.js";
import { scanFields } from "../message/fields.js";
import { Headers } from "../message/headers.js";
import { resolveLimits } from "../message/limits.js";
import { MediaType } from "../message/media-type.js";
import { type DedupeCandidate, candidateOf } from "../tools/dedupe/identity.js";
import type { DedupeOriginal } from "../tools/dedupe/originals.js";
import { detachedRecord, type ResponseRecord } from "../warc/record-types.js";
import { newId } from "../write/fields.js";
import type { Written } from "../write/files.js";
import type { BodyInit, ExchangePart } from "../write/new-record.js";
import type { WarcWriter } from "../write/writer.js";
import type { OutgoingHead, OutgoingRequest } from "./request.js";
import type { TransferResult } from "./transfer.js";

/** The payloads that are already stored, and that a revisit record can therefore refer to. */
export interface PayloadIndex {
  find(candidate: DedupeCandidate): DedupeOriginal | undefined;
  /** Adds a payload. `written` resolves when its record is in the file, or with `undefined` if writing fails. */
  add(candidate: DedupeCandidate, written: Promise<Written | undefined>): void;
}

/**
 * Which credentials are masked in the archive.
 *
 * - `none`: nothing is masked.
 * - `request`: those in the request. The response's cookies are masked only if the request turns out to hold some.
 * - `exchange`: those in the request, and the cookies that the response sets.
 */
export type MaskingMode = "none" | "request" | "exchange";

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

const RECORD_CONTEXT = { limits: resolveLimits(), platform: nodePlatform, warn: undefined };
/** The WARC field that lists what was masked in a record. */
const MASKED_FIELD = "Masked-Credentials";
/** Matches the 1xx responses that come before a final one. */
const INTERIM_RESPONSES = /^(?:HTTP\/1\.\d 1\d\d.*\r?\n(?:.+\r?\n)*\r?\n)+(?=HTTP\/)/;
/** A larger block goes to the writer as a stream. */
const MAX_BYTES_IN_MEMORY = 4 * MIB;
/** A request body up to this size is searched for passwords, whatever its media type. */
const ALWAYS_SEARCHED_BYTES = 4 * MIB;
/** A larger form cannot be searched for passwords. */
const MAX_SEARCHED_BYTES = 64 * MIB;
/** The payload of an error page or a redirect must be this long to be worth a revisit record. */
const MIN_ERROR_PAYLOAD_BYTES = 256;

/** Writes the records of each exchange. */
export class Archiver {
  readonly #writer: WarcWriter;
  readonly #payloads: PayloadIndex | undefined;

  /** Without `payloads`, no revisit records are written. */
  constructor(writer: WarcWriter, payloads: PayloadIndex | undefined) {
    this.#writer = writer;
    this.#payloads = payloads;
  }

  /** Queues an exchange's records for writing. It does not wait until they are written. */
  async archive(
    request: OutgoingRequest,
    result: TransferResult,
    { date, address, masking }: ExchangeDetails,
  ): Promise<ArchivedExchange> {
    const requestMasker = new Masker();
    const responseMasker = new Masker();
    const url = masking === "none" ? sentUrlOf(request) : responseMasker.url(sentUrlOf(request));
    const id = newId();
    const response = responseRecordOf(result, id, url, date);
    const requestPart =
      masking === "none"
        ? { body: joinBody(request.head.bytes, result.requestBody, 0) }
        : maskedRequestPart(request.head, result.requestBody, requestMasker);

    const candidate = this.#payloads && (await revisitCandidateOf(response));
    // Nothing is awaited from here on, so two equal payloads that arrive together cannot both become originals.
    const original = candidate && this.#payloads?.find(candidate);

    // A request with a password is a login, and the cookie that answers it is as secret as the password.
    const masksCookies = masking === "exchange" || requestMasker.masked.size > 0;
    const storedBytesOf = (head: string): Uint8Array =>
      fromByteString(masksCookies ? responseMasker.head(head, "response") : head);
    const { interimHeads, finalHead } = splitHeads(result.responseHead.bytes);
    const storedHead = storedBytesOf(finalHead);
    const isHeadChanged = responseMasker.masked.size > 0 || interimHeads !== "";
    const responsePart = original
      ? revisitPart(storedHead, original)
      : fullResponsePart(result, isHeadChanged ? storedHead : undefined, candidate);

    if (interimHeads !== "") {
      // Other tools would take the first head in a response record for the response, so these get their own record.
      const body = storedBytesOf(interimHeads);
      const headers = maskedFieldOf(responseMasker);
      this.#writer
        .write({ type: "metadata", url, date, concurrentTo: id, contentType: "message/http", body, headers })
        .catch(() => undefined); // If this write fails, so does that of the exchange, which reports it.
    }
    const positions = this.#writer.writeExchange({
      url,
      date,
      ipAddress: address?.replace(/%.*/, ""), // An IPv6 zone means nothing on another machine.
      response: { ...responsePart, id, headers: maskedFieldOf(responseMasker) },
      request: { ...requestPart, headers: maskedFieldOf(requestMasker) },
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

/** The URL as the request line had it, which may differ from how the URL parser normalises it. */
function sentUrlOf({ url, head: { target } }: OutgoingRequest): string {
  return url.origin + (target.startsWith("/") ? target.replace(/[^!-~]/g, percentEscape) : "/");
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
  return detachedRecord(head, block, RECORD_CONTEXT, location) as ResponseRecord;
}

/** The response's payload digests, or `undefined` if it should be stored whole even when it repeats. */
async function revisitCandidateOf(response: ResponseRecord): Promise<DedupeCandidate | undefined> {
  const http = await response.http().catch(() => undefined);
  return candidateOf(response, http?.status === 200 ? 1 : MIN_ERROR_PAYLOAD_BYTES);
}

function splitHeads(bytes: Uint8Array): { interimHeads: string; finalHead: string } {
  const text = toByteString(bytes);
  const interimHeads = INTERIM_RESPONSES.exec(text)?.[0] ?? "";
  return { interimHeads, finalHead: text.slice(interimHeads.length) };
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

/** `changedHead`, if there is one, is stored in place of the head that arrived. */
function fullResponsePart(
  { response, responseHead, truncated }: TransferResult,
  changedHead: Uint8Array | undefined,
  candidate: DedupeCandidate | undefined,
): ExchangePart {
  const body = changedHead
    ? joinBody(changedHead, response, responseHead.bytes.length)
    : joinBody(NO_BYTES, response, 0);
  return { body, payloadDigest: candidate?.indexed, truncated };
}

function maskedRequestPart({ bytes, headers }: OutgoingHead, body: Block, masker: Masker): ExchangePart {
  const maskedHead = masker.head(toByteString(bytes), "request");
  const mayBeForm =
    body.size > 0 &&
    (body.size <= ALWAYS_SEARCHED_BYTES || mayHoldPasswords(MediaType.parse(headers.first("Content-Type"))));
  if (!mayBeForm) return { body: joinBody(fromByteString(maskedHead), body, 0) };
  if (body.size > MAX_SEARCHED_BYTES || headers.has("Content-Encoding")) {
    // This body cannot be searched for passwords, so it is left out.
    masker.masked.add("body");
    return { body: fromByteString(maskedHead), truncated: "unspecified" };
  }
  return { body: masker.withBody(maskedHead, headers, body.peek(body.size)) };
}

function maskedFieldOf({ masked }: Masker): Record<string, string> {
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
