import punycode from "punycode.js";
import { decodeByteString, encodeByteString, isAscii, percentEscape } from "../message/bytes.js";

/*
 * The key under which pywb and the Wayback Machine index a URL. It has to equal what the Python `surt` package
 * makes, oddities included, or their look-ups miss. All of the work is done on byte strings.
 */

const PARTS = /^([a-z][a-z\d+.-]*):(?:\/\/([^/?#]*))?([^?#]*)(?:\?([^#]*))?/i;
const DEFAULT_PORTS = new Map([
  ["http", 80],
  ["https", 443],
]);
const PATH_SESSIONS = [
  /^(.*\/)\((?:[a-z]\([\da-z]{24}\))+\)\/([^?]+\.aspx.*)$/,
  /^(.*\/)\([\da-z]{24}\)\/([^?]+\.aspx.*)$/,
];
const QUERY_SESSIONS = [
  "jsessionid=[\\da-z]{32}",
  "phpsessid=[\\da-z]{32}",
  "sid=[\\da-z]{32}",
  "aspsessionid[a-z]{8}=[a-z]{24}",
  "cfid=[^&]+&cftoken=[^&]+",
].map((session) => new RegExp(`^(.*)${session}(?:&(.*))?$`));
/** The session patterns take quadratic time at worst, and no server gives a session to so long a URL. */
const MAX_WITH_SESSION = 16_384;

/** A URL whose path needs nothing but lower case. Most are so, and follow another of the same origin. */
const PLAIN =
  /^(https?:\/\/[a-z\d][a-z\d.-]{0,253}(?::\d{1,5})?)(\/(?:[\w~-][\w.~-]*\/){0,32}(?:[\w~-][\w.~-]*)?)$/;
let last = { origin: "", key: "" };

/** The sort key of a URL: `http://www.Example.com/a/?b=2&a=1` becomes `com,example)/a?a=1&b=2`. */
export function surt(url: string): string {
  const plain = PLAIN.exec(url);
  if (!plain) return generalSurt(url);
  if (plain[1] !== last.origin) last = { origin: plain[1]!, key: generalSurt(plain[1]!).slice(0, -1) };
  const path = plain[2]!.toLowerCase();
  return last.key + (path.length > 1 && path.endsWith("/") ? path.slice(0, -1) : path);
}

function generalSurt(url: string): string {
  if (url.startsWith("filedesc")) return url;
  let text = trim(encodeByteString(url), " \t\n\r\v\f").replace(/[\t\n\r]/g, "");
  if (text === "") return "-";
  if (!PARTS.test(text)) text = `http://${text}`;
  const [, scheme = "", authority = "", rawPath = "", rawQuery = ""] = PARTS.exec(
    text.replace(/^(?:https?:\/\/)+(?=https?:\/\/)/, ""),
  )!;

  let { host, port } = splitAuthority(authority);
  let path = rawPath;
  if (host === "" && path !== "" && scheme.startsWith("http")) {
    const [, first = "", rest = ""] = /^\/*([^/]*)\/?(.*)$/s.exec(path)!;
    host = first;
    path = `/${rest}`;
  }
  host = canonicalHost(host);
  path = unescapeFully(path);
  path = withoutSessions(escape(host === "" ? path : resolveDots(path)), PATH_SESSIONS, "(");
  if (path.length > 1 && path.endsWith("/")) path = path.slice(0, -1);
  const query = rawQuery && sortQuery(withoutSessions(escape(unescapeFully(rawQuery)), QUERY_SESSIONS, "id"));

  if (scheme !== "dns") host = host.replace(/^www\d*\./, "");
  if (port === String(DEFAULT_PORTS.get(scheme.toLowerCase()))) port = "";
  const start = host === "" ? `${scheme}:` : `${host.split(".").reverse().join(",")}${port && `:${port}`})`;
  return query ? `${start}${path || "/"}?${query}` : start + path;
}

function trim(text: string, characters: string): string {
  let from = 0;
  let to = text.length;
  while (from < to && characters.includes(text[from]!)) from++;
  while (to > from && characters.includes(text[to - 1]!)) to--;
  return text.slice(from, to);
}

function splitAuthority(authority: string): { host: string; port: string } {
  const address = authority.slice(authority.lastIndexOf("@") + 1);
  const [, host = "", rest = ""] =
    /^[^[]*\[([^\]]*)[^:]*:?(.*)$/s.exec(address) ?? /^([^:]*):?(.*)$/s.exec(address)!;
  const port = trim(rest, ":");
  // Python refuses a port that is no number. A key is of more use than an error.
  return { host, port: /^\d+$/.test(port) ? port.replace(/^0+/, "") : escape(port) };
}

function canonicalHost(raw: string): string {
  let host = unescapeFully(raw);
  if (!isAscii(host)) host = toPunycode(decodeByteString(host).replaceAll("\ufffd", "")) ?? host;
  host = trim(host.replaceAll("..", "."), ".");
  return (/^[\d.]+$/.test(host) ? toDottedQuad(host) : undefined) ?? escape(host);
}

/** IDNA 2003, as Python has it. `URL` follows a later standard, which keeps ß and ς. */
function toPunycode(host: string): string | undefined {
  if (host.length > 1024) return undefined;
  const folded = host.normalize("NFKC").toLowerCase().replaceAll("ß", "ss").replaceAll("ς", "σ");
  const ascii = folded
    .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
    .split(/[.\u3002]/)
    .map((label) => (isAscii(label) ? label : `xn--${punycode.encode(label)}`))
    .join(".");
  return /^(?:[^.]{1,63}(?:\.|$))+$/.test(ascii) ? ascii : undefined;
}

/** The forms that `inet_aton` takes: fewer than four parts, and octal ones. */
function toDottedQuad(host: string): string | undefined {
  const parts = host.split(".");
  if (parts.length === 1) {
    const value = Number(BigInt(host.slice(-32)) & 0xffffffffn);
    return [24, 16, 8, 0].map((shift) => (value >>> shift) & 255).join(".");
  }
  if (parts.length > 4 || parts.includes("") || (host[0] === "0" && /[89]/.test(host))) return undefined;
  if (parts.length === 4 && parts.every((part) => part === String(Number(part) & 255))) return host;
  return URL.canParse(`http://${host}`) ? new URL(`http://${host}`).host : undefined;
}

/** Undoes percent-encoding until none is left, in one pass. */
function unescapeFully(text: string): string {
  if (!text.includes("%")) return text;
  const done: string[] = [];
  for (const character of text) {
    done.push(character);
    while (done.at(-3) === "%" && /^[\da-f]{2}$/i.test(done.at(-2)! + done.at(-1)!)) {
      done.push(String.fromCharCode(parseInt(done.splice(-3).slice(1).join(""), 16)));
    }
  }
  return done.join("");
}

function escape(text: string): string {
  return text.replace(/[^!"$&-~]/g, percentEscape).toLowerCase();
}

function resolveDots(path: string): string {
  if (path[0] === "/" && !/\/[./]/.test(path)) return path;
  const kept: string[] = [];
  for (const segment of path.split("/").slice(1)) {
    if (segment === ".." && kept.length > 0) kept.pop();
    else if (segment !== ".") kept.push(segment);
  }
  return `/${kept.filter((segment, i) => segment !== "" || i === kept.length - 1).join("/")}`;
}

function withoutSessions(text: string, patterns: readonly RegExp[], telltale: string): string {
  if (text.length > MAX_WITH_SESSION || !text.includes(telltale)) return text;
  return patterns.reduce((result, pattern) => result.replace(pattern, "$1$2"), text);
}

/** By name and then by value, so `a=2` comes before `a-b=1`. */
function sortQuery(query: string): string {
  if (!query.includes("&")) return query;
  const sorted = query
    .split("&")
    .map((argument) => argument.replace("=", "\0"))
    .sort();
  return sorted.join("&").replaceAll("\0", "=");
}
