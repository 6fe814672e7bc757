import { nodePlatform } from "../codecs/node/platform.js";
import type { Block } from "../message/block.js";
import { concat, fromByteString, MIB, NO_BYTES, percentEscape, toByteString } from "../message/bytes.js";
import { scanFields } from "../message/fields.js";
import { Headers } from "../message/headers.js";
import { resolveLimits } from "../message/limits.js";
import { MediaType } from "../message/media-type.js";
import { type Candidate, candidateOf } from "../tools/dedupe/identity.js";
import { type Original, SeenOriginals } from "../tools/dedupe/originals.js";
import { looseRecord, type ResponseRecord } from "../warc/record-types.js";
import { newId } from "../write/fields.js";
import type { Written } from "../write/files.js";
import type { BodyInit, ExchangePart } from "../write/new-record.js";
import type { WarcWriter } from "../write/writer.js";
import { Masker, mayHoldPasswords } from "../http/masking.js";
import type { Outgoing, Transferred } from "./transfer.js";

/** The payloads that are already stored. */
export interface Originals {
  find(candidate: Candidate): Original | undefined;
  /** `written` resolves when the record is in the file, or with `undefined` if that fails. */
  add(candidate: Candidate, written: Promise<Written | undefined>): void;
}

export interface Archived {
  /** The response as it arrived: unmasked, and whole even if a revisit was written. */
  readonly response: ResponseRecord;
  readonly revisit: boolean;
  /** Where the exchange's last record went. */
  readonly written: Promise<Written>;
}

const CONTEXT = { limits: resolveLimits(), platform: nodePlatform, warn: undefined };
/** The field that lists what was masked in a record. */
const MASKED_FIELD = "Masked-Credentials";
/** The 1xx responses before a final one. */
const INTERIM = /^(?:HTTP\/1\.\d 1\d\d.*\r?\n(?:.+\r?\n)*\r?\n)+(?=HTTP\/)/;
const MAX_MASKABLE = 64 * MIB;
/** An error page or a redirect shorter than this is not worth a revisit. */
const MINIMUM_OTHER = 256;

function headersOf(text: string, file: string): Headers {
  return new Headers(text, scanFields(text, text.indexOf("\n") + 1, true)!, { file, offset: 0 });
}

function bodyOf(prefix: Uint8Array, block: Block, from: number): BodyInit {
  if (block.size <= 4 * MIB) {
    const rest = block.peek(block.size).subarray(from);
    return prefix.length === 0 ? rest : concat([prefix, rest]);
  }
  return (async function* () {
    yield prefix;
    yield* block.chunks(from);
  })();
}

/** Turns transfers into linked records: masked where they hold credentials, and as revisits where they repeat. */
export class Archiver {
  readonly #writer: WarcWriter;
  readonly #originals: Originals | undefined;

  constructor(writer: WarcWriter, originals: Originals | boolean) {
    this.#writer = writer;
    this.#originals = originals === true ? new SeenOriginals(200_000) : originals || undefined;
  }

  async archive(
    request: Outgoing,
    transferred: Transferred,
    about: { date: Date; address: string | undefined; mask: boolean | "request" },
  ): Promise<Archived> {
    const { response: block, head, truncated } = transferred;
    const ours = new Masker();
    const theirs = new Masker();
    const target = request.head.split(/[ \t]+/, 2)[1] ?? "";
    const sentUrl =
      request.url.origin + (target.startsWith("/") ? target.replace(/[^!-~]/g, percentEscape) : "/");
    const url = about.mask ? theirs.url(sentUrl) : sentUrl;
    const id = newId();
    const fields = [
      `WARC-Type: response`,
      `WARC-Record-ID: <${id}>`,
      `WARC-Date: ${about.date.toISOString()}`,
      `WARC-Target-URI: ${url}`,
      "Content-Type: application/http",
    ];
    const headers = headersOf(
      `WARC/1.1\r\n${fields.join("\r\n")}\r\n${truncated ? `WARC-Truncated: ${truncated}\r\n` : ""}\r\n`,
      url,
    );
    const draft = { version: "WARC/1.1", headers, size: 0, blockSize: block.size, quirks: () => [] };
    const response = looseRecord(draft, block, CONTEXT, { file: url, offset: 0 }) as ResponseRecord;

    const sent = await this.#request(request, transferred.sentBody, about.mask ? ours : undefined);
    const succeeded = (await response.http().catch(() => undefined))?.status === 200;
    const candidate = this.#originals && (await candidateOf(response, succeeded ? 1 : MINIMUM_OTHER));
    const original = candidate && this.#originals?.find(candidate);
    // A password in the request is a login, and the cookie that answers it is as good as the password.
    const hidesCookies = about.mask === true || ours.masked.size > 0;
    const heads = toByteString(head.bytes);
    const interim = heads.slice(0, INTERIM.exec(heads)?.[0].length ?? 0);
    const hidden = (text: string): Uint8Array =>
      fromByteString(hidesCookies ? theirs.head(text, "response") : text);
    const storedHead = hidden(heads.slice(interim.length));
    const stored: ExchangePart = original
      ? {
          type: "revisit",
          body: storedHead,
          payloadDigest: original.digest,
          refersTo: original.id,
          refersToUrl: original.url,
          refersToDate: original.date,
        }
      : {
          body:
            theirs.masked.size > 0 || interim
              ? bodyOf(storedHead, block, head.bytes.length)
              : bodyOf(NO_BYTES, block, 0),
          payloadDigest: candidate?.indexed,
          truncated,
        };

    const noted = ({ masked }: Masker): Record<string, string> =>
      masked.size > 0 ? { [MASKED_FIELD]: [...masked].join(", ") } : {};
    if (interim) {
      // Other tools would take the first head in a response record for the response. A failure here fails the exchange too.
      const record = {
        type: "metadata",
        url,
        date: about.date,
        concurrentTo: id,
        contentType: "message/http",
        body: hidden(interim),
      };
      this.#writer.write({ ...record, headers: noted(theirs) }).catch(() => undefined);
    }
    const both = this.#writer.writeExchange({
      url,
      date: about.date,
      ipAddress: about.address?.replace(/%.*/, ""),
      response: { ...stored, id, headers: noted(theirs) },
      request: { ...sent, headers: noted(ours) },
    });
    if (candidate && !original)
      this.#originals?.add(
        candidate,
        both.then(
          (places) => places.response,
          () => undefined,
        ),
      );
    return { response, revisit: original !== undefined, written: both.then((places) => places.request) };
  }

  async #request({ head }: Outgoing, body: Block, masker: Masker | undefined): Promise<ExchangePart> {
    const stored = masker?.head(head, "request") ?? head;
    const headers = headersOf(head, "<request>");
    const isForm =
      body.size > 0 &&
      (body.size <= 4 * MIB || mayHoldPasswords(MediaType.parse(headers.first("Content-Type"))));
    if (!masker || !isForm) return { body: bodyOf(fromByteString(stored), body, 0) };
    if (body.size > MAX_MASKABLE || headers.has("Content-Encoding")) {
      // It cannot be searched for passwords, so it is left out.
      masker.masked.add("body");
      return { body: fromByteString(stored), truncated: "unspecified" };
    }
    return { body: masker.withBody(stored, headers, body.peek(body.size)) };
  }
}
