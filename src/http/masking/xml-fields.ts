// Finds the attribute values and texts in XML and HTML.
import { XML_ENCODING } from "./edits.js";
import { type Field, LABEL_NAME, MAX_LABELS, VALUE_NAME } from "./field.js";
import { mentionsLogIn } from "./names.js";

const CDATA_START = "<![CDATA[";

interface StartTag {
  readonly attributes: Field[];
  /** The values of attributes such as `name`, which say what the element's value is. */
  readonly labels: string[];
  readonly end: number;
}

function withoutPrefix(name: string): string {
  return name.slice(name.indexOf(":") + 1);
}

function indexOrEnd(text: string, search: string, from: number): number {
  const index = text.indexOf(search, from);
  return index < 0 ? text.length : index;
}

/** Reads a start tag from just after its name. */
function readStartTag(text: string, from: number): StartTag {
  // The groups are an attribute's name, and its opening quote or else its unquoted value.
  const tokens = />|([^\s<>=]+)(?:\s*=\s*(?:(["'])|([^\s>]+))?)?/g;
  const attributes: Field[] = [];
  const labels: string[] = [];
  tokens.lastIndex = from;
  for (let match = tokens.exec(text); match; match = tokens.exec(text)) {
    const [, name, quote, unquoted = ""] = match;
    if (name === undefined) return { attributes, labels, end: tokens.lastIndex };
    const start = tokens.lastIndex - unquoted.length;
    const end = quote ? indexOrEnd(text, quote, start) : tokens.lastIndex;
    if (quote) tokens.lastIndex = end + 1;
    if (end === start || name.startsWith("xmlns")) continue;
    if (LABEL_NAME.test(name) && labels.length < MAX_LABELS) labels.push(text.slice(start, end));
    attributes.push({ names: [withoutPrefix(name)], start, end, encoding: XML_ENCODING });
  }
  return { attributes, labels, end: text.length };
}

export function* xmlFields(text: string): Iterable<Field> {
  const markup = /<!\[CDATA\[|<(\/?)([\w:.-]+)/g;
  /** The names of the text that comes next. */
  let names: string[] = [];
  /** The text of a `<name>` element, which names the `<value>` after it. */
  let label: string | undefined;
  let passwordParameter: number | undefined;
  let parameterCount = 0;
  let textStart = 0;
  for (;;) {
    markup.lastIndex = textStart;
    const match = markup.exec(text);
    const content = text.slice(textStart, match?.index);
    if (content.trim() !== "") {
      yield { names, start: textStart, end: textStart + content.length, encoding: XML_ENCODING };
      if (names[0] === "methodName") passwordParameter = passwordParameterOf(content.trim());
      label = LABEL_NAME.test(names[0] ?? "") ? content.trim() : undefined;
    }
    if (!match) return;

    if (match[0] === CDATA_START) {
      const end = indexOrEnd(text, "]]>", markup.lastIndex);
      yield { names, start: markup.lastIndex, end };
      textStart = end + "]]>".length;
      continue;
    }
    const { attributes, labels, end } = readStartTag(text, markup.lastIndex);
    const element = withoutPrefix(match[2]!);
    for (const field of attributes)
      yield VALUE_NAME.test(field.names[0]!) ? { ...field, names: [...labels, element] } : field;
    textStart = end;
    if (match[1] === "/" || text[end - 2] === "/" || /^(?:input|meta)$/i.test(element)) {
      names = [];
    } else if (element === "script") {
      textStart = indexOrEnd(text, "</script", end);
      yield { names: [], start: end, end: textStart, syntax: "script" };
    } else if (VALUE_NAME.test(element)) {
      const isPasswordParameter = parameterCount === passwordParameter;
      const outerName = label ?? (isPasswordParameter ? "password" : names.at(-1));
      names = [element, ...labels, outerName ?? ""];
    } else {
      if (element === "param") parameterCount++;
      names = [element, ...labels];
    }
  }
}

/** Which parameter of an XML-RPC call is a password, counting from 1. The blogging APIs send one with every call. */
function passwordParameterOf(method: string): number | undefined {
  if (mentionsLogIn(method) || method === "wp.getUsersBlogs") return 2;
  if (/^(?:wp\.|metaWeblog\.|blogger\.getUser)/.test(method)) return 3;
  return method.startsWith("blogger.") ? 4 : undefined;
}
