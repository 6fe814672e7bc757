// Reads the decoded body of a captured message, and puts the message together again around a changed one.
import { nodePlatform } from "../codecs/node/platform.js";
import { ChunkDecoder } from "../http/chunked.js";
import { decodeContent } from "../http/content-coding.js";
import type { Block, ReadContext } from "../message/block.js";
import { concat, firstBytes, toByteString } from "../message/bytes.js";
import type { Headers } from "../message/headers.js";
import { resolveLimits } from "../message/limits.js";
import { WarcError } from "../message/problem.js";

/** How messages that are not yet in an archive are read. */
export const READ_CONTEXT: ReadContext = { limits: resolveLimits(), platform: nodePlatform, warn: undefined };

/** Headers that describe the bytes of the original body. A digest would also let someone test guesses at a secret. */
const STALE_HEADER =
  /^(?:content-encoding|content-md5|(?:content-|repr-)?digest|x-amz-content-sha256)[ \t]*:.*\r?\n/gim;

/** A body without chunking and compression. */
export interface Content {
  /** A byte string. */
  readonly text: string;
  /** It is `false` if the body is over the limit, or could be decoded only in part. */
  readonly isWhole: boolean;
}

async function* withoutChunking(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
  const decoder = new ChunkDecoder();
  let hasData = false;
  for await (const chunk of chunks) {
    const pieces: Uint8Array[] = [];
    decoder.push(chunk, (data) => pieces.push(data));
    hasData ||= pieces.length > 0;
    // Some servers say that a body is chunked when it is not.
    yield decoder.error && !hasData ? chunk : concat(pieces);
  }
}

/** Decodes the body that starts at the offset `start` of a block, up to about `limit` bytes. */
export async function contentOf(
  headers: Headers,
  block: Block,
  start: number,
  limit: number,
): Promise<Content> {
  const isChunked = headers.contains("Transfer-Encoding", "chunked");
  const codings = headers.tokens("Content-Encoding").map((coding) => coding.toLowerCase());
  if (!isChunked && codings.length === 0) {
    const bytes = block.peek(Math.min(block.size, start + limit)).subarray(start);
    return { text: toByteString(bytes, limit), isWhole: block.size - start <= limit };
  }
  async function* decoded(): AsyncIterable<Uint8Array> {
    const payload = isChunked ? withoutChunking(block.chunks(start)) : block.chunks(start);
    const located = { block, filePosition: { file: "<message>", offset: 0 }, context: READ_CONTEXT };
    yield* decodeContent(payload, codings, located, () => undefined);
  }
  let isDecodable = true;
  const bytes = await firstBytes(decoded(), limit + 1, (error) => {
    isDecodable = false;
    return error instanceof WarcError;
  });
  return { text: toByteString(bytes), isWhole: isDecodable && bytes.length <= limit };
}

/** Joins a head to new content, which is stored uncompressed. The head's framing is made to match. */
export function withContent(head: string, headers: Headers, content: string): string {
  const framedHead = head
    .replace(STALE_HEADER, "")
    .replace(/^(content-length[ \t]*:[ \t]*).*/gim, (_, name: string) => name + content.length);
  if (!headers.contains("Transfer-Encoding", "chunked")) return framedHead + content;
  return `${framedHead}${content.length.toString(16)}\r\n${content}\r\n0\r\n\r\n`;
}
