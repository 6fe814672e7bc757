// What content says about itself.
import { fileTypeFromBuffer } from "file-type";
import { imageSize } from "image-size";
import { looksLikeText, toByteString } from "../../message/bytes.js";
import { isHtmlType, looksLikeHtml } from "../../content/payload-type.js";

/** The media type by content. Text has no signature, so there the stated type stands if it is one for text. */
export async function detectType(bytes: Uint8Array, stated: string | undefined): Promise<string | undefined> {
  if (bytes.length === 0) return undefined;
  if (looksLikeHtml(bytes) && !stated?.endsWith("xml")) return "text/html";
  const isText = looksLikeText(bytes) || /^(?:\xff\xfe|\xfe\xff)/.test(toByteString(bytes, 2));
  if (isText && isHtmlType(stated) && bytes[0] !== 0x25) return stated; // 0x25 starts a PDF.
  const found = (await fileTypeFromBuffer(bytes).catch(() => undefined))?.mime;
  if (found && found !== "application/xml") return found;
  if (!isText) return "application/octet-stream";
  if (/^\s*(?:<[?!][^>]*>\s*)*<svg[\s>]/.test(toByteString(bytes, 1000))) return "image/svg+xml";
  return /^text\/|json$|xml$|script$/.test(stated ?? "") ? stated : (found ?? "text/plain");
}

/** The formats of the web. The library's readers of some others can loop on a damaged file. */
const MEASURED = /^image\/(?:png|apng|jpeg|gif|webp|bmp|svg\+xml|x-icon)$/;

export function dimensionsOf(bytes: Uint8Array, type: string | undefined): [width?: number, height?: number] {
  try {
    const { width, height } = MEASURED.test(type ?? "") ? imageSize(bytes) : { width: 0, height: 0 };
    return width > 0 && height > 0 && Math.max(width, height) < 2 ** 31
      ? [Math.round(width), Math.round(height)]
      : [];
  } catch {
    return []; // The image is damaged, or states no size.
  }
}

/** The detector's languages in ISO 639-3, which Common Crawl uses. */
const THREE_LETTERS = `amh ara aze bel bul ben cat ces dan deu ell eng spa est eus fas fin fra guj heb hin hrv hun hye isl ita
  jpn kat kan kor kur lao lit lav mal mar msa nld nor ori pan pol por ron rus slk slv sqi srp swe tam tel tha tgl tur ukr urd vie
  yor zho`;
let codes: Map<string, string> | undefined;

export function threeLetterCode(language: string): string | undefined {
  const shortest = (code: string): string => new Intl.Locale(code).language;
  codes ??= new Map(THREE_LETTERS.split(/\s+/).map((code) => [shortest(code), code]));
  return codes.get(shortest(language));
}

/** Gives a text's language in ISO 639-1, or nothing if it is too short to tell. */
export async function languageDetector(): Promise<(text: string) => string | undefined> {
  const { eld } = await import("eld/extrasmall");
  return (text) => {
    // The detector reads a few hundred bytes, and a page starts with its menus.
    const longest = text
      .slice(0, 100_000)
      .split("\n")
      .sort((a, b) => b.length - a.length)
      .slice(0, 20);
    const result = eld.detect(longest.map((line) => line.slice(0, 200)).join(" "));
    return (result.isReliable() && result.language) || undefined;
  };
}
