// Detects a payload's media type from its bytes. This is apart from payload-type.ts because its library loads slowly.
import { fileTypeFromBuffer } from "file-type";
import { looksLikeText, toByteString } from "../message/bytes.js";
import type { MediaType } from "../message/media-type.js";
import { isHtmlType, isTextType, isXmlType, looksLikeHtml, looksLikeSvg } from "./payload-type.js";

/** The media type by content. Text formats have no signature, so for text a stated text type is believed. */
export async function detectType(
  bytes: Uint8Array,
  stated: MediaType | undefined,
): Promise<string | undefined> {
  if (bytes.length === 0) return undefined;
  if (looksLikeHtml(bytes) && !isXmlType(stated)) return "text/html";
  const start = toByteString(bytes, 2);
  const hasUtf16Mark = start === "\xff\xfe" || start === "\xfe\xff";
  const isText = hasUtf16Mark || looksLikeText(bytes);
  const mayBePdf = start.startsWith("%");
  if (isText && isHtmlType(stated) && !mayBePdf) return stated!.essence;

  const bySignature = (await fileTypeFromBuffer(bytes).catch(() => undefined))?.mime;
  // An XML declaration does not tell one XML format from another.
  if (bySignature && bySignature !== "application/xml") return bySignature;
  if (!isText) return "application/octet-stream";
  if (looksLikeSvg(bytes)) return "image/svg+xml";
  return isTextType(stated) ? stated!.essence : (bySignature ?? "text/plain");
}
