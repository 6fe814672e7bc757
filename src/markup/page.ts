// What a reader sees of a page: its title, text, links and images.
import { decodeHTML } from "entities/decode";
import { type Tag, walkHtml } from "./tags.js";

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
const names = (list: string): ReadonlySet<string> => new Set(list.split(" "));
/** Their content is one piece of text that nobody sees. */
const UNSEEN = names("script style title iframe noembed noframes");
const INLINE = names(
  "a abbr acronym b bdi bdo big cite code data del dfn em font i ins kbd mark nobr q ruby s samp small span strike strong sub sup time tt u var wbr",
);
const SPACED = names("td th img input button label select option rt rp");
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

/** Its time and memory are linear in the page's length, however deeply that nests. */
export function readPage(
  html: string,
  wanted: { readonly text?: boolean; readonly anchors?: boolean },
  isXml = false,
): PageParts {
  const [links, images, pieces]: [Mention[], Mention[], string[]] = [[], [], []];
  let [title, base]: (string | undefined)[] = [];
  let [unseen, templates, drawings, preformatted] = ["", 0, 0, 0];
  let anchor: Mention | undefined;

  const boundary = (name: string): void => {
    if (INLINE.has(name)) return;
    if (wanted.text) pieces.push(SPACED.has(name) ? " " : BREAK);
    if (anchor && anchor.text.length < 8 * MAX_LABEL) anchor.text += " ";
  };
  const open = (tag: Tag): void => {
    const { name } = tag;
    const isEmpty = tag.selfClosing && (isXml || drawings > 0);
    unseen = UNSEEN.has(name) && !isEmpty ? name : "";
    if (name === "template" && !isEmpty) templates++;
    if (templates > 0) return;
    if (name === "a" || name === "area") {
      const reference = tag.get("href");
      const link =
        reference === undefined ? undefined : { reference, text: name === "area" ? rawAlt(tag) : "" };
      if (link) links.push(link);
      if (name === "a") anchor = wanted.anchors && !isEmpty ? link : undefined;
      return;
    }
    if (name === "img") {
      const reference = tag.get("src");
      if (reference) images.push({ reference, text: rawAlt(tag) });
    } else if (name === "base") base ??= tag.get("href");
    else if (name === "svg" && !tag.selfClosing) drawings++;
    else if (name === "pre") preformatted++;
    if (!unseen) boundary(name);
  };
  const text = (start: number, end: number): void => {
    if (templates > 0) return;
    if (unseen === "title" && drawings === 0) title ??= html.slice(start, end);
    if (unseen) return;
    if (anchor && anchor.text.length < 8 * MAX_LABEL) anchor.text += html.slice(start, end);
    if (wanted.text)
      pieces.push(preformatted > 0 ? html.slice(start, end).replaceAll("\n", BREAK) : html.slice(start, end));
  };
  const close = (name: string): void => {
    unseen = "";
    if (templates > 0) templates -= name === "template" ? 1 : 0;
    else if (name === "a") anchor = undefined;
    else if (name === "svg") drawings = Math.max(0, drawings - 1);
    else if (name === "pre") preformatted = Math.max(0, preformatted - 1);
    if (templates === 0 && !UNSEEN.has(name)) boundary(name);
  };
  walkHtml(html, { open, text, close }, isXml);

  if (wanted.anchors)
    for (const mentions of [links, images]) for (const one of mentions) one.text = label(one.text);
  return {
    title: label(title ?? "") || undefined,
    text: decoded(pieces.join(""))
      .replace(/[ \t\r\n\xa0\0]{2,}|[\t\r\n\xa0\0]/g, " ")
      .replace(/ ?\f[ \f]*/g, "\n")
      .trim(),
    base,
    links,
    images,
  };
}

function rawAlt(tag: Tag): string {
  const index = tag.indexOf("alt");
  return index < 0 ? "" : tag.rawAt(index);
}
