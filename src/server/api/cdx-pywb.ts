// The CDX server API as pywb speaks it.
import { type Capture, REVISIT } from "../../store/capture.js";
import type { Collection } from "../../store/collection.js";
import { escapeField, toJson } from "../../message/escape.js";
import { type Exchange, headerSafe, HttpError, replyJson, replyStream } from "../../replay/http.js";
import { httpDate } from "../../replay/time.js";
import { CdxQuery, compilePattern, type Fields } from "./cdx-query.js";

const ALIASES: Record<string, string> = { original: "url", mimetype: "mime", statuscode: "status" };
const nameOf = (field: string): string => (Object.hasOwn(ALIASES, field) ? ALIASES[field]! : field);
const valueOf = (fields: Fields, name: string): string | undefined =>
  Object.hasOwn(fields, name) ? fields[name] : undefined;

function json(fields: Fields, names: readonly string[]): string {
  const present = names.filter((name) => valueOf(fields, name) !== undefined);
  return `{${present.map((name) => `"${name}": ${toJson(fields[name])}`).join(", ")}}`;
}

const OUTPUTS: Record<string, [type: string, line: (fields: Fields, names: readonly string[]) => string]> = {
  cdxj: [
    "text/x-cdxj",
    (fields, names) =>
      `${fields.urlkey} ${fields.timestamp} ${json(
        fields,
        names.filter((name) => name !== "urlkey" && name !== "timestamp"),
      )}`,
  ],
  json: ["text/x-ndjson", json],
  text: [
    "text/plain",
    (fields, names) => names.map((name) => escapeField(valueOf(fields, name) ?? "-")).join(" "),
  ],
  link: [
    "application/link-format",
    (fields) =>
      `<${headerSafe(fields.url!)}>; rel="memento"; datetime="${httpDate(fields.timestamp!)}"; collection="${fields["source-coll"]}"`,
  ],
};

function fieldsOf(capture: Capture, collection: string): Fields {
  const { key, timestamp, url, mime = "unk", status, digest, length, offset, file } = capture;
  return {
    urlkey: key,
    timestamp,
    url,
    mime,
    status: mime === REVISIT ? undefined : status?.toString(),
    digest,
    length: String(length),
    offset: String(offset),
    method: /[?&]__wb_method=(\w+)/.exec(key)?.[1]!.toUpperCase(),
    filename: file,
    "source-coll": collection,
  };
}

/** `[!][=~]FIELD:TEXT`: a substring, with `=` the whole value, and with `~` a pattern that the value starts with. */
function filterOf(text: string): (fields: Fields) => boolean {
  const [, not, kind, field, expression = ""] = /^(!?)([=~]?)(?:([^:]*):)?(.*)$/s.exec(text)!;
  const pattern = kind === "~" ? compilePattern(expression) : undefined;
  return (fields) => {
    const value = field
      ? (valueOf(fields, nameOf(field)) ?? "")
      : OUTPUTS.cdxj![1](fields, Object.keys(fields));
    const matches = pattern
      ? pattern.matcher(value).lookingAt()
      : kind === "="
        ? value === expression
        : value.includes(expression);
    return matches !== (not === "!");
  };
}

export async function answerPywbCdx(
  exchange: Exchange,
  collection: Collection,
  parameters: URLSearchParams,
): Promise<void> {
  const query = new CdxQuery(collection, parameters);
  const output = parameters.get("output") || "cdxj";
  if (!Object.hasOwn(OUTPUTS, output)) throw new HttpError(400, "output must be cdxj, json, text or link");
  if (query.flag("showNumPages")) return replyJson(exchange, await query.pageCounts());
  const [type, format] = OUTPUTS[output]!;
  const chosen = (parameters.get("fl") || parameters.get("fields"))
    ?.split(",")
    .map((name) => nameOf(name.trim()));
  const filters = parameters.getAll("filter").map(filterOf);
  const collapse = query.number("collapseTime");
  const resolves = query.flag("resolveRevisits");
  let left = query.number("limit") ?? Infinity;
  const pages = await query.captures();
  if (!pages) throw new HttpError(400, `page ${parameters.get("page")} is past the last`);

  async function* lines(): AsyncGenerator<string, void> {
    let last = "";
    let separator = "";
    for await (const page of pages!) {
      let text = "";
      for (const capture of page) {
        let fields = fieldsOf(capture, collection.name);
        if (resolves) {
          const original = await query.originalOf(capture);
          const {
            mime,
            status,
            length = "-",
            offset = "-",
            filename = "-",
          } = original ? fieldsOf(original, "") : ({} as Fields);
          fields = {
            ...fields,
            ...(original && { mime, status }),
            "orig.length": length,
            "orig.offset": offset,
            "orig.filename": filename,
          };
        }
        // pywb gives a revisit no status, and then cdx_toolkit cannot fetch it.
        if (output === "json" && !chosen) fields.status ??= "-";
        const period = collapse ? `${capture.timestamp.slice(0, collapse)} ${fields.status}` : "";
        if (left === 0 || !filters.every((passes) => passes(fields)) || (collapse && period === last))
          continue;
        last = period;
        left--;
        const names = chosen ?? Object.keys(fields).filter((name) => name !== "method" || fields.method);
        text += separator + format(fields, names);
        separator = output === "link" ? ",\n" : "\n";
      }
      if (text) yield text;
      if (left === 0 || exchange.response.destroyed) break;
    }
    if (separator) yield "\n";
  }
  return replyStream(exchange, type, lines());
}
