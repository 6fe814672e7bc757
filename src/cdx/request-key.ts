import {
  decodeByteString,
  encodeByteString,
  isUtf8,
  MIB,
  percentEscape,
  toByteString,
} from "../message/bytes.js";
import type { MediaType } from "../message/media-type.js";

/*
 * Replay tells requests to one URL apart by adding their method and body to its query. The form is pywb's, which
 * warcio.js shares. jwarc differs in writing Python's `True`, `None` and `44.0` for JSON values.
 */

const MAX_QUERY = 4096;
/** How much of a body can matter. Only the first 4096 characters count, but JSON has to be valid as a whole. */
export const MAX_KEYED_BODY: number = 16 * MIB;

/** A request, but for its URL. */
export interface Sent {
  readonly method: string;
  readonly type: MediaType | undefined;
  readonly body: Uint8Array;
}

/** What a request adds to its URL's query in an index key. `undefined` for GET. */
export function requestQuery(
  method: string,
  type: MediaType | undefined,
  body: Uint8Array,
): string | undefined {
  const name = method.toUpperCase();
  if (name === "GET") return undefined;
  const query =
    (name === "POST" || name === "PUT") && body.length > 0 ? encodeBody(type, toByteString(body)) : "";
  // Python counts code points.
  const cut = Array.from(query.slice(0, 2 * MAX_QUERY))
    .slice(0, MAX_QUERY)
    .join("");
  return `__wb_method=${name}${cut && `&${cut}`}`;
}

/** Whether a key holds all that a body says, so that two bodies with one key differ only in spelling. */
export function isWhollyKeyed({ type, body }: Sent, query: string): boolean {
  const isJson = /json|^text\/plain$/.test(type?.essence ?? "");
  return (
    query.length < MAX_QUERY &&
    /&(?!__wb_post_data=)./.test(query) &&
    (!isJson || /^\s*\[?\s*\{/.test(toByteString(body, 100)))
  );
}

export function withQuery(url: string, query: string | undefined): string {
  const sent = url.split("#")[0]!;
  return query === undefined ? url : `${sent}${sent.includes("?") ? "&" : "?"}${query}`;
}

function encodeBody(type: MediaType | undefined, body: string): string {
  const essence = type?.essence ?? "";
  let query: string | undefined;
  if (essence === "application/x-www-form-urlencoded") query = decodeForm(body);
  else if (type?.type === "multipart") query = flattenMultipart(body, type.parameters.get("boundary"));
  else if (essence.startsWith("application/json")) query = flattenJson(body) ?? "";
  else if (essence === "text/plain") query = flattenJson(body);
  return query ?? `__wb_post_data=${btoa(body.slice(0, MAX_QUERY))}`;
}

function decodeForm(body: string): string | undefined {
  if (!isUtf8(body)) return undefined;
  const unescape = (_: string, hex: string | undefined): string =>
    hex ? String.fromCharCode(parseInt(hex, 16)) : " ";
  return decodeByteString(body.slice(0, 12 * MAX_QUERY).replace(/\+|%([\da-f]{2})/gi, unescape));
}

function pair(name: string, value: string): string {
  const escape = (bytes: string): string =>
    bytes
      .slice(0, MAX_QUERY)
      .replace(/[^\w.~ -]/g, percentEscape)
      .replaceAll(" ", "+");
  return `${escape(name)}=${escape(value)}`;
}

function flattenMultipart(body: string, boundary: string | undefined): string | undefined {
  if (!boundary) return undefined;
  const pairs: string[] = [];
  for (const part of `\r\n${body}`.split(`\r\n--${boundary}`, MAX_QUERY).slice(1)) {
    const headEnd = part.indexOf("\r\n\r\n");
    if (part.startsWith("--") || headEnd < 0) break;
    const name = /[; ]name=(?:"([^"]*)"|([^;\s]*))/i.exec(part.slice(0, headEnd));
    pairs.push(pair(name?.[1] ?? name?.[2] ?? "None", part.slice(headEnd + 4)));
  }
  return pairs.join("&");
}

/** Each value under its nearest key. It walks the text, since parsing would reorder keys and round long integers. */
function flattenJson(body: string): string | undefined {
  const text = decodeByteString(body).replace(/^\ufeff/, "");
  try {
    JSON.parse(text);
  } catch {
    return undefined;
  }
  const counts = new Map<string, number>();
  const outer: string[] = [];
  let name = "";
  let query = "";
  for (const [token, isKey] of tokensOf(text)) {
    const string = token.startsWith('"') ? token : undefined;
    if (isKey) name = JSON.parse(token) as string;
    else if (token === "{") outer.push(name);
    else if (token === "}") name = outer.pop()!;
    else if (name !== "") {
      const count = (counts.get(name) ?? 0) + 1;
      counts.set(name, count);
      const value = string ? (JSON.parse(string) as string) : pythonLiteral(token);
      query += `&${pair(encodeByteString(count > 1 ? `${name}.${count}_` : name), encodeByteString(value))}`;
      if (query.length > MAX_QUERY) break;
    }
  }
  return query.slice(1);
}

/** The strings, braces and literals of valid JSON, each with whether it is a key. */
function* tokensOf(text: string): Iterable<[string, boolean]> {
  const start = /["{}]|[\w.+-]+/g;
  const colon = /\s*:/y;
  for (let match; (match = start.exec(text));) {
    let end = start.lastIndex;
    if (match[0] === '"') {
      while (text[end] !== '"') end += text[end] === "\\" ? 2 : 1;
      end++;
    }
    start.lastIndex = colon.lastIndex = end;
    yield [text.slice(match.index, end), colon.test(text)];
  }
}

function pythonLiteral(token: string): string {
  const value = Number(token);
  if (value === 0) return "0";
  if (!Number.isFinite(value) || /^-?\d+$/.test(token)) return token;
  if (Number.isInteger(value)) return BigInt(value).toString();
  return Math.abs(value) < 1e-4 ? value.toExponential().replace(/-(\d)$/, "-0$1") : String(value);
}
