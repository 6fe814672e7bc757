// The one walk that extracts from HTML: its title, text, links, images and assets, as far as they are asked for.
import { scanCss } from "../css.js";
import type { OnReference } from "../references.js";
import { scanImportMap, scanScript } from "../script.js";
import {
  type AttributeRole,
  embeddedLanguageOf,
  type EmbeddedLanguage,
  kindOfRelation,
  REFRESH,
  URL_ATTRIBUTES,
} from "./elements.js";
import { HIDDEN_ELEMENTS, INLINE_ELEMENTS, MAX_LABEL_LENGTH, TextCollector, toLabel } from "./text.js";
import { type HtmlVisitor, type Tag, walkHtml } from "./tokenizer.js";
import { srcsetUrls } from "./srcset.js";

/** What to extract besides the title. With none of these, the walk ends at the title. */
export interface ExtractionOptions {
  /** Collects the visible text. */
  readonly text?: boolean | undefined;
  /** Lists the links and images that a reader sees, which leaves out those in templates. */
  readonly links?: boolean | undefined;
  /** Gives those links their anchor text, and those images their alt text. */
  readonly labels?: boolean | undefined;
  /**
   * Called with every link and asset that a crawler should fetch. That includes those in templates, stylesheets, module
   * imports and `srcdoc`, but none in comments or in a script's strings.
   */
  readonly onReference?: OnReference | undefined;
  /** Treats every self-closing tag as an empty element, as in XHTML. */
  readonly isXml?: boolean | undefined;
}

/** A link or an image: its URL as it is written, and its anchor text or alt text. */
export interface LabelledReference {
  readonly reference: string;
  label: string;
}

/** What was extracted from a page. Anything that was not asked for is empty. */
export interface HtmlExtraction {
  readonly title: string | undefined;
  /** The visible text, with one line for each block. */
  readonly text: string;
  /** The `<base href>`, as it is written. */
  readonly base: string | undefined;
  readonly links: readonly LabelledReference[];
  readonly images: readonly LabelledReference[];
}

/** The most links, and the most images, that are listed for one page. */
export const MAX_LISTED_REFERENCES = 500_000;
/** How much of an anchor's source is kept. It shrinks when white space is collapsed and entities are decoded. */
const MAX_RAW_LABEL_LENGTH = 8 * MAX_LABEL_LENGTH;
const EMBEDDED_SCANNERS = { css: scanCss, script: scanScript, importmap: scanImportMap };

/** Alt text is decoded by the rules for attributes. It is escaped again, because labels are later decoded as text. */
function rawAltText(tag: Tag): string {
  return tag.get("alt")?.replaceAll("&", "&amp;") ?? "";
}

class HtmlExtractor implements HtmlVisitor {
  isDone = false;
  readonly #html: string;
  readonly #options: ExtractionOptions;
  /** Whether this is the `srcdoc` of a frame. Frames inside it are not followed, since each level is parsed again. */
  readonly #isSrcdoc: boolean;
  readonly #text: TextCollector | undefined;
  readonly #links: LabelledReference[] = [];
  readonly #images: LabelledReference[] = [];
  #rawTitle: string | undefined;
  #base: string | undefined;

  /** What the text after the latest tag is. */
  #textRole: "visible" | "hidden" | "title" = "visible";
  #embeddedLanguage: EmbeddedLanguage | undefined;
  #openTemplates = 0;
  #openTables = 0;
  #openPreformatted = 0;
  /** The link whose anchor text is being collected. */
  #anchor: LabelledReference | undefined;
  /** How many tables were open when the anchor began. An anchor that is left open ends with its table cell. */
  #tablesAroundAnchor = 0;

  constructor(html: string, options: ExtractionOptions, isSrcdoc = false) {
    this.#html = html;
    this.#options = options;
    this.#isSrcdoc = isSrcdoc;
    this.#text = options.text ? new TextCollector() : undefined;
  }

  extract(): HtmlExtraction {
    walkHtml(this.#html, this, this.#options.isXml);
    if (this.#options.labels) {
      for (const link of this.#links) link.label = toLabel(link.label);
      for (const image of this.#images) image.label = toLabel(image.label);
    }
    return {
      title: toLabel(this.#rawTitle ?? "") || undefined,
      text: this.#text?.finish() ?? "",
      base: this.#base,
      links: this.#links,
      images: this.#images,
    };
  }

  open(tag: Tag): void {
    const { name } = tag;
    const isEmpty = tag.selfClosing && (this.#options.isXml || tag.isInForeignContext());
    // In SVG, a <title> is a tooltip.
    if (name === "title" && !isEmpty && !tag.isInForeignContext()) this.#textRole = "title";
    else this.#textRole = !isEmpty && HIDDEN_ELEMENTS.has(name) ? "hidden" : "visible";
    if (name === "template" && !isEmpty) this.#openTemplates++;

    const link = this.#readAttributes(tag);
    if (this.#openTemplates > 0 || name === "area") return;
    if (name === "a") {
      this.#anchor = this.#options.labels && !isEmpty ? link : undefined;
      this.#tablesAroundAnchor = this.#openTables;
      return;
    }
    if (name === "table") this.#openTables++;
    else if (name === "pre") this.#openPreformatted++;
    if (this.#textRole === "visible") this.#addBoundary(name);
  }

  text(start: number, end: number): void {
    if (this.#embeddedLanguage)
      EMBEDDED_SCANNERS[this.#embeddedLanguage](this.#html.slice(start, end), this.#report);
    if (this.#openTemplates > 0 || this.#textRole === "hidden") return;
    if (this.#textRole === "title") {
      this.#rawTitle ??= this.#html.slice(start, end);
      const { text, links, onReference } = this.#options;
      this.isDone = !text && !links && !onReference;
      return;
    }
    if (this.#anchor) this.#addToAnchor(this.#html.slice(start, end));
    this.#text?.add(this.#html.slice(start, end), this.#openPreformatted > 0);
  }

  close(name: string): void {
    this.#textRole = "visible";
    this.#embeddedLanguage = undefined;
    if (this.#openTemplates > 0) {
      if (name === "template") this.#openTemplates--;
    } else if (name === "a") {
      this.#anchor = undefined;
    } else if (name === "table" && this.#openTables > 0) {
      if (this.#openTables === this.#tablesAroundAnchor) this.#anchor = undefined;
      this.#openTables--;
    } else if (name === "pre" && this.#openPreformatted > 0) {
      this.#openPreformatted--;
    }
    const isCollecting = this.#text !== undefined || this.#anchor !== undefined;
    if (isCollecting && this.#openTemplates === 0 && !HIDDEN_ELEMENTS.has(name)) this.#addBoundary(name);
  }

  /** Separates the words on either side of a tag, unless its element is inline. */
  #addBoundary(element: string): void {
    if ((!this.#text && !this.#anchor) || INLINE_ELEMENTS.has(element)) return;
    this.#text?.addBoundary(element);
    if (!this.#anchor) return;
    const isInCell = this.#openTables > 0 && this.#openTables === this.#tablesAroundAnchor;
    if (isInCell && (element === "td" || element === "th" || element === "tr")) this.#anchor = undefined;
    else this.#addToAnchor(" ");
  }

  #addToAnchor(raw: string): void {
    const anchor = this.#anchor!;
    if (anchor.label.length < MAX_RAW_LABEL_LENGTH) anchor.label += raw;
  }

  /** Reads a tag's URLs by the table of attributes. Returns the link that it adds to the list, if any. */
  #readAttributes(tag: Tag): LabelledReference | undefined {
    const { links, onReference } = this.#options;
    if (onReference) {
      this.#embeddedLanguage = embeddedLanguageOf(tag);
      const style = tag.get("style");
      if (style) scanCss(style, this.#report);
    }
    const attributes = URL_ATTRIBUTES.get(tag.name);
    if (!attributes) return undefined;
    const isRendered = this.#openTemplates === 0;
    let link: LabelledReference | undefined;
    for (const { name, role } of attributes) {
      if (!onReference && role !== "hyperlink" && role !== "image" && role !== "base") continue;
      const value = tag.get(name);
      if (value === undefined) continue;
      if (onReference) this.#reportAttribute(tag, role, value);
      if (!isRendered) continue;
      if (role === "base") this.#base ??= value;
      else if (links && role === "hyperlink") link = this.#list(this.#links, tag, value);
      else if (links && role === "image" && value !== "") this.#list(this.#images, tag, value);
    }
    return link;
  }

  #list(list: LabelledReference[], tag: Tag, reference: string): LabelledReference | undefined {
    if (list.length === MAX_LISTED_REFERENCES) return undefined;
    const hasAltText = this.#options.labels && tag.name !== "a";
    const entry = { reference, label: hasAltText ? rawAltText(tag) : "" };
    list.push(entry);
    return entry;
  }

  #reportAttribute(tag: Tag, role: AttributeRole, value: string): void {
    switch (role) {
      case "hyperlink":
        this.#report(value, "link");
        break;
      case "image":
      case "asset":
      case "lazy-asset":
        this.#report(value, "asset");
        break;
      case "srcset":
        for (const url of srcsetUrls(value)) this.#report(url, "asset");
        break;
      case "related": {
        const kind = kindOfRelation(tag.get("rel") ?? "");
        if (kind) this.#report(value, kind);
        break;
      }
      case "refresh": {
        if (tag.get("http-equiv")?.toLowerCase() !== "refresh") break;
        const [, , doubleQuoted, singleQuoted, bare] = REFRESH.exec(value) ?? [];
        this.#report(doubleQuoted ?? singleQuoted ?? bare ?? "", "asset");
        break;
      }
      case "document":
        if (!this.#isSrcdoc)
          new HtmlExtractor(value, { onReference: this.#report, isXml: this.#options.isXml }, true).extract();
        break;
      case "base":
        break;
    }
  }

  /** Passes a reference to the caller, unless it points to the page itself. */
  readonly #report: OnReference = (reference, kind) => {
    if (reference !== "" && reference[0] !== "#") this.#options.onReference!(reference, kind);
  };
}

/** Extracts what the options ask for from a page. Time and memory are linear in its length, however deeply it nests. */
export function extractFromHtml(html: string, options: ExtractionOptions): HtmlExtraction {
  return new HtmlExtractor(html, options).extract();
}

/** Finds the links and assets of an HTML, XHTML or SVG document. Returns its `<base href>`. */
export function scanHtml(html: string, onReference: OnReference): string | undefined {
  // In SVG and XHTML, <title/> is an empty element. Reading HTML that way too can only find more references.
  return extractFromHtml(html, { onReference, isXml: true }).base;
}
