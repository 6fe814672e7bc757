// An archived page as tables, graphs and search see it: its title, text, links and images.
import { looksLikeText, MIB } from "../message/bytes.js";
import { decodeText, encodingOf } from "../message/charset.js";
import type { MediaType } from "../message/media-type.js";
import type { Flaw } from "../message/problem.js";
import { extractFromHtml, type HtmlExtraction, MAX_LISTED_REFERENCES } from "./html/extract.js";
import { LinkResolver } from "./link-resolver.js";
import { isHtml, payloadKind } from "./payload-type.js";
import { MAX_URL_LENGTH, resolveReference } from "./references.js";

/**
 * The most characters that one page's links may have in all, counting the page's own URL once for each. Without this
 * limit, a long base URL would multiply the size of the output.
 */
const MAX_LINK_CHARACTERS = 256 * MIB;
/** The scheme and authority of a reference that names a host. */
const ORIGIN = /^\s*(?:https?:)?[/\\]{2}[^/\\?#]{1,300}/i;

/** What to extract from a page besides its title, links and images. */
export interface PageOptions {
  /** Collects the visible text. */
  readonly text?: boolean | undefined;
  /** Collects the anchor text of links and the alt text of images. */
  readonly anchors?: boolean | undefined;
}

/** A decoded HTML page. */
export class HtmlPage {
  readonly encoding: string;
  readonly title: string | undefined;
  /** The visible text, with one line for each block. It is empty unless it was asked for. */
  readonly text: string;
  readonly #url: string;
  readonly #extraction: HtmlExtraction;
  readonly #onLoss: (flaw: Flaw) => void;

  /** `onLoss` is called when a limit causes links or images to be left out. */
  constructor(
    url: string,
    type: MediaType | undefined,
    bytes: Uint8Array,
    options: PageOptions,
    onLoss: (flaw: Flaw) => void,
  ) {
    this.encoding = encodingOf(bytes, type);
    this.#extraction = extractFromHtml(decodeText(bytes, type, this.encoding), {
      text: options.text,
      links: true,
      labels: options.anchors,
      isXml: payloadKind(type) === "xhtml",
    });
    this.title = this.#extraction.title;
    this.text = this.#extraction.text;
    this.#url = url;
    this.#onLoss = onLoss;
  }

  /** The hosts that the page's links name. This is faster than `forEachUrl`, because it skips relative links. */
  hosts(): string[] {
    const { base, links } = this.#extraction;
    const origins = new Set(base ? [base] : []);
    for (const { reference } of links) {
      const origin = ORIGIN.exec(reference)?.[0];
      if (origin) origins.add(origin);
    }
    const hosts = [...origins].flatMap((origin) => resolveReference(origin, this.#url)?.host ?? []);
    return [...new Set(hosts)];
  }

  /** Calls `visit` with each link or image that has an http(s) URL. The URL is absolute and has no fragment. */
  forEachUrl(kind: "links" | "images", visit: (url: string, label: string) => void): void {
    const references = this.#extraction[kind];
    const base = this.#baseUrl();
    const resolver = new LinkResolver(base, this.encoding);
    let characters = 0;
    let overlongUrls = 0;
    for (const { reference, label } of references) {
      const url = resolver.resolve(reference);
      characters += Math.max(url.length, base.length) + this.#url.length;
      if (characters > MAX_LINK_CHARACTERS) {
        this.#reportLimit(
          `the page's ${kind} are over the limit of 256 MiB of URLs, so the rest were left out`,
        );
        return;
      }
      if (url.length > MAX_URL_LENGTH) overlongUrls++;
      else if (url !== "") visit(url, label);
    }
    if (references.length === MAX_LISTED_REFERENCES)
      this.#reportLimit(`the page has reached the limit of 500,000 ${kind}, so any more were left out`);
    if (overlongUrls > 0)
      this.#reportLimit(`${overlongUrls} of the page's ${kind} are over the limit of 64 KiB for a URL`);
  }

  #baseUrl(): string {
    const { base } = this.#extraction;
    return base && URL.canParse(base, this.#url) ? new URL(base, this.#url).href : this.#url;
  }

  #reportLimit(detail: string): void {
    this.#onLoss({ code: "limit-exceeded", detail });
  }
}

/** The title and text that a reader sees in HTML or plain text. Any other payload gives `undefined`. */
export function readableText(
  url: string,
  type: MediaType | undefined,
  bytes: Uint8Array,
): Pick<HtmlPage, "title" | "text" | "hosts"> | undefined {
  if (isHtml(type, bytes)) return new HtmlPage(url, type, bytes, { text: true }, () => undefined);
  if (payloadKind(type) !== "plain-text") return undefined;
  // Servers often label binary files as plain text. UTF-16 looks binary, because of its zero bytes.
  if (!looksLikeText(bytes) && !/^utf-16/i.test(encodingOf(bytes, type))) return undefined;
  const text = decodeText(bytes, type)
    .replace(/[ \t\0]{2,}|[\t\0]/g, " ")
    .replace(/ ?[\r\n][ \r\n]*/g, "\n");
  return { title: undefined, text: text.trim(), hosts: () => [] };
}
