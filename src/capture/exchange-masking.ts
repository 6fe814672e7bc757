// Decides what is stored of an exchange, and learns from it what to mask in later ones.
import { Masker, type MaskerOptions, mayHoldPasswords } from "../http/masking.js";
import type { Evidence } from "../http/masking/evidence.js";
import { FIELD_LABEL } from "../http/masking/mask.js";
import { isTokenPath } from "../http/masking/names.js";
import type { AnswerKind } from "../http/masking/verdict.js";
import { fromByteString, KIB, looksLikeText, MIB, toByteString } from "../message/bytes.js";
import { MediaType } from "../message/media-type.js";
import { type Content, contentOf, withContent } from "./message-content.js";
import { passwordInputsIn } from "./password-inputs.js";
import { type OutgoingRequest, sentUrlOf } from "./request.js";
import type { TransferResult } from "./transfer.js";

/**
 * What is masked in the archive. Except with `none`, all secrets other than cookies are.
 *
 * - `none`: nothing.
 * - `request`: the request's cookies. The response's are masked once any request has held a secret.
 * - `sessions`: the cookies that look like a session's, and all that the answer to a log-in sets.
 * - `exchange`: all cookies.
 */
export type MaskingMode = "none" | "request" | "sessions" | "exchange";

/** How a request or a response is to be stored. Its texts are byte strings. */
export interface StoredMessage {
  readonly text: string;
  /** Whether the body that was transferred follows `text`, is replaced by the end of `text`, or is left out. */
  readonly body: "unchanged" | "replaced" | "omitted";
  /** What was masked. */
  readonly masked: ReadonlySet<string>;
}

export interface StoredExchange {
  readonly url: string;
  readonly request: StoredMessage;
  readonly response: StoredMessage;
  /** The 1xx responses before the final one, if there were any. */
  readonly interimHeads: string;
}

/** Matches the 1xx responses that come before a final one. */
const INTERIM_RESPONSES = /^(?:HTTP\/1\.\d 1\d\d.*\r?\n(?:.+\r?\n)*\r?\n)+(?=HTTP\/)/;
/** Matches the form with which an identity provider's page passes a log-in on to a site. */
const HANDOVER_FORM = /<input\b[^<>]{0,200}\bname=["']?(?:SAMLResponse|id_token|access_token|wresult)\b/i;
const HANDOVER_NAME = /SAMLResponse|id_token|access_token|wresult/;
/** A request body up to this size is searched for passwords, whatever its media type. */
const ALWAYS_SEARCHED_BYTES = 4 * MIB;
/** A larger form cannot be searched for passwords. */
const MAX_REQUEST_BYTES = 64 * MIB;
/** How much of a response is searched for forms and tokens. */
const MAX_RESPONSE_BYTES = 16 * MIB;
const NOTHING_MASKED: ReadonlySet<string> = new Set();

function splitHeads(bytes: Uint8Array): { interimHeads: string; finalHead: string } {
  const text = toByteString(bytes);
  const interimHeads = INTERIM_RESPONSES.exec(text)?.[0] ?? "";
  return { interimHeads, finalHead: text.slice(interimHeads.length) };
}

/** An exchange as it was transferred. */
export function unmaskedExchange(request: OutgoingRequest, result: TransferResult): StoredExchange {
  const { interimHeads, finalHead } = splitHeads(result.responseHead.bytes);
  return {
    url: sentUrlOf(request.url, request.head.target),
    request: { text: toByteString(request.head.bytes), body: "unchanged", masked: NOTHING_MASKED },
    response: { text: finalHead, body: "unchanged", masked: NOTHING_MASKED },
    interimHeads,
  };
}

/** Masks one exchange. */
export class ExchangeMasker {
  readonly #request: OutgoingRequest;
  readonly #result: TransferResult;
  readonly #mode: MaskingMode;
  readonly #evidence: Evidence;

  constructor(request: OutgoingRequest, result: TransferResult, mode: MaskingMode, evidence: Evidence) {
    this.#request = request;
    this.#result = result;
    this.#mode = mode;
    this.#evidence = evidence;
  }

  async mask(): Promise<StoredExchange> {
    const { url, head } = this.#request;
    const [pageOrigin] = /^https?:\/\/[^/]+/.exec(head.headers.first("Origin") ?? "") ?? [];
    const options = { evidence: this.#evidence, url, pageOrigin, sentPasswords: new Set<string>() };
    const requestMasker = new Masker({ ...options, cookies: this.#mode === "sessions" ? "sessions" : "all" });
    const requestContent = await this.#requestContent();
    const request = this.#untilSettled(() => this.#maskRequest(requestMasker, requestContent));
    if (request.masked.size > 0) this.#evidence.hasSentSecret = true;

    const { isLogIn } = requestMasker;
    const responseMasker = new Masker({ ...options, cookies: this.#responseCookies(isLogIn) });
    // Replay reads only the response record, and needs to know that the request it answers was masked.
    if (request.masked.has(FIELD_LABEL)) responseMasker.masked.add(FIELD_LABEL);
    const responseContent = await this.#responseContent(isLogIn);
    const { interimHeads, finalHead } = splitHeads(this.#result.responseHead.bytes);
    const response = this.#untilSettled(() =>
      this.#maskResponse(responseMasker, finalHead, responseContent, isLogIn),
    );
    return {
      url: sentUrlOf(url, request.target),
      request,
      response,
      interimHeads: responseMasker.headers(interimHeads, "response"),
    };
  }

  /** A secret that is found late in a message may also be earlier in it, so the message is then masked again. */
  #untilSettled<T>(maskMessage: () => T): T {
    const knownBefore = this.#evidence.valueCount;
    const message = maskMessage();
    return this.#evidence.valueCount === knownBefore ? message : maskMessage();
  }

  /** The request's body, or `undefined` if there is none or it is a large file. */
  async #requestContent(): Promise<Content | undefined> {
    const { headers } = this.#request.head;
    const body = this.#result.requestBody;
    if (body.size === 0) return undefined;
    const isFile = !mayHoldPasswords(MediaType.parse(headers.first("Content-Type")));
    if (isFile && body.size > ALWAYS_SEARCHED_BYTES) return undefined;
    if (body.size > MAX_REQUEST_BYTES) return { text: "", isWhole: false };
    return contentOf(headers, body, 0, MAX_REQUEST_BYTES);
  }

  #maskRequest(masker: Masker, content: Content | undefined): StoredMessage & { target: string } {
    const { bytes, headers, target: sentTarget } = this.#request.head;
    const { masked } = masker;
    const target = masker.url(sentTarget);
    const sentHead = toByteString(bytes);
    const [method = ""] = /^\S+\s+/.exec(sentHead) ?? [];
    const lineEnd = sentHead.indexOf("\n");
    const version = sentHead.slice(method.length + sentTarget.length, lineEnd);
    const head = method + target + version + masker.headers(sentHead.slice(lineEnd), "request");
    if (content && !content.isWhole) {
      // This body cannot be searched for passwords, so it is left out.
      masked.add("body");
      return { target, text: head, body: "omitted", masked };
    }
    const body = content && masker.body(content.text, MediaType.parse(headers.first("Content-Type")));
    if (body === undefined || body === content?.text)
      return { target, text: head, body: "unchanged", masked };
    return { target, text: withContent(head, headers, body), body: "replaced", masked };
  }

  #responseCookies(isLogIn: boolean): MaskerOptions["cookies"] {
    if (this.#mode === "exchange" || isLogIn) return "all";
    if (this.#mode === "sessions") return "sessions";
    return this.#evidence.hasSentSecret ? "all" : "none";
  }

  get #responseType(): MediaType | undefined {
    return MediaType.parse(this.#result.responseHead.headers.first("Content-Type"));
  }

  get #isPage(): boolean {
    return this.#responseType?.essence.includes("html") ?? true;
  }

  /** Whether the request is of a kind that is often answered with tokens, although it has no password field. */
  get #mayAskForTokens(): boolean {
    const { url, head } = this.#request;
    return isTokenPath(url.pathname) || /^basic /i.test(head.headers.first("Authorization") ?? "");
  }

  /** The response's body, if it is text that may have a form or a token. Its password inputs are learned. */
  async #responseContent(isLogIn: boolean): Promise<Content | undefined> {
    const { response, responseHead } = this.#result;
    const { headers, bytes } = responseHead;
    const mayHoldTokens = isLogIn || this.#mayAskForTokens || headers.has("Location");
    // Older servers label their JSON as a script.
    const isData =
      mayHoldPasswords(this.#responseType) || (isLogIn && this.#responseType?.essence.endsWith("javascript"));
    const isSearched = this.#isPage || (mayHoldTokens && isData);
    if (!isSearched || response.size === bytes.length) return undefined;
    const content = await contentOf(headers, response, bytes.length, MAX_RESPONSE_BYTES);
    if (!looksLikeText(fromByteString(content.text.slice(0, KIB)))) return undefined;
    if (this.#isPage)
      for (const input of passwordInputsIn(content.text, this.#request.url)) this.#evidence.addInput(input);
    return content;
  }

  #answerKind(text: string, masker: Masker, isLogIn: boolean): AnswerKind | undefined {
    const isMarkup = this.#isPage && /^\s*</.test(text);
    // The body of a redirect usually repeats its target.
    if (isLogIn || masker.masked.has("location")) return isMarkup ? "log-in-page" : "log-in";
    if (isMarkup) return HANDOVER_NAME.test(text) && HANDOVER_FORM.test(text) ? "log-in-page" : undefined;
    return this.#mayAskForTokens ? "possible-log-in" : undefined;
  }

  #maskResponse(
    masker: Masker,
    sentHead: string,
    content: Content | undefined,
    isLogIn: boolean,
  ): StoredMessage {
    const { masked } = masker;
    const head = masker.headers(sentHead, "response");
    // What is too large to search is a download, and to store only its start would lose the rest.
    const text = content && content.text.length < MAX_RESPONSE_BYTES ? content.text : "";
    const answer = text === "" ? undefined : this.#answerKind(text, masker, isLogIn);
    const body = answer ? masker.answer(text, this.#responseType, answer) : text;
    if (body === text) return { text: head, body: "unchanged", masked };
    masked.add("body");
    return { text: withContent(head, this.#result.responseHead.headers, body), body: "replaced", masked };
  }
}
