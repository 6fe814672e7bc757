import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import sniffEncoding from "html-encoding-sniffer";
import { toByteString } from "./bytes.js";
import type { MediaType } from "./media-type.js";

/** The encoding that a browser would take a document to be in, or UTF-8 if it declares none. */
export function encodingOf(bytes: Uint8Array, type: MediaType | undefined): string {
  const html = type === undefined || type.essence === "text/html" || type.essence === "application/xhtml+xml";
  const declaration = /^(?:<\?xml[^>]*\sencoding=|@charset )["']((?!utf-16)[\w.:-]+)/i.exec(
    toByteString(bytes, 200),
  );
  return sniffEncoding(bytes, {
    xml: !html,
    transportLayerEncodingLabel: type?.charset ?? declaration?.[1],
    defaultEncoding: "UTF-8",
  });
}

/** Node 20's own `TextDecoder` gets windows-1252 wrong. */
export function decodeText(
  bytes: Uint8Array,
  type: MediaType | undefined,
  encoding: string = encodingOf(bytes, type),
): string {
  return legacyHookDecode(bytes, encoding);
}
