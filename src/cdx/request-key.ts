/*
 * Replay tells requests to one URL apart by adding their method and body to the URL's query. The form is pywb's, which
 * warcio.js shares. jwarc differs in writing Python's `True`, `None` and `44.0` for JSON values.
 */
import {
  decodeByteString,
  encodeByteString,
  isUtf8,
  MIB,
  percentEscape,
  toByteString,
} from "../message/bytes.js";
import type { MediaType } from "../message/media-type.js";

/** How many characters of an encoded body go into a key. */
const MAX_QUERY = 4096;
/** A character has up to four bytes, and percent-encoding writes three characters for each byte. */
const MAX_ENCODED_CHARACTER = 12;
/** How much of a body can affect its key. Only the first 4,096 characters are used, but JSON has to be valid as a whole. */
export const MAX_KEYED_BODY: number = 16 * MIB;

/** The parts of a request, other than its URL, that go into a key. */
export interface KeyedRequest {
  readonly method: string;
  readonly type: MediaType | undefined;
  readonly body: Uint8Array;
}

/** What a request adds to its URL's query in an index key. It is `undefined` for GET. */
export function requestQuery(
  method: string,
  type: MediaType | undefined,
  body: Uint8Array,
): string | undefined {
  const upperMethod = method.toUpperCase();
  if (upperMethod === "GET") return undefined;
  const methodParameter = `__wb_method=${upperMethod}`;
  const hasKeyedBody = (upperMethod === "POST" || upperMethod === "PUT") && body.length > 0;
  const encoded = hasKeyedBody ? encodeBody(type, toByteString(body)) : "";
  if (encoded === "") return methodParameter;
  // Python counts code points, each of which is one or two UTF-16 units.
  const codePoints = Array.from(encoded.slice(0, 2 * MAX_QUERY));
  return `${methodParameter}&${codePoints.slice(0, MAX_QUERY).join("")}`;
}

/** A short hash of a request's body, which tells apart bodies that give the same key. */
export function requestHash(body: Uint8Array): string {
  // The module is loaded here because importing it would slow the start of every command that indexes.
  const { hash } = process.getBuiltinModule("node:crypto");
  return hash("sha1", body, "base64url").slice(0, 8);
}

/** Whether a key holds everything that a body says, so that two bodies with this key differ only in spelling. */
export function isWhollyKeyed({ type, body }: KeyedRequest, query: string): boolean {
  if (query.length >= MAX_QUERY) return false;
  const hasNamedFields = /&(?!__wb_post_data=)./.test(query);
  const isJson = /json|^text\/plain$/.test(type?.essence ?? "");
  // JSON values outside any object have no name, and so are left out of the key.
  const startsWithObject = /^\s*\[?\s*\{/.test(toByteString(body, 100));
  return hasNamedFields && (!isJson || startsWithObject);
}

/** Appends the result of `requestQuery` to a URL, whose fragment is then dropped. */
export function withQuery(url: string, query: string | undefined): string {
  if (query === undefined) return url;
  const withoutFragment = url.split("#")[0]!;
  const separator = withoutFragment.includes("?") ? "&" : "?";
  return withoutFragment + separator + query;
}

/** Encodes a body, given as one character a byte. One that cannot be read as fields is written in base64. */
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
  const start = body.slice(0, MAX_ENCODED_CHARACTER * MAX_QUERY);
  return decodeByteString(start.replace(/\+|%([\da-f]{2})/gi, unescape));
}

/** Escapes bytes as Python's `quote_plus` does. */
function quotePlus(bytes: string): string {
  return bytes
    .slice(0, MAX_QUERY)
    .replace(/[^\w.~ -]/g, percentEscape)
    .replaceAll(" ", "+");
}

function queryParameter(name: string, value: string): string {
  return `${quotePlus(name)}=${quotePlus(value)}`;
}

function flattenMultipart(body: string, boundary: string | undefined): string | undefined {
  if (!boundary) return undefined;
  const blankLine = "\r\n\r\n";
  const parameters: string[] = [];
  for (const part of `\r\n${body}`.split(`\r\n--${boundary}`, MAX_QUERY).slice(1)) {
    const headEnd = part.indexOf(blankLine);
    if (part.startsWith("--") || headEnd < 0) break;
    const match = /[; ]name=(?:"([^"]*)"|([^;\s]*))/i.exec(part.slice(0, headEnd));
    // For a part without a name, pywb prints Python's None.
    const name = match?.[1] ?? match?.[2] ?? "None";
    parameters.push(queryParameter(name, part.slice(headEnd + blankLine.length)));
  }
  return parameters.join("&");
}

/**
 * Lists each JSON value under the name of its nearest key, or returns `undefined` if the body is not JSON. It walks the
 * text, because parsing would reorder the keys and round long integers.
 */
function flattenJson(body: string): string | undefined {
  const text = decodeByteString(body).replace(/^\ufeff/, "");
  try {
    JSON.parse(text);
  } catch {
    return undefined;
  }
  const usesByName = new Map<string, number>();
  const enclosingNames: string[] = [];
  let name = "";
  let query = "";
  for (const { token, isKey } of jsonTokens(text)) {
    if (isKey) name = JSON.parse(token) as string;
    else if (token === "{") enclosingNames.push(name);
    else if (token === "}") name = enclosingNames.pop()!;
    else if (name !== "") {
      const uses = (usesByName.get(name) ?? 0) + 1;
      usesByName.set(name, uses);
      const uniqueName = uses > 1 ? `${name}.${uses}_` : name;
      const value = token.startsWith('"') ? (JSON.parse(token) as string) : formatLiteral(token);
      query += `&${queryParameter(encodeByteString(uniqueName), encodeByteString(value))}`;
      if (query.length > MAX_QUERY) break;
    }
  }
  return query.slice(1);
}

/** The strings, braces and literals of valid JSON. */
function* jsonTokens(text: string): Iterable<{ token: string; isKey: boolean }> {
  const tokenStart = /["{}]|[\w.+-]+/g;
  const colon = /\s*:/y;
  for (let match = tokenStart.exec(text); match; match = tokenStart.exec(text)) {
    let end = tokenStart.lastIndex;
    if (match[0] === '"') {
      while (text[end] !== '"') end += text[end] === "\\" ? 2 : 1;
      end++;
    }
    tokenStart.lastIndex = end;
    colon.lastIndex = end;
    yield { token: text.slice(match.index, end), isKey: colon.test(text) };
  }
}

/** Writes a JSON number, `true`, `false` or `null` as pywb does. */
function formatLiteral(token: string): string {
  const value = Number(token);
  if (value === 0) return "0";
  if (!Number.isFinite(value) || /^-?\d+$/.test(token)) return token;
  if (Number.isInteger(value)) return BigInt(value).toString();
  // Python writes a small number with an exponent of at least two digits.
  return Math.abs(value) < 1e-4 ? value.toExponential().replace(/-(\d)$/, "-0$1") : String(value);
}
