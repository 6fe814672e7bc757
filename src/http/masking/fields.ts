// Finds the named values in URLs, forms and multipart bodies, and chooses the parser for a text.
import { decode, FORM_ENCODING } from "./edits.js";
import type { Field } from "./field.js";
import { jsonFields } from "./json-fields.js";
import { xmlFields } from "./xml-fields.js";

/** Lists the fields of a text. Every parser takes linear time, and accepts any text. */
export type FieldParser = (text: string) => Iterable<Field>;

/** In each of these patterns, the groups are the name and the value. */
const FORM_FIELD = /(?<=^|&)([^&=]{1,200})=([^&]+)/g;
const LINE_FIELD = /^([^\r\n=]{1,200})=(.+)/gm;
const URL_FIELD = /(?<=[?&#])([^&=?#/]{1,200})=([^&#]+)/g;
const URL_FIELD_IN_TEXT = /(?<=[?&#])([^&=?#/\s]{1,200})=([^&#\s"'<>]+)/g;
/** A parameter of a path, such as `;jsessionid=1`. */
const PATH_PARAMETER = /;([\w.-]{1,200})=([^;/?&#\s"'<>]+)/g;
const URL_PASSWORD = /:\/\/[^/?#@:\s]{0,200}:([^/?#\s]{1,200})@/g;

const JSON_START = /^(?:\xef\xbb\xbf)?\s*[[{]/;
const GRAPHQL_START = /^\s*(?:#.*\s+)?(?:query|mutation|subscription|fragment)\b[\w\s]{0,200}[({]/;
const XML_START = /^(?:\xef\xbb\xbf)?\s*<(?:[?!]|[\w:.-]{1,100}(?:[\s>]|\/>))/;
const FORM_START = /^[\w.%$[\]-]{1,200}=(?!=*$)/;

function* matchedFields(text: string, pattern: RegExp): Iterable<Field> {
  for (const match of text.matchAll(pattern)) {
    const end = match.index + match[0].length;
    const names = [decode(match[1]!, FORM_ENCODING)];
    yield { names, start: end - match[2]!.length, end, encoding: FORM_ENCODING };
  }
}

export function formFields(text: string): Iterable<Field> {
  return matchedFields(text, FORM_FIELD);
}

export function lineFields(text: string): Iterable<Field> {
  return matchedFields(text, LINE_FIELD);
}

/** Takes a text as one value without a name, so that whatever is nested in it is searched. */
export function wholeField(text: string): Iterable<Field> {
  return [{ names: [], start: 0, end: text.length }];
}

/** The fields of a URL's query, fragment and path, and its password. The text may also be prose with URLs in it. */
export function* urlFields(text: string): Iterable<Field> {
  yield* matchedFields(text, /^<|\s/.test(text) ? URL_FIELD_IN_TEXT : URL_FIELD);
  if (text.includes(";")) yield* matchedFields(text, PATH_PARAMETER);
  if (!text.includes("@")) return;
  for (const match of text.matchAll(URL_PASSWORD)) {
    const end = match.index + match[0].length - "@".length;
    yield { names: ["password"], start: end - match[1]!.length, end, encoding: FORM_ENCODING };
  }
}

export function* multipartFields(text: string, boundary: string): Iterable<Field> {
  const delimiter = `--${boundary}`;
  let partStart = 0;
  for (const part of text.split(delimiter)) {
    const blankLine = /\n\r?\n/.exec(part);
    if (blankLine) {
      const head = part.slice(0, blankLine.index);
      const [, quoted, unquoted] = /[; ]name=(?:"([^"\r\n]*)|([^;\r\n]*))/i.exec(head) ?? [];
      const name = quoted ?? unquoted ?? "";
      const start = partStart + blankLine.index + blankLine[0].length;
      const end = partStart + part.length - /\r?\n?$/.exec(part.slice(-2))![0].length;
      if (end > start) yield { names: [name], start, end };
    }
    partStart += part.length + delimiter.length;
  }
}

/** The parser for a text that is JSON, GraphQL or XML. Scripts send those under any media type. */
export function documentParserFor(text: string): FieldParser | undefined {
  if (JSON_START.test(text) || GRAPHQL_START.test(text)) return jsonFields;
  return XML_START.test(text) ? xmlFields : undefined;
}

/** The parser for a value that has fields of its own, such as a URL in a query or JSON in a form. */
export function nestedParserFor(value: string): FieldParser | undefined {
  const parser = documentParserFor(value);
  if (parser) return parser;
  if (FORM_START.test(value) && !/\s/.test(value)) return formFields;
  return value.includes("=") || value.includes("://") ? urlFields : undefined;
}
