// Reads the XML documents in S3's responses.
import { DomUtils, parseDocument } from "htmlparser2";
import type { HttpReply } from "../http-source.js";
import { readWholeBody } from "../node/http-request.js";

type XmlParent = Parameters<typeof DomUtils.getElementsByTagName>[1];

/** An XML document or one of its elements, whose descendants can be found by name. */
export class XmlNode {
  readonly #node: XmlParent;

  constructor(node: XmlParent) {
    this.#node = node;
  }

  /** Returns all of the descendant elements with this name. */
  all(name: string): XmlNode[] {
    return DomUtils.getElementsByTagName(name, this.#node).map((element) => new XmlNode(element));
  }

  /** Returns the text of the first descendant element with this name. */
  text(name: string): string | undefined {
    const [element] = DomUtils.getElementsByTagName(name, this.#node, true, 1);
    return element && DomUtils.textContent(element);
  }
}

/** Parses a response's body. A body that is not XML gives a document without elements. */
export async function readXml(reply: HttpReply): Promise<XmlNode> {
  return parseXml(await readWholeBody(reply));
}

/** Parses a body that has been read. */
export function parseXml(body: Buffer): XmlNode {
  return new XmlNode(parseDocument(body.toString(), { xmlMode: true }));
}
