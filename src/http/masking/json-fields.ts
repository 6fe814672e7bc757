// Finds the strings and numbers in JSON, GraphQL and the object literals of scripts, which have nearly one syntax.
import { decode, decodedLayers, JSON_ENCODING } from "./edits.js";
import { type Field, LABEL_NAME, MAX_DEPTH, MAX_LABELS, VALUE_NAME } from "./field.js";
import { kindOfField, mentionsLogIn } from "./names.js";

/** An object, an array or a list of arguments that is still open. */
interface Container {
  /** The key that it is the value of. */
  readonly name: string;
  /** The name of a container around it that is a password as a whole. */
  readonly passwordName: string | undefined;
  /** The key of the value that comes next. */
  key: string | undefined;
  itemCount: number;
  readonly labels: string[];
  /** Its `value` member, which waits for the end of the object because its label may come after it. */
  labelled: Field | undefined;
}

const MAX_LABEL_LENGTH = 200;
const MAX_VARIABLES = 1000;

function newContainer(name: string, outerPasswordName: string | undefined): Container {
  const passwordName = kindOfField(name) === "password" ? name : outerPasswordName;
  return { name, passwordName, key: undefined, itemCount: 0, labels: [], labelled: undefined };
}

function* labelledFieldOf({ labelled, labels, name }: Container): Iterable<Field> {
  if (labelled) yield { ...labelled, names: [...labelled.names, ...labels, name] };
}

/** The index of the quote that closes a string, or the end of a text that is cut off. */
function stringEnd(text: string, start: number, quote: string): number {
  let index = start;
  while (index < text.length && !(text[index] === quote[0] && text.startsWith(quote, index)))
    index += text[index] === "\\" ? 2 : 1;
  return Math.min(index, text.length);
}

export function* jsonFields(text: string): Iterable<Field> {
  const tokens = /"""|["'{}[\](),;]|#.*|[\w$.+-]+/g;
  const keyEnd = /\s*([:=])/y;
  const enclosing: Container[] = [];
  let container = newContainer("", undefined);
  let isLogInCall = false;
  for (let match = tokens.exec(text); match; match = tokens.exec(text)) {
    const [token] = match;
    if ("{[(".includes(token)) {
      if (enclosing.length >= MAX_DEPTH) continue;
      enclosing.push(container);
      // The arguments of a call, as in `token = read("name")`, are not the value of the key before it.
      const name = token === "(" ? "" : (container.key ?? "");
      container = newContainer(name, container.passwordName);
    } else if ("}])".includes(token)) {
      yield* labelledFieldOf(container);
      container = enclosing.pop() ?? newContainer("", undefined);
      container.key = undefined;
    } else if (token === "," || token === ";") {
      container.key = undefined;
      container.itemCount++;
    } else {
      const isString = token[0] === '"' || token[0] === "'";
      const start = isString ? tokens.lastIndex : match.index;
      const end = isString ? stringEnd(text, start, token) : tokens.lastIndex;
      if (isString) tokens.lastIndex = end + token.length;
      const shortText = (): string =>
        decode(text.slice(start, Math.min(end, start + MAX_LABEL_LENGTH)), JSON_ENCODING);

      keyEnd.lastIndex = tokens.lastIndex;
      const separator = keyEnd.exec(text)?.[1];
      // In GraphQL's `$password: String = "…"`, the word before the equals sign is a type and not a key.
      if (separator === ":" || (separator === "=" && !container.key?.startsWith("$"))) {
        container.key = shortText();
        continue;
      }
      if (!isString && !/^-?\d/.test(token)) continue;

      const name = container.key ?? container.name;
      const names = container.passwordName === undefined ? [name] : [name, container.passwordName];
      // A remote procedure that logs in takes a user name and then a password.
      if (name === "method") isLogInCall = mentionsLogIn(shortText());
      if (isLogInCall && name === "params" && container.itemCount === 1) names.push("password");
      if (LABEL_NAME.test(name) && container.labels.length < MAX_LABELS) container.labels.push(shortText());
      const field: Field = {
        names,
        start,
        end,
        encoding: JSON_ENCODING,
        syntax: isString ? undefined : "number",
      };
      if (VALUE_NAME.test(name) && !container.labelled) container.labelled = field;
      else yield field;
    }
  }
  for (const unclosed of [...enclosing, container]) yield* labelledFieldOf(unclosed);
}

/** Maps each GraphQL variable in a text to the secret argument that it is given to, as in `password: $p`. */
export function secretVariablesIn(text: string): Map<string, string> {
  const argumentsByVariable = new Map<string, string>();
  if (!text.includes("$") && !text.includes("%24")) return argumentsByVariable;
  const decoded = decodedLayers(text).at(-1)!;
  for (const [, argument, variable] of decoded.matchAll(/\b(\w{1,100})[\s+]{0,9}:[\s+]{0,9}\$(\w{1,100})/g)) {
    if (kindOfField(argument!)) argumentsByVariable.set(variable!, argument!);
    if (argumentsByVariable.size >= MAX_VARIABLES) break;
  }
  return argumentsByVariable;
}
