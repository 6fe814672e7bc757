import { ChunkDecoder } from "./chunked.js";
import { concat, fromByteString, percentUnescape, toByteString } from "../message/bytes.js";
import type { Headers } from "../message/headers.js";
import { MediaType } from "../message/media-type.js";

/* Archives get shared. Everything here works on byte strings, and changes nothing but the secrets. */

const MASK = "masked";
const SECRET_HEADER = /^(?!sec-).*(?:auth|cookie|credential|key$|token|secret|passw|session)/i;
/** A masked URL can no longer be looked up, so in a query only names that leave no doubt count. */
const SECRET_PARAMETER =
  /passw|passphrase|passcode|pwd|^pass$|client_?secret|api[_-]?key|(?:access|refresh|auth)_?token/i;
const SECRET_FIELD = new RegExp(
  `${SECRET_PARAMETER.source}|secret|pass(?![a-z])|(?<![a-z])(?:pw|pin|otp)(?![a-z])`,
  "i",
);

export function isSecretHeader(name: string): boolean {
  return SECRET_HEADER.test(name);
}

/** Where the JSON string, number, array or object at `start` ends. */
function valueEnd(text: string, start: number): number {
  let at = start;
  let depth = 0;
  while (/[\d.]/.test(text.charAt(at))) at++;
  for (let quoted = false; at < text.length && (at === start || quoted || depth > 0); at++) {
    const char = text[at]!;
    if (char === '"') quoted = !quoted;
    else if (quoted) at += char === "\\" ? 1 : 0;
    else depth += "[{".includes(char) ? 1 : "]}".includes(char) ? -1 : 0;
  }
  return at;
}

/** Masks one message, and notes what it masked. */
export class Masker {
  readonly masked: Set<string> = new Set();

  /** A URL, or a request's target, with a form's passwords masked in its query. */
  url(text: string): string {
    const at = text.indexOf("?") + 1;
    return at === 0 ? text : text.slice(0, at) + this.#form(text.slice(at), SECRET_PARAMETER);
  }

  /** Cookies keep their names and attributes, which replay may need. */
  head(text: string, kind: "request" | "response"): string {
    const masked = text.replace(
      /^([^\s:]+)([ \t]*:[ \t]*)(.*(?:\r?\n[ \t].*)*)/gm,
      (line, name: string, colon: string, value: string) => {
        const lower = name.toLowerCase();
        if (lower === "referer" || lower === "location") {
          const bare = value.replace(/^(\w+:\/\/)[^/?#]*@/, "$1");
          if (bare !== value) this.masked.add(lower);
          return name + colon + this.url(bare);
        }
        if (!(kind === "request" ? isSecretHeader(name) : lower.startsWith("set-cookie")) || value === "")
          return line;
        this.masked.add(lower);
        if (lower.startsWith("set-cookie"))
          return name + colon + value.replace(/^([^;=]*=)?[^;]*/, `$1${MASK}`);
        if (lower !== "cookie") return name + colon + MASK;
        return (
          name +
          colon +
          value
            .split(";")
            .map((pair) => pair.slice(0, pair.indexOf("=") + 1) + MASK)
            .join(";")
        );
      },
    );
    return kind === "request"
      ? masked.replace(/^(\S+ )(\S+)/, (_, method: string, target: string) => method + this.url(target))
      : masked;
  }

  /** A request's masked head, with its body masked too. The head's length is kept true. */
  withBody(head: string, headers: Headers, sent: Uint8Array): Uint8Array {
    const chunked = headers.contains("Transfer-Encoding", "chunked");
    const pieces: Uint8Array[] = [];
    if (chunked) new ChunkDecoder().push(sent, (piece) => pieces.push(piece));
    const body = toByteString(chunked ? concat(pieces) : sent);
    const masked = this.body(body, MediaType.parse(headers.first("Content-Type")));
    if (masked === body) return concat([fromByteString(head), sent]);
    if (chunked) return fromByteString(`${head}${masked.length.toString(16)}\r\n${masked}\r\n0\r\n\r\n`);
    return fromByteString(head.replace(/^(content-length[ \t]*:[ \t]*)\d+/im, `$1${masked.length}`) + masked);
  }

  body(body: string, type: MediaType | undefined): string {
    const boundary = type?.type === "multipart" ? type.parameters.get("boundary") : undefined;
    if (boundary) {
      const mask = (part: string): string => {
        const headEnd = part.indexOf("\r\n\r\n");
        const name = /[; ]name="?([^";\r]*)/i.exec(part.slice(0, Math.max(0, headEnd)))?.[1];
        return name !== undefined && this.#hides(name) ? `${part.slice(0, headEnd + 4)}${MASK}\r\n` : part;
      };
      return body.split(`--${boundary}`).map(mask).join(`--${boundary}`);
    }
    // Scripts send JSON under any media type.
    if (/^\s*[[{]/.test(body)) return this.#json(body);
    if (/^\s*</.test(body))
      return body.replace(/(<([\w:-]{1,100})(?: [^<>]*)?>)[^<]+/g, (all, tag: string, name: string) =>
        all.slice(tag.length).trim() && this.#hides(name) ? tag + MASK : all,
      );
    return mayHoldPasswords(type) ? this.#form(body, SECRET_FIELD) : body;
  }

  #json(text: string): string {
    let result = "";
    let done = 0;
    for (const { 0: key, 1: name, index } of text.matchAll(/"([^"\\]{1,100})"\s*:\s*(?=["\d[{])/g)) {
      const start = index + key.length;
      if (index < done) continue;
      const inner = /^"[[{]/.test(text.slice(start, start + 2))
        ? text.slice(start, valueEnd(text, start))
        : "";
      if (!this.#hides(name!) && !this.#hidesWithin(inner, SECRET_FIELD)) continue;
      result += `${text.slice(done, start)}"${MASK}"`;
      done = valueEnd(text, start);
    }
    return result + text.slice(done);
  }

  #form(text: string, names: RegExp): string {
    return text.replace(/(?<=^|&)([^&=]{1,200})=([^&]+)/g, (pair, name: string, value: string) =>
      this.#hides(name, names) || this.#hidesWithin(percentUnescape(value), names) ? `${name}=${MASK}` : pair,
    );
  }

  /** Whether a value is itself JSON with a secret in it. */
  #hidesWithin(value: string, names: RegExp): boolean {
    for (const [, name] of value.matchAll(/"([^"\\]{1,100})\\*" ?:/g))
      if (this.#hides(name!, names)) return true;
    return false;
  }

  #hides(name: string, names: RegExp = SECRET_FIELD): boolean {
    const plain = percentUnescape(name);
    const secret = names.test(plain) || names.test(plain.replace(/(?<=[a-z])(?=[A-Z])/g, "_"));
    if (secret) this.masked.add("password-field");
    return secret;
  }
}

/** Whether a body of this type may be a form. */
export function mayHoldPasswords(type: MediaType | undefined): boolean {
  return type === undefined || /urlencoded|multipart\/|json|\/(?:soap\+)?xml|text\/plain/.test(type.essence);
}
