import { toByteString } from "../message/bytes.js";

/** The HTTP status that jwarc indexes for a Gemini status, where it is not the one for its first digit. */
const EXACT: Record<string, number> = {
  32: 308,
  40: 503,
  41: 503,
  43: 502,
  44: 429,
  51: 404,
  52: 410,
  53: 502,
  59: 400,
  61: 403,
  62: 403,
};
const BY_CLASS: Record<string, number> = { 1: 100, 2: 200, 3: 307, 6: 401 };

/** Reads the line that starts a Gemini response: two digits, and for a success the media type. */
export function geminiHead(
  block: Uint8Array,
): { status: number; type: string | undefined; size: number } | undefined {
  const [line, status, meta] = /^(\d\d) ?([^\r\n]*)\r?\n/.exec(toByteString(block, 1100)) ?? [];
  if (!line) return undefined;
  const type = status![0] === "2" ? meta || "text/gemini" : undefined;
  return { status: EXACT[status!] ?? BY_CLASS[status![0]!] ?? 500, type, size: line.length };
}
