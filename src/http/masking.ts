// Replaces passwords, cookies and tokens in HTTP messages, because archives get shared.
// Everything here works on byte strings, and changes nothing but the secrets.
import { concat, fromByteString, percentUnescape, toByteString } from "../message/bytes.js";
import type { Headers } from "../message/headers.js";
import { MediaType } from "../message/media-type.js";
import { ChunkDecoder } from "./chunked.js";
import type { HttpMessageKind } from "./head.js";

const MASK = "masked";

const SECRET_HEADER_NAME = /^(?!sec-).*(?:auth|cookie|credential|key$|token|secret|passw|session)/i;
/** A masked URL can no longer be looked up, so a query parameter is masked only if its name leaves no doubt. */
const SECRET_QUERY_NAME =
  /passw|passphrase|passcode|pwd|^pass$|client_?secret|api[_-]?key|(?:access|refresh|auth)_?token/i;
/** In a request's body, more names count as secret. */
const SECRET_BODY_NAME = new RegExp(
  `${SECRET_QUERY_NAME.source}|secret|pass(?![a-z])|(?<![a-z])(?:pw|pin|otp)(?![a-z])`,
  "i",
);

/** A header field. The groups are its name, its colon with any spaces, and its value with any folded lines. */
const HEADER_FIELD = /^([^\s:]+)([ \t]*:[ \t]*)(.*(?:\r?\n[ \t].*)*)/gm;
/** A field of a query or a URL-encoded form. The groups are its name and its value. */
const FORM_FIELD = /(?<=^|&)([^&=]{1,200})=([^&]+)/g;
/** An XML start tag and the text after it. The groups are the tag, its name and the text. */
const XML_TAG_AND_TEXT = /(<([\w:-]{1,100})(?: [^<>]*)?>)([^<]+)/g;
/** A JSON key, up to the start of a value that is a string, number, array or object. The group is its name. */
const JSON_KEY = /"([^"\\]{1,100})"\s*:\s*(?=["\d[{])/g;
/** A key of JSON that is nested in a string, where its quotes may be escaped. The group is its name. */
const NESTED_JSON_KEY = /"([^"\\]{1,100})\\*" ?:/g;

/** Whether a request header with this name usually carries a credential. */
export function isSecretHeader(name: string): boolean {
  return SECRET_HEADER_NAME.test(name);
}

/** Whether a request body of this type may be a form with a password in it. */
export function mayHoldPasswords(type: MediaType | undefined): boolean {
  return type === undefined || /urlencoded|multipart\/|json|\/(?:soap\+)?xml|text\/plain/.test(type.essence);
}

/** Masks the secrets in one HTTP message, and keeps a list of what it masked. */
export class Masker {
  /** What has been masked: the lower-case names of headers, and "password-field" for any field of a query or body. */
  readonly masked: Set<string> = new Set();

  /** Masks the secret query parameters of a URL or a request target. */
  url(text: string): string {
    const queryStart = text.indexOf("?") + 1;
    if (queryStart === 0) return text;
    return text.slice(0, queryStart) + this.#maskForm(text.slice(queryStart), SECRET_QUERY_NAME);
  }

  /** Masks a message's head. Cookies keep their names and attributes, because replay may need them. */
  head(text: string, kind: HttpMessageKind): string {
    const masked = text.replace(
      HEADER_FIELD,
      (_, name: string, colon: string, value: string) =>
        name + colon + this.#maskHeaderValue(name, value, kind),
    );
    if (kind === "response") return masked;
    return masked.replace(/^(\S+ )(\S+)/, (_, method: string, target: string) => method + this.url(target));
  }

  /**
   * Masks a request's body, and joins it to a head that is already masked. If the body changes, its `Content-Length`
   * or its chunking is updated to match.
   */
  withBody(head: string, headers: Headers, rawBody: Uint8Array): Uint8Array {
    const isChunked = headers.contains("Transfer-Encoding", "chunked");
    const body = toByteString(isChunked ? withoutChunking(rawBody) : rawBody);
    const masked = this.body(body, MediaType.parse(headers.first("Content-Type")));
    if (masked === body) return concat([fromByteString(head), rawBody]);
    if (isChunked) return fromByteString(`${head}${masked.length.toString(16)}\r\n${masked}\r\n0\r\n\r\n`);
    return fromByteString(head.replace(/^(content-length[ \t]*:[ \t]*)\d+/im, `$1${masked.length}`) + masked);
  }

  /** Masks the secret fields of a request body that is a form, JSON or XML. */
  body(body: string, type: MediaType | undefined): string {
    const boundary = type?.type === "multipart" ? type.parameters.get("boundary") : undefined;
    if (boundary) {
      const parts = body.split(`--${boundary}`);
      return parts.map((part) => this.#maskMultipartPart(part)).join(`--${boundary}`);
    }
    // Scripts send JSON under any media type, so the first character decides.
    if (/^\s*[[{]/.test(body)) return this.#maskJson(body);
    if (/^\s*</.test(body)) return this.#maskXml(body);
    return mayHoldPasswords(type) ? this.#maskForm(body, SECRET_BODY_NAME) : body;
  }

  #maskHeaderValue(name: string, value: string, kind: HttpMessageKind): string {
    const lowerCaseName = name.toLowerCase();
    if (lowerCaseName === "referer" || lowerCaseName === "location") {
      const withoutUserInfo = value.replace(/^(\w+:\/\/)[^/?#]*@/, "$1");
      if (withoutUserInfo !== value) this.masked.add(lowerCaseName);
      return this.url(withoutUserInfo);
    }
    const setsCookie = lowerCaseName.startsWith("set-cookie");
    const isSecret = kind === "request" ? isSecretHeader(name) : setsCookie;
    if (!isSecret || value === "") return value;
    this.masked.add(lowerCaseName);
    if (setsCookie) return value.replace(/^([^;=]*=)?[^;]*/, `$1${MASK}`);
    if (lowerCaseName === "cookie") return value.split(";").map(maskCookieValue).join(";");
    return MASK;
  }

  #maskMultipartPart(part: string): string {
    const headEnd = part.indexOf("\r\n\r\n");
    if (headEnd < 0) return part;
    const head = part.slice(0, headEnd);
    const name = /[; ]name="?([^";\r]*)/i.exec(head)?.[1];
    if (name === undefined || !this.#noteIfSecret(name, SECRET_BODY_NAME)) return part;
    return `${head}\r\n\r\n${MASK}\r\n`;
  }

  #maskXml(xml: string): string {
    return xml.replace(XML_TAG_AND_TEXT, (match, tag: string, name: string, text: string) =>
      text.trim() !== "" && this.#noteIfSecret(name, SECRET_BODY_NAME) ? tag + MASK : match,
    );
  }

  #maskJson(json: string): string {
    let result = "";
    let copiedUpTo = 0;
    for (const key of json.matchAll(JSON_KEY)) {
      // This key is inside a value that has already been masked.
      if (key.index < copiedUpTo) continue;
      const valueStart = key.index + key[0].length;
      const isSecret =
        this.#noteIfSecret(key[1]!, SECRET_BODY_NAME) ||
        this.#noteIfNestedSecret(nestedJsonAt(json, valueStart), SECRET_BODY_NAME);
      if (!isSecret) continue;
      result += `${json.slice(copiedUpTo, valueStart)}"${MASK}"`;
      copiedUpTo = jsonValueEnd(json, valueStart);
    }
    return result + json.slice(copiedUpTo);
  }

  #maskForm(form: string, secretNames: RegExp): string {
    return form.replace(FORM_FIELD, (field, name: string, value: string) => {
      const isSecret =
        this.#noteIfSecret(name, secretNames) ||
        this.#noteIfNestedSecret(percentUnescape(value), secretNames);
      return isSecret ? `${name}=${MASK}` : field;
    });
  }

  /** Whether a value is itself JSON with a secret field. If so, that is noted in `masked`. */
  #noteIfNestedSecret(value: string, secretNames: RegExp): boolean {
    for (const [, name] of value.matchAll(NESTED_JSON_KEY)) {
      if (this.#noteIfSecret(name!, secretNames)) return true;
    }
    return false;
  }

  /** Whether a field's name marks its value as secret. If so, that is noted in `masked`. */
  #noteIfSecret(name: string, secretNames: RegExp): boolean {
    const unescaped = percentUnescape(name);
    const camelCaseSplit = unescaped.replace(/(?<=[a-z])(?=[A-Z])/g, "_");
    const isSecret = secretNames.test(unescaped) || secretNames.test(camelCaseSplit);
    if (isSecret) this.masked.add("password-field");
    return isSecret;
  }
}

function maskCookieValue(cookie: string): string {
  return cookie.slice(0, cookie.indexOf("=") + 1) + MASK;
}

function withoutChunking(body: Uint8Array): Uint8Array {
  const chunks: Uint8Array[] = [];
  new ChunkDecoder().push(body, (data) => chunks.push(data));
  return concat(chunks);
}

/** Returns the JSON value at `start` if it is a string that holds an object or an array, and otherwise "". */
function nestedJsonAt(json: string, start: number): string {
  const holdsJson = json.startsWith('"{', start) || json.startsWith('"[', start);
  return holdsJson ? json.slice(start, jsonValueEnd(json, start)) : "";
}

/** Returns the index just after the JSON string, number, array or object that starts at `start`. */
function jsonValueEnd(json: string, start: number): number {
  let index = start;
  while (/[\d.]/.test(json.charAt(index))) index++;
  const isNumber = index > start;
  if (isNumber) return index;

  let depth = 0;
  let inString = false;
  do {
    const char = json[index];
    if (char === '"') inString = !inString;
    else if (inString && char === "\\") index++;
    else if (!inString && (char === "[" || char === "{")) depth++;
    else if (!inString && (char === "]" || char === "}")) depth--;
    index++;
  } while (index < json.length && (inString || depth > 0));
  return index;
}
