import { ChunkDecoder } from "../http/chunked.js";
import { concat, fromByteString, toByteString } from "../message/bytes.js";
import type { Headers } from "../message/headers.js";
import { MediaType } from "../message/media-type.js";

/* Archives get shared. Everything here works on byte strings, and changes nothing but the secrets. */

const MASK = "masked";
const SECRET_HEADER =
  /^(?:(?:proxy-)?authorization|cookie2?|.*(?:api-?key|token|secret|password|session-?id|-auth))$/i;
const SECRET_FIELD =
  /passw(?:or)?d|passphrase|passcode|secret|(?:^|[^a-z])(?:pass|pwd?|pin|otp)(?:$|[^a-z])|(?:access|refresh|auth)_?token/i;

export function isSecretHeader(name: string): boolean {
  return SECRET_HEADER.test(name);
}

function isSecretField(name: string): boolean {
  const decoded = name.replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
  return SECRET_FIELD.test(decoded.replace(/(?<=[a-z])(?=[A-Z])/g, "_")) || SECRET_FIELD.test(decoded);
}

/** Masks one message, and notes what it masked. */
export class Masker {
  readonly masked: Set<string> = new Set();

  /** A URL, or a request's target, with a form's passwords masked in its query. */
  url(text: string): string {
    const at = text.indexOf("?") + 1;
    return at === 0 ? text : text.slice(0, at) + this.#form(text.slice(at));
  }

  /** Cookies keep their names and attributes, which replay may need. */
  head(text: string, kind: "request" | "response"): string {
    const masked = text.replace(
      /^([^\s:]+)([ \t]*:[ \t]*)(.*(?:\r?\n[ \t].*)*)/gm,
      (line, name: string, colon: string, value: string) => {
        const lower = name.toLowerCase();
        if (lower === "referer" || lower === "location") return name + colon + this.url(value);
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
    const masked = this.#body(body, MediaType.parse(headers.first("Content-Type")));
    if (masked === body) return concat([fromByteString(head), sent]);
    if (chunked) return fromByteString(`${head}${masked.length.toString(16)}\r\n${masked}\r\n0\r\n\r\n`);
    return fromByteString(head.replace(/^(content-length[ \t]*:[ \t]*)\d+/im, `$1${masked.length}`) + masked);
  }

  #body(body: string, type: MediaType | undefined): string {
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
    return mayHoldPasswords(type) ? this.#form(body) : body;
  }

  #json(text: string): string {
    let [result, done] = ["", 0];
    for (const { 0: key, 1: name, index } of text.matchAll(/"([^"\\]{1,100})"\s*:\s*(?=["\d])/g)) {
      if (index < done || !this.#hides(name!)) continue;
      const start = index + key.length;
      let end = start + 1;
      if (text[start] !== '"') while (/[\d.]/.test(text.charAt(end))) end++;
      else
        for (let closed = false; !closed && end < text.length; end += text[end] === "\\" ? 2 : 1)
          closed = text[end] === '"';
      result += `${text.slice(done, start)}"${MASK}"`;
      done = end;
    }
    return result + text.slice(done);
  }

  #form(text: string): string {
    return text.replace(/(?<=^|&)([^&=]{1,200})=[^&]+/g, (pair, name: string) =>
      this.#hides(name) ? `${name}=${MASK}` : pair,
    );
  }

  #hides(name: string): boolean {
    const secret = isSecretField(name);
    if (secret) this.masked.add("password-field");
    return secret;
  }
}

/** Whether a body of this type may be a form. */
export function mayHoldPasswords(type: MediaType | undefined): boolean {
  return type === undefined || /urlencoded|multipart\/|json|text\/plain/.test(type.essence);
}
