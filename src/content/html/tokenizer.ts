// The one HTML tokenizer. Extraction and rewriting both walk a page with it.
import { decodeHTMLAttribute } from "entities/decode";
import { Tokenizer, type TokenizerCallbacks } from "htmlparser2";

/** A start tag. The same object is reused for every tag, and it makes strings of attributes only on demand. */
export interface Tag {
  /** The element's name, in lower case. */
  readonly name: string;
  /** The index of the tag's `<` in the page. */
  readonly start: number;
  readonly selfClosing: boolean;
  /** Whether the tag is inside `<svg>` or `<math>`. */
  isInForeignContext(): boolean;
  /** The position of the first attribute with this lower-case name, or -1 if there is none. */
  indexOf(name: string): number;
  /** The value of the attribute at a position, as it is written. */
  rawAt(index: number): string;
  /** Where the attribute at a position is written: from the start of its name to after its value and quotes. */
  spanAt(index: number): [start: number, end: number];
  /** An attribute's value, with its character references decoded. */
  get(name: string): string | undefined;
}

/** Receives a page's start tags, text and end tags, in order. */
export interface HtmlVisitor {
  open(tag: Tag): void;
  /** Text, or the content of a script or a stylesheet. Character references are not decoded. */
  text?(start: number, end: number): void;
  close?(name: string): void;
  /** Checked after each end tag. When it is true, the rest of the page is skipped. */
  readonly isDone?: boolean;
}

/** Elements that end an `<svg>` which was left open. */
const BREAKOUT = /^(?:div|p|span|br|table|ul|ol|li|img|h\d|body|b|i|pre)$/;

// Each attribute takes five numbers in a flat array. They are indexes into the page.
const NAME_START = 0;
const NAME_END = 1;
const VALUE_START = 2;
const VALUE_END = 3;
const ATTRIBUTE_END = 4;
const FIELDS = 5;

/** Setting this bit turns an ASCII capital into its small letter. */
const LOWER_CASE_BIT = 0x20;

const ignore = (): void => undefined;

/** Turns htmlparser2's events into calls of a visitor, and is itself the current tag. */
class HtmlWalker implements TokenizerCallbacks, Tag {
  name = "";
  start = 0;
  selfClosing = false;
  readonly #html: string;
  readonly #visitor: HtmlVisitor;
  readonly #tokenizer: Tokenizer;
  readonly #spans: number[] = [];
  /** How many numbers of `#spans` belong to the current tag. */
  #used = 0;
  /** How many `<svg>` and `<math>` are open. In them, `<title>` and `<style>` are elements like any other. */
  #openForeignElements = 0;

  constructor(html: string, visitor: HtmlVisitor, isXml: boolean) {
    this.#html = html;
    this.#visitor = visitor;
    this.#tokenizer = new Tokenizer({ decodeEntities: false, recognizeSelfClosing: isXml }, this);
  }

  walk(): void {
    this.#tokenizer.write(this.#html);
    this.#tokenizer.end();
  }

  indexOf(name: string): number {
    const spans = this.#spans;
    for (let at = 0; at < this.#used; at += FIELDS) {
      const start = spans[at + NAME_START]!;
      if (spans[at + NAME_END]! - start !== name.length) continue;
      let i = 0;
      while (i < name.length && (this.#html.charCodeAt(start + i) | LOWER_CASE_BIT) === name.charCodeAt(i))
        i++;
      if (i === name.length) return at / FIELDS;
    }
    return -1;
  }

  rawAt(index: number): string {
    const at = index * FIELDS;
    return this.#html.slice(this.#spans[at + VALUE_START], this.#spans[at + VALUE_END]);
  }

  spanAt(index: number): [start: number, end: number] {
    const at = index * FIELDS;
    return [this.#spans[at + NAME_START]!, this.#spans[at + ATTRIBUTE_END]!];
  }

  get(name: string): string | undefined {
    const index = this.indexOf(name);
    const raw = index < 0 ? undefined : this.rawAt(index);
    return raw?.includes("&") ? decodeHTMLAttribute(raw) : raw;
  }

  onopentagname(start: number, end: number): void {
    this.name = this.#html.slice(start, end).toLowerCase();
    this.start = start - 1;
    this.#used = 0;
  }

  onattribname(start: number, end: number): void {
    const spans = this.#spans;
    const at = this.#used;
    spans[at + NAME_START] = start;
    spans[at + NAME_END] = end;
    spans[at + VALUE_START] = 0;
    spans[at + VALUE_END] = 0;
  }

  onattribdata(start: number, end: number): void {
    this.#spans[this.#used + VALUE_START] ||= start;
    this.#spans[this.#used + VALUE_END] = end;
  }

  onattribend(_: number, end: number): void {
    this.#spans[this.#used + ATTRIBUTE_END] = Math.max(end, this.#spans[this.#used + NAME_END]!);
    this.#used += FIELDS;
  }

  onopentagend(): void {
    if (this.name === "svg" || this.name === "math") this.#openForeignElements++;
    else if (this.#openForeignElements > 0 && BREAKOUT.test(this.name)) this.#openForeignElements = 0;
    this.selfClosing = false;
    this.#visitor.open(this);
  }

  onselfclosingtag(): void {
    this.selfClosing = true;
    this.#visitor.open(this);
  }

  ontext(start: number, end: number): void {
    this.#visitor.text?.(start, end);
  }

  onclosetag(start: number, end: number): void {
    if (this.#openForeignElements === 0 && !this.#visitor.close) return;
    const name = this.#html.slice(start, end).toLowerCase();
    if (this.#openForeignElements > 0 && (name === "svg" || name === "math")) this.#openForeignElements--;
    else if (this.#openForeignElements > 0 && BREAKOUT.test(name)) this.#openForeignElements = 0;
    this.#visitor.close?.(name);
    if (this.#visitor.isDone) this.#tokenizer.pause();
  }

  isInForeignContext(): boolean {
    return this.#openForeignElements > 0;
  }

  readonly onattribentity = ignore;
  readonly oncdata = ignore;
  readonly oncomment = ignore;
  readonly ondeclaration = ignore;
  readonly onend = ignore;
  readonly onprocessinginstruction = ignore;
  readonly ontextentity = ignore;
}

/**
 * Calls a visitor with a page's tags and text. No tree is built, so the time is linear however deeply the page nests.
 * With `isXml`, a self-closing tag such as `<script/>` has no content.
 */
export function walkHtml(html: string, visitor: HtmlVisitor, isXml = false): void {
  new HtmlWalker(html, visitor, isXml).walk();
}
