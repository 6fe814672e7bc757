// Replaces passwords, cookies and tokens in HTTP messages, because archives get shared.
// Everything here works on byte strings, and changes nothing but the secrets.
import { percentUnescape } from "../message/bytes.js";
import type { MediaType } from "../message/media-type.js";
import type { HttpMessageKind } from "./head.js";
import {
  documentParserFor,
  type FieldParser,
  formFields,
  lineFields,
  multipartFields,
  nestedParserFor,
  urlFields,
  wholeField,
} from "./masking/fields.js";
import { FIELD_LABEL, MASK } from "./masking/mask.js";
import {
  isCredentialCookie,
  isCredentialHeader,
  isSecretHeader,
  isSecretResponseHeader,
  isSessionCookie,
  kindOfField,
} from "./masking/names.js";
import { type TextContext, TextMasker } from "./masking/text-masker.js";
import { throughUtf8 } from "./masking/utf16.js";
import { decodeBase64Text, looksGenerated, looksRandom } from "./masking/values.js";
import type { AnswerKind } from "./masking/verdict.js";

/** Which cookies lose their values. `sessions` are those whose name or value looks like that of a session. */
type MaskedCookies = "all" | "sessions" | "none";

export interface MaskerOptions extends Partial<
  Pick<TextContext, "evidence" | "url" | "pageOrigin" | "sentPasswords">
> {
  /** The default is `all`. */
  readonly cookies?: MaskedCookies | undefined;
}

/** A header field. The groups are its name, its colon with any spaces, and its value with any folded lines. */
const HEADER_FIELD = /^([^\s:]+)([ \t]*:[ \t]*)(.*(?:\r?\n[ \t].*)*)/gm;
/** Headers that are needed to read a message, or are in nearly every one, and never hold a secret. */
const PLAIN_HEADER =
  /^(?:host|origin|date|server|connection|keep-alive|vary|expires|last-modified|cache-control|accept(?:-.*)?|sec-(?:ch|fetch)-.*|content-(?:type|length|encoding|range)|transfer-encoding)$/;
const URL_HEADER = /^(?:referer|location|content-location|link|refresh)$/;

/** Whether a request body of this type may be a form with a password in it. */
export function mayHoldPasswords(type: MediaType | undefined): boolean {
  return type === undefined || /urlencoded|multipart\/|json|graphql|[/+]xml|text\/plain/.test(type.essence);
}

function bodyParserFor(body: string, type: MediaType | undefined): FieldParser | undefined {
  const boundary = type?.type === "multipart" ? type.parameters.get("boundary") : undefined;
  if (boundary) return (text) => multipartFields(text, boundary);
  const parser = documentParserFor(body);
  if (parser) return parser;
  if (type?.essence === "application/x-www-form-urlencoded") return formFields;
  // A form that is sent as plain text has a field on each line.
  if (/^[^\s&=]{1,200}=[^&\r]*\r\n/.test(body)) return lineFields;
  if (/^[^\s&=?]{1,200}=/.test(body)) return formFields;
  return mayHoldPasswords(type) ? urlFields : undefined;
}

/** Masks the secrets in one HTTP message, and keeps a list of what it masked. */
export class Masker {
  /** What has been masked: the lower-case names of headers, and `FIELD_LABEL` for anything in a URL or a body. */
  readonly masked: Set<string> = new Set();
  /** Whether the URL or the body has a password, or asks for tokens in some other way. */
  isLogIn = false;
  readonly #options: MaskerOptions;

  /** Without `evidence`, it goes by names and shapes alone, and learns nothing. */
  constructor(options: MaskerOptions = {}) {
    this.#options = options;
  }

  /** Masks a URL or a request target. Its host is never changed. */
  url(text: string): string {
    const [origin = ""] = /^https?:\/\/[^/?#@]*(?=[/?#]|$)/.exec(text) ?? [];
    const rest = text.slice(origin.length);
    const base = rest.includes("=") && URL.canParse(origin) ? new URL(origin) : this.#options.url;
    return origin + this.#noteResult(this.#textMasker(false, undefined, base), rest, urlFields);
  }

  /** Masks the header fields of a head. Cookies keep their names and attributes, because replay may need them. */
  headers(head: string, kind: HttpMessageKind): string {
    return head.replace(HEADER_FIELD, (field, name: string, colon: string, value: string) => {
      const masked = value === "" ? value : this.#maskHeaderValue(name, value, kind);
      if (masked === value) return field;
      this.masked.add(name.toLowerCase());
      return name + colon + masked;
    });
  }

  /** Masks a request's body. */
  body(body: string, type: MediaType | undefined): string {
    return throughUtf8(body, (text) =>
      this.#noteResult(this.#textMasker(true), text, bodyParserFor(text, type)),
    );
  }

  /** Masks the tokens in the body of a response. */
  answer(body: string, type: MediaType | undefined, answer: AnswerKind): string {
    const bareToken = answer === "log-in" ? body.trim().replace(/^"(.*)"$/, "$1") : "";
    if (!looksRandom(bareToken) || nestedParserFor(bareToken) === formFields)
      return this.#noteResult(this.#textMasker(true, answer), body, bodyParserFor(body, type));
    this.#options.evidence?.tokens.add(bareToken);
    this.masked.add(FIELD_LABEL);
    return body.replace(bareToken, MASK);
  }

  #textMasker(isInBody: boolean, answer?: AnswerKind, url = this.#options.url): TextMasker {
    const { evidence, pageOrigin, sentPasswords = new Set() } = this.#options;
    return new TextMasker({ evidence, url, pageOrigin, sentPasswords, isInBody, answer });
  }

  #noteResult(masker: TextMasker, text: string, parser: FieldParser | undefined): string {
    const masked = masker.mask(text, parser);
    if (masked !== text) this.masked.add(FIELD_LABEL);
    this.isLogIn ||= masker.isLogIn;
    return masked;
  }

  #maskHeaderValue(name: string, value: string, kind: HttpMessageKind): string {
    const lowerCaseName = name.toLowerCase();
    if (PLAIN_HEADER.test(lowerCaseName)) return value;
    if (lowerCaseName === "cookie")
      return value.replace(/[^;]+/g, (cookie) => this.#maskCookie(cookie, false));
    if (/^set-cookie2?$/.test(lowerCaseName))
      return value.replace(/^[^;]+/, (cookie) => this.#maskCookie(cookie, /;\s*httponly/i.test(value)));
    if (kind === "request" ? isSecretHeader(name) : isSecretResponseHeader(name)) {
      this.#learnFromHeader(name, value.trim());
      return MASK;
    }
    if (URL_HEADER.test(lowerCaseName)) return new Masker(this.#options).url(value);
    return this.#textMasker(false).mask(value, wholeField);
  }

  #learnFromHeader(name: string, value: string): void {
    const { evidence } = this.#options;
    if (kindOfField(name) === "password") {
      evidence?.addSentPassword(value);
      this.isLogIn = true;
    }
    if (!isCredentialHeader(name)) return;
    const [, scheme = "", credential = value] = /^(\w+) +(\S+)$/.exec(value) ?? [];
    const userAndPassword = /^basic$/i.test(scheme) ? decodeBase64Text(credential) : undefined;
    if (userAndPassword === undefined) {
      evidence?.tokens.add(credential);
      return;
    }
    const [user = ""] = userAndPassword.split(":", 1);
    // Some services take their key as the user name, with no password.
    evidence?.addSentPassword(userAndPassword.slice(user.length + 1) || user);
    evidence?.passwords.add(credential);
  }

  /** Masks one `name=value`. Many cookies hold ordinary data such as a path, so only a session's value is learned. */
  #maskCookie(cookie: string, isHttpOnly: boolean): string {
    const { cookies = "all", evidence } = this.#options;
    const valueStart = cookie.indexOf("=") + 1;
    const name = cookie.slice(0, valueStart);
    const value = cookie
      .slice(valueStart)
      .trim()
      .replace(/^"(.*)"$/, "$1");
    const isMasked =
      cookies === "all" || (cookies === "sessions" && (isSessionCookie(name) || looksRandom(value)));
    if (!isMasked) return name + this.#textMasker(false).mask(cookie.slice(valueStart), undefined);
    const isSession = isSessionCookie(name)
      ? looksRandom(value) || (isCredentialCookie(name) && looksGenerated(value))
      : isHttpOnly && looksRandom(value);
    if (isSession) evidence?.tokens.add(percentUnescape(value));
    return name + MASK;
  }
}
