import { encodeByteString, percentUnescape } from "../message/bytes.js";
import { OptionError } from "../message/error.js";
import { VERSION } from "../runtime/version.js";
import { TOKEN } from "../warc/field-rules.js";
import { type Field, fieldLines, type InvalidRecord } from "../write/fields.js";

export const USER_AGENT: string = `warcsmith/${VERSION}`;

export function isNamed(field: Field, name: string): boolean {
  return field[0].toLowerCase() === name;
}

/** A URL's user name and password as an `Authorization` field. They are removed from the URL. */
export function takeCredentials(url: URL): Field[] {
  if (url.username === "" && url.password === "") return [];
  const pair = percentUnescape(`${url.username}:${url.password}`);
  url.username = url.password = "";
  return [["Authorization", `Basic ${btoa(pair)}`]];
}

/** Header lines as a byte string. An error names the field but not its value, which may be a secret. */
export function headerLines(fields: readonly Field[]): string {
  try {
    return encodeByteString(fieldLines(fields));
  } catch (error) {
    throw new OptionError(`a header is malformed: ${(error as InvalidRecord).message.split(":")[0]}`);
  }
}

/** A request's head. The given fields replace the usual ones of the same name. */
export function requestHead(method: string, url: URL, fields: readonly Field[]): string {
  if (!TOKEN.test(method)) throw new OptionError("the method is malformed");
  const usual: Field[] = [
    ["Host", url.host],
    ["User-Agent", USER_AGENT],
    ["Accept", "*/*"],
    ["Accept-Encoding", "gzip, br"],
  ];
  const defaults = usual.filter(([name]) => !fields.some((field) => isNamed(field, name.toLowerCase())));
  const target = url.href.slice(url.origin.length).split("#")[0];
  return `${method} ${target} HTTP/1.1\r\n${headerLines([...defaults, ...fields])}\r\n`;
}

/** A URL as people type it: perhaps without a scheme. `undefined` if it cannot be an http(s) URL. */
export function typedUrl(text: string): URL | undefined {
  const bare =
    /^(?:(?:[\p{L}\d_-]+\.)+(?:\p{L}{2,}|xn--[\w-]+)|localhost|(?:\d+\.){3}\d+|\[[\da-f:]+\])(?::\d+)?(?:[/?#]|$)/iu.test(
      text,
    );
  const whole = bare ? `http://${text}` : text;
  if (!/^https?:\/\/\S/i.test(whole) || !URL.canParse(whole)) return undefined;
  const url = new URL(whole);
  url.hash = "";
  return url;
}

/** Text with the password of any URL in it hidden, for messages. */
export function withoutPasswords(text: string): string {
  return text.replace(/(\/\/|^(?!\w+:\/\/))[^/\s@:]*:\S*@/g, "$1");
}
