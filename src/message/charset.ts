import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import sniffEncoding from "html-encoding-sniffer";
import { toByteString } from "./bytes.js";
import type { MediaType } from "./media-type.js";

/** Decodes as a browser does. Node 20's own `TextDecoder` gets windows-1252 wrong. */
export function decodeText(bytes: Uint8Array, type: MediaType | undefined): string {
  const html = type === undefined || type.essence === "text/html" || type.essence === "application/xhtml+xml";
  const declaration = /^<\?xml[^>]*\sencoding=["']((?!utf-16)[\w.:-]+)/i.exec(toByteString(bytes, 200));
  const options = {
    xml: !html,
    transportLayerEncodingLabel: type?.charset ?? declaration?.[1],
    defaultEncoding: "UTF-8",
  };
  return legacyHookDecode(bytes, sniffEncoding(bytes, options));
}
