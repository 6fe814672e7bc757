// Finds a document's character encoding, and decodes it.
import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import sniffEncoding from "html-encoding-sniffer";
import { toByteString } from "./bytes.js";
import { htmlSyntaxOf } from "./html-type.js";
import type { MediaType } from "./media-type.js";

/** An XML declaration or a CSS `@charset` rule. One that can be read as ASCII is wrong if it claims to be UTF-16. */
const DECLARATION = /^(?:<\?xml[^>]*\sencoding=|@charset )["']((?!utf-16)[\w.:-]+)/i;
const MAX_DECLARATION_LENGTH = 200;

/** The encoding that a browser would use for a document, or UTF-8 if it declares none. */
export function encodingOf(bytes: Uint8Array, type: MediaType | undefined): string {
  const mayBeHtml = type === undefined || htmlSyntaxOf(type) !== undefined;
  const declared = DECLARATION.exec(toByteString(bytes, MAX_DECLARATION_LENGTH))?.[1];
  return sniffEncoding(bytes, {
    // In XML mode, the library does not look for a <meta> element.
    xml: !mayBeHtml,
    transportLayerEncodingLabel: type?.charset ?? declared,
    defaultEncoding: "UTF-8",
  });
}

/** Decodes a document as a browser would. It uses a library because Node 20's `TextDecoder` gets windows-1252 wrong. */
export function decodeText(
  bytes: Uint8Array,
  type: MediaType | undefined,
  encoding: string = encodingOf(bytes, type),
): string {
  return legacyHookDecode(bytes, encoding);
}
