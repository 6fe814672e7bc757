// The start of a payload, as the record inspector shows it.
import { firstBytes, KIB, looksLikeText } from "../../message/bytes.js";
import { decodeText } from "../../message/charset.js";
import { contentOf } from "../../replay/entity.js";
import type { Memento } from "../../replay/lookup/memento.js";
import type { PayloadPreview } from "./answers.js";

const TEXT_PREVIEW_SIZE = 64 * KIB;
const HEX_PREVIEW_SIZE = 512;
const BYTES_PER_LINE = 16;
const BROWSER_IMAGE_TYPE =
  /^image\/(?:png|apng|jpeg|gif|webp|avif|bmp|svg\+xml|x-icon|vnd\.microsoft\.icon)$/;

/** Whether browsers can show a payload of this type in an `img` element. */
export function isBrowserImage(type: string | undefined): boolean {
  return BROWSER_IMAGE_TYPE.test(type ?? "");
}

/** Each line has an offset, the bytes in hexadecimal, and the bytes as ASCII. */
function hexDump(bytes: Uint8Array): string {
  const lines: string[] = [];
  for (let offset = 0; offset < bytes.length; offset += BYTES_PER_LINE) {
    const row = Buffer.from(bytes.subarray(offset, offset + BYTES_PER_LINE));
    const hex = row.toString("hex").replace(/../g, "$& ");
    const ascii = row.toString("latin1").replace(/[^ -~]/g, ".");
    lines.push(`${offset.toString(16).padStart(4, "0")}  ${hex.padEnd(3 * BYTES_PER_LINE)} ${ascii}`);
  }
  return lines.join("\n");
}

export async function previewOf(memento: Memento): Promise<PayloadPreview> {
  const { type } = memento;
  const content = await contentOf(memento, TEXT_PREVIEW_SIZE);
  // One extra byte shows whether the payload is longer than the preview.
  const bytes = await firstBytes(content.chunks(0), TEXT_PREVIEW_SIZE + 1);
  if (bytes.length === 0) return { kind: "empty" };
  if (isBrowserImage(type?.essence)) return { kind: "image" };
  if (looksLikeText(bytes) || type?.essence.startsWith("text/")) {
    const text = decodeText(bytes.subarray(0, TEXT_PREVIEW_SIZE), type);
    return { kind: "text", text, isCut: bytes.length > TEXT_PREVIEW_SIZE };
  }
  return {
    kind: "hex",
    text: hexDump(bytes.subarray(0, HEX_PREVIEW_SIZE)),
    isCut: bytes.length > HEX_PREVIEW_SIZE,
  };
}
