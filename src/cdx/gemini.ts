// Reads the status line of a Gemini response, so that it can be indexed like an HTTP response.
import { toByteString } from "../message/bytes.js";

/** The protocol allows 1,024 bytes after the status, so a status line fits in this many. */
export const MAX_GEMINI_HEAD = 1100;

/** The HTTP status that jwarc indexes for a Gemini status, where the first digit alone does not decide it. */
const HTTP_STATUS_BY_CODE: Record<string, number> = {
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
const HTTP_STATUS_BY_FIRST_DIGIT: Record<string, number> = { 1: 100, 2: 200, 3: 307, 6: 401 };

export interface GeminiHead {
  /** The equivalent HTTP status. */
  readonly status: number;
  /** The media type, which only a successful response has. */
  readonly type: string | undefined;
  /** The length of the status line in bytes. The payload follows it. */
  readonly size: number;
}

/** Parses the line that starts a Gemini response: two digits, and for a success the media type. */
export function geminiHead(block: Uint8Array): GeminiHead | undefined {
  const match = /^(\d\d) ?([^\r\n]*)\r?\n/.exec(toByteString(block, MAX_GEMINI_HEAD));
  if (!match) return undefined;
  const code = match[1]!;
  const firstDigit = code[0]!;
  return {
    status: HTTP_STATUS_BY_CODE[code] ?? HTTP_STATUS_BY_FIRST_DIGIT[firstDigit] ?? 500,
    type: firstDigit === "2" ? match[2] || "text/gemini" : undefined,
    size: match[0].length,
  };
}
