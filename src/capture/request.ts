// An HTTP request that is about to be sent: its parts, and the exact bytes that go on the wire.
import {
  encodeByteString,
  fromByteString,
  percentEscape,
  percentUnescape,
  toByteString,
} from "../message/bytes.js";
import { messageOf, OptionError } from "../message/error.js";
import { scanFields } from "../message/fields.js";
import { Headers } from "../message/headers.js";
import { VERSION } from "../runtime/version.js";
import { TOKEN } from "../warc/field-rules.js";
import { type FieldPair, fieldLines } from "../write/fields.js";

export const USER_AGENT: string = `warcsmith/${VERSION}`;

/** A request in the form in which it is sent. */
export interface OutgoingRequest {
  readonly url: URL;
  readonly head: OutgoingHead;
  /** The body, with any chunked framing. A request can be sent again only if its body is bytes and not a stream. */
  readonly body?: Uint8Array | AsyncIterable<Uint8Array> | undefined;
}

/** A request line split around its target, as byte strings. Joined, the parts are the line exactly as it is sent. */
interface RequestLineParts {
  /** The method, and the white space after it. */
  readonly beforeTarget: string;
  readonly target: string;
  /** The HTTP version, with the white space before it and the line ending after it. */
  readonly afterTarget: string;
}

const CLIENT_HEAD = /^([^ \t]+[ \t]+)([^ \t\r\n]*)([^\n]*\n)(.*)$/s;
const SCHEME_AND_HOST = /^https?:\/\/[^/?#]*\/?/i;
const HEADER_LINE = /^([^\s:]+):.*\r?\n/gm;
const PROXY_HEADERS = ["proxy-connection", "proxy-authorization"];

/** The request line and headers of an outgoing request. */
export class OutgoingHead {
  readonly method: string;
  /** The request target in origin form (a path and query), as a byte string. */
  readonly target: string;
  readonly headers: Headers;
  /** The whole head as the origin server receives it, up to and including the blank line. */
  readonly bytes: Uint8Array;
  readonly #line: RequestLineParts;
  readonly #headerText: string;

  private constructor(method: string, line: RequestLineParts, headerText: string) {
    const lineText = line.beforeTarget + line.target + line.afterTarget;
    const text = lineText + headerText;
    this.method = method;
    this.target = line.target;
    this.headers = new Headers(text, scanFields(text, lineText.length, true)!, {
      file: "<request>",
      offset: 0,
    });
    this.bytes = fromByteString(text);
    this.#line = line;
    this.#headerText = headerText;
  }

  /** Makes the head of a new request. Each of `fields` replaces the default header of the same name. */
  static create(method: string, url: URL, fields: readonly FieldPair[]): OutgoingHead {
    if (!TOKEN.test(method)) throw new OptionError("the method is malformed");
    const defaults: FieldPair[] = [
      ["Host", url.host],
      ["User-Agent", USER_AGENT],
      ["Accept", "*/*"],
      ["Accept-Encoding", "gzip, br"],
    ];
    const target = withoutFragment(url.href).slice(url.origin.length);
    const line = { beforeTarget: `${method} `, target, afterTarget: " HTTP/1.1\r\n" };
    return new OutgoingHead(method, line, `${headerLines(overrideFields(defaults, fields))}\r\n`);
  }

  /**
   * Makes the head that a proxy forwards. It keeps the client's own bytes, except that the target is put in origin
   * form, the headers meant for the proxy are dropped, and each of `added` replaces the header of the same name.
   */
  static forward(method: string, clientBytes: Uint8Array, added: readonly FieldPair[]): OutgoingHead {
    const clientText = toByteString(clientBytes).trimStart();
    const [, beforeTarget = "", target = "", afterTarget = "", clientHeaders = ""] =
      CLIENT_HEAD.exec(clientText)!;
    const dropped = new Set([...PROXY_HEADERS, ...added.map(([name]) => name.toLowerCase())]);
    const headerText = clientHeaders
      .replace(HEADER_LINE, (line, name: string) => (dropped.has(name.toLowerCase()) ? "" : line))
      .replace(/\r?\n$/, (blankLine) => headerLines(added) + blankLine);
    const line = { beforeTarget, target: target.replace(SCHEME_AND_HOST, "/"), afterTarget };
    return new OutgoingHead(method, line, headerText);
  }

  /** The head as an upstream proxy needs it: with an absolute target, and with the proxy's own header lines. */
  bytesForProxy(origin: string, proxyLines: string): Uint8Array {
    const { beforeTarget, target, afterTarget } = this.#line;
    const absoluteTarget = target.startsWith("/") ? origin + target : target;
    return fromByteString(beforeTarget + absoluteTarget + afterTarget + proxyLines + this.#headerText);
  }
}

/** The URL as the request line had it, which may differ from how the URL parser normalises it. */
export function sentUrlOf(url: URL, target: string): string {
  return url.origin + (target.startsWith("/") ? target.replace(/[^!-~]/g, percentEscape) : "/");
}

/** A URL without its `#` and what follows, which is never sent to a server. */
export function withoutFragment(url: string): string {
  return url.split("#", 1)[0]!;
}

/** Whether a field has this name, which must be given in lower case. */
export function hasName([name]: FieldPair, lowerCaseName: string): boolean {
  return name.toLowerCase() === lowerCaseName;
}

/** All of `overrides`, after those of `defaults` whose names are not among them. */
export function overrideFields(defaults: readonly FieldPair[], overrides: readonly FieldPair[]): FieldPair[] {
  const isOverridden = ([name]: FieldPair): boolean =>
    overrides.some((field) => hasName(field, name.toLowerCase()));
  return [...defaults.filter((field) => !isOverridden(field)), ...overrides];
}

/** Removes the user name and password from a URL. Returns them as an `Authorization` field, if there were any. */
export function takeCredentials(url: URL): FieldPair[] {
  if (url.username === "" && url.password === "") return [];
  const userAndPassword = percentUnescape(`${url.username}:${url.password}`);
  url.username = "";
  url.password = "";
  return [["Authorization", `Basic ${btoa(userAndPassword)}`]];
}

/** Header lines as a byte string. An error names the malformed field but not its value, which may be a secret. */
export function headerLines(fields: readonly FieldPair[]): string {
  try {
    return encodeByteString(fieldLines(fields));
  } catch (error) {
    const [messageWithoutValue] = messageOf(error).split(":");
    throw new OptionError(`a header is malformed: ${messageWithoutValue}`);
  }
}
