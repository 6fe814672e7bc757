import { decodeHTMLAttribute } from "entities/decode";
import { Tokenizer, type TokenizerCallbacks } from "htmlparser2";

/** A start tag. One object stands for each in turn, and slices nothing until it is asked. */
export interface Tag {
  /** In lower case. */
  readonly name: string;
  /** The index of its `<`. */
  readonly start: number;
  readonly selfClosing: boolean;
  /** Whether it is in `<svg>` or `<math>`. */
  isInForeignContext(): boolean;
  /** The position among the attributes of the first with this lower-case name, or -1. */
  indexOf(name: string): number;
  /** An attribute's value as written. */
  rawAt(index: number): string;
  /** From the first character of an attribute's name to past its value and quotes. */
  spanAt(index: number): [start: number, end: number];
  /** An attribute's value, with its character references decoded. */
  get(name: string): string | undefined;
}

export interface HtmlVisitor {
  open(tag: Tag): void;
  /** Text, or the content of a script or a stylesheet. Its character references are as written. */
  text?(start: number, end: number): void;
  close?(name: string): void;
}

/** Elements that end an `<svg>` which was left open. */
const BREAKOUT = /^(?:div|p|span|br|table|ul|ol|li|img|h\d|body|b|i|pre)$/;
/** An attribute's name, value and end, as indexes. */
const FIELDS = 5;
const ignore = (): void => undefined;

class Walker implements TokenizerCallbacks, Tag {
  name = "";
  start = 0;
  selfClosing = false;
  readonly #html: string;
  readonly #visitor: HtmlVisitor;
  readonly #spans: number[] = [];
  #used = 0;
  /** How many `<svg>` and `<math>` are open. In them, `<title>` and `<style>` are elements like any other. */
  #foreign = 0;

  constructor(html: string, visitor: HtmlVisitor) {
    this.#html = html;
    this.#visitor = visitor;
  }

  indexOf(name: string): number {
    const spans = this.#spans;
    for (let at = 0; at < this.#used; at += FIELDS) {
      const start = spans[at]!;
      if (spans[at + 1]! - start !== name.length) continue;
      let i = 0;
      while (i < name.length && (this.#html.charCodeAt(start + i) | 0x20) === name.charCodeAt(i)) i++;
      if (i === name.length) return at / FIELDS;
    }
    return -1;
  }

  rawAt(index: number): string {
    return this.#html.slice(this.#spans[index * FIELDS + 2], this.#spans[index * FIELDS + 3]);
  }

  spanAt(index: number): [number, number] {
    return [this.#spans[index * FIELDS]!, this.#spans[index * FIELDS + 4]!];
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
    spans[at] = start;
    spans[at + 1] = end;
    spans[at + 2] = spans[at + 3] = 0;
  }

  onattribdata(start: number, end: number): void {
    this.#spans[this.#used + 2] ||= start;
    this.#spans[this.#used + 3] = end;
  }

  onattribend(_: number, end: number): void {
    this.#spans[this.#used + 4] = Math.max(end, this.#spans[this.#used + 1]!);
    this.#used += FIELDS;
  }

  onopentagend(): void {
    if (this.name === "svg" || this.name === "math") this.#foreign++;
    else if (this.#foreign > 0 && BREAKOUT.test(this.name)) this.#foreign = 0;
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
    if (this.#foreign === 0 && !this.#visitor.close) return;
    const name = this.#html.slice(start, end).toLowerCase();
    if (this.#foreign > 0 && (name === "svg" || name === "math")) this.#foreign--;
    else if (this.#foreign > 0 && BREAKOUT.test(name)) this.#foreign = 0;
    this.#visitor.close?.(name);
  }

  isInForeignContext(): boolean {
    return this.#foreign > 0;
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
 * Goes through a page's tags and text. It builds no tree, so its time is linear however deeply the page nests. With
 * `isXml`, `<script/>` has no content.
 */
export function walkHtml(html: string, visitor: HtmlVisitor, isXml = false): void {
  const tokenizer = new Tokenizer(
    { decodeEntities: false, recognizeSelfClosing: isXml },
    new Walker(html, visitor),
  );
  tokenizer.write(html);
  tokenizer.end();
}
