/*
 * Writes a request's body for the field `requestBody` of a WACZ's index. ReplayWeb.page ignores an entry's key. It turns
 * the body of a page's request into a query, and compares that with this field, so the field has to be spelt its way.
 * That differs from the key, which is pywb's: a form stays encoded, and empty JSON strings and uploaded files are left out.
 */
import { KIB, toByteString } from "../../message/bytes.js";
import type { MediaType } from "../../message/media-type.js";

/** Each parameter is cut by itself, so that a long one, such as a GraphQL query, does not push out the ones after it. */
const MAX_PARAMETER_LENGTH = 4 * KIB;
const MAX_LENGTH = 16 * KIB;

/** Returns the value of `requestBody`, or `undefined` if the body gives no parameters. */
export function indexedBody(type: MediaType | undefined, body: Uint8Array): string | undefined {
  const parameters = toQuery(type, body).split("&", MAX_LENGTH);
  const query = parameters.map((parameter) => parameter.slice(0, MAX_PARAMETER_LENGTH)).join("&");
  return withValidEscapes(query.slice(0, MAX_LENGTH)) || undefined;
}

function toQuery(type: MediaType | undefined, body: Uint8Array): string {
  const text = (): string => new TextDecoder().decode(body);
  switch (type?.essence) {
    case "application/x-www-form-urlencoded":
      return text();
    case "application/json":
    case "text/plain":
      return jsonQuery(text());
    case "multipart/form-data":
      return multipartQuery(text(), type.parameters.get("boundary") ?? "");
    default:
      return `__wb_post_data=${btoa(toByteString(body, MAX_PARAMETER_LENGTH))}`;
  }
}

/** Lists each JSON value under the name of its nearest key. A name's second use is `NAME.2_`, and so on. */
function jsonQuery(text: string): string {
  const pending: [name: string, value: unknown][] = [];
  try {
    pending.push(["", JSON.parse(text)]);
  } catch {
    return "";
  }
  const query = new URLSearchParams();
  const usesByName = new Map<string, number>();
  while (pending.length > 0 && query.size < MAX_LENGTH) {
    const [name, value] = pending.pop()!;
    if (typeof value === "object" && value !== null) {
      for (const [key, member] of Object.entries(value).reverse())
        pending.push([Array.isArray(value) ? name : key, member]);
    } else if (value !== "") {
      const uses = (usesByName.get(name) ?? 0) + 1;
      usesByName.set(name, uses);
      query.append(
        uses > 1 ? `${name}.${uses}_` : name,
        typeof value === "string" ? value : JSON.stringify(value),
      );
    }
  }
  return query.toString();
}

/** Lists the first line of each field that has no header but its name. Of fields with one name, the last counts. */
function multipartQuery(text: string, boundary: string): string {
  const valuesByName = new Map<string, string>();
  for (const part of text.split(`--${boundary}`, MAX_LENGTH)) {
    const [, name, value] = /\bname="([^"]+)"\r\n\r\n(.*)/i.exec(part.trim()) ?? [];
    if (name !== undefined) valuesByName.set(name, value!);
  }
  return new URLSearchParams([...valuesByName]).toString();
}

/** ReplayWeb.page fails on percent signs that do not spell UTF-8, as after a cut or in a Latin-1 form. They are escaped. */
function withValidEscapes(query: string): string {
  return query.replace(/(?:%[\da-f]{2})+|%/gi, (escapes) => {
    try {
      decodeURIComponent(escapes);
      return escapes;
    } catch {
      return escapes.replaceAll("%", "%25");
    }
  });
}
