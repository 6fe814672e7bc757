// What a reader sees of a page: its title, text, links and images.
import { decodeHTML } from "entities/decode";
import { type Tag, walkHtml } from "./tokenizer.js";

/** A URL as it is written, and the anchor text or alt text that goes with it. */
export interface Mention {
  readonly reference: string;
  text: string;
}

export interface PageParts {
  readonly title: string | undefined;
  /** One line for each block. Empty unless it was asked for. */
  readonly text: string;
  readonly base: string | undefined;
  readonly links: Mention[];
  readonly images: Mention[];
}

/** A title or an anchor is cut after this many characters, since an element that is never closed runs to the page's end. */
const MAX_LABEL = 2000;
/** No more links or images than this are gathered. */
export const MAX_MENTIONS = 500_000;
/** Text is tidied in stretches, since a great many small pieces take far more memory than they hold. */
const MAX_PIECES = 20_000;
const names = (list: string): ReadonlySet<string> => new Set(list.split(" "));
/** Their content is one piece of text that nobody sees, or a reading aid that would split its word. */
const UNSEEN = names("script style title iframe noembed noframes rt rp");
const INLINE = names(
  "a abbr acronym b bdi bdo big cite code data del dfn em font i ins kbd mark nobr q rb ruby s samp small span strike strong sub sup time tt u var wbr",
);
const SPACED = names("td th img input button label select option");
/** Marks the end of a block until white space has been collapsed. */
const BREAK = "\f";

function decoded(raw: string): string {
  return raw.includes("&") ? decodeHTML(raw) : raw;
}

function label(raw: string): string {
  const text = decoded(raw)
    .replace(/[\s\0]{2,}|[^\S ]|\0/g, " ")
    .trim();
  return text.length > MAX_LABEL ? text.slice(0, MAX_LABEL).toWellFormed() : text;
}

function tidied(pieces: readonly string[]): string {
  return decoded(pieces.join(""))
    .replace(/[ \t\r\n\xa0\0]{2,}|[\t\r\n\xa0\0]/g, " ")
    .replace(/ ?\f[ \f]*/g, "\n")
    .trim();
}

/** Its time and memory are linear in the page's length, however deeply that nests. */
export function readPage(
  html: string,
  wanted: { readonly text?: boolean; readonly anchors?: boolean },
  isXml = false,
): PageParts {
  const [links, images, pieces]: [Mention[], Mention[], string[]] = [[], [], []];
  let [title, base]: (string | undefined)[] = [];
  let unseen = "";
  let templates = 0;
  let tables = 0;
  let preformatted = 0;
  let anchor: Mention | undefined;
  /** How many tables were open when the anchor began. It ends with its cell. */
  let anchorTables = 0;
  const lines: string[] = [];

  const boundary = (name: string): void => {
    if (INLINE.has(name)) return;
    if (wanted.text) pieces.push(SPACED.has(name) ? " " : BREAK);
    if (pieces.length > MAX_PIECES && pieces.at(-1) === BREAK) lines.push(tidied(pieces.splice(0)));
    if (tables > 0 && tables === anchorTables && /^t[dhr]$/.test(name)) anchor = undefined;
    if (anchor && anchor.text.length < 8 * MAX_LABEL) anchor.text += " ";
  };
  const open = (tag: Tag): void => {
    const { name } = tag;
    const isEmpty = tag.selfClosing && (isXml || tag.isInForeignContext());
    unseen = UNSEEN.has(name) && !isEmpty ? name : "";
    if (unseen === "title" && tag.isInForeignContext()) unseen = "tooltip";
    if (name === "template" && !isEmpty) templates++;
    if (templates > 0) return;
    if (name === "a" || name === "area") {
      const reference = tag.get("href");
      const link =
        reference === undefined ? undefined : { reference, text: name === "area" ? rawAlt(tag) : "" };
      if (link && links.length < MAX_MENTIONS) links.push(link);
      if (name === "a") [anchor, anchorTables] = [wanted.anchors && !isEmpty ? link : undefined, tables];
      return;
    }
    if (name === "img") {
      const reference = tag.get("src");
      if (reference && images.length < MAX_MENTIONS) images.push({ reference, text: rawAlt(tag) });
    } else if (name === "base") base ??= tag.get("href");
    else if (name === "table") tables++;
    else if (name === "pre") preformatted++;
    if (!unseen) boundary(name);
  };
  const text = (start: number, end: number): void => {
    if (templates > 0) return;
    if (unseen === "title") title ??= html.slice(start, end);
    if (unseen) return;
    if (anchor && anchor.text.length < 8 * MAX_LABEL) anchor.text += html.slice(start, end);
    if (wanted.text)
      pieces.push(preformatted > 0 ? html.slice(start, end).replaceAll("\n", BREAK) : html.slice(start, end));
  };
  const close = (name: string): void => {
    unseen = "";
    if (templates > 0) templates -= name === "template" ? 1 : 0;
    else if (name === "a") anchor = undefined;
    else if (name === "table" && tables > 0 && tables-- === anchorTables) anchor = undefined;
    else if (name === "pre") preformatted = Math.max(0, preformatted - 1);
    if (templates === 0 && !UNSEEN.has(name)) boundary(name);
  };
  walkHtml(html, { open, text, close }, isXml);

  if (wanted.anchors)
    for (const mentions of [links, images]) for (const one of mentions) one.text = label(one.text);
  return {
    title: label(title ?? "") || undefined,
    text: [...lines, tidied(pieces)].filter(Boolean).join("\n"),
    base,
    links,
    images,
  };
}

/** An attribute's character references have rules of their own. It is escaped again, since labels are decoded as text. */
function rawAlt(tag: Tag): string {
  return tag.get("alt")?.replaceAll("&", "&amp;") ?? "";
}
