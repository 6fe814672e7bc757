// Reads URLs as people type them.
import { OptionError } from "../message/error.js";
import { quote } from "../message/problem.js";

const DOMAIN_NAME = String.raw`(?:[\p{L}\d_-]+\.)+(?:\p{L}{2,}|xn--[\w-]+)`;
const IPV4_ADDRESS = String.raw`(?:\d+\.){3}\d+`;
const IPV6_ADDRESS = String.raw`\[[\da-f:]+\]`;
const STARTS_WITH_HOST = new RegExp(
  String.raw`^(?:${DOMAIN_NAME}|localhost|${IPV4_ADDRESS}|${IPV6_ADDRESS})(?::\d+)?(?:[/?#]|$)`,
  "iu",
);

/** Parses an http(s) URL, and drops its fragment. Without a scheme it gets `http://`. Anything else is `undefined`. */
export function parseUserUrl(text: string): URL | undefined {
  const withScheme = STARTS_WITH_HOST.test(text) ? `http://${text}` : text;
  if (!/^https?:\/\/\S/i.test(withScheme) || !URL.canParse(withScheme)) return undefined;
  const url = new URL(withScheme);
  url.hash = "";
  return url;
}

/** Like `parseUserUrl`, but throws if the text is not an http(s) URL. */
export function requireUserUrl(text: string): URL {
  const url = parseUserUrl(text.trim());
  if (!url) throw new OptionError(`${quote(withoutPasswords(text), 100)} is not an http(s) URL`);
  return url;
}

/** Removes the user name and password of any URL in a text, even a malformed one, so that a message can quote it. */
export function withoutPasswords(text: string): string {
  return text.replace(/(\/\/|^(?!\w+:\/\/))[^/\s@:]*:\S*@/g, "$1");
}
