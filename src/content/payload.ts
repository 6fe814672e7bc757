// A capture's content, read in bounded memory, and the page that it may be.
import { createHash } from "node:crypto";
import { HttpResponse } from "../http/message.js";
import { MAX_MENTIONS, type Mention, readPage } from "./html/page-parts.js";
import { isHtml } from "./payload-type.js";
import { resolveReference } from "./references.js";
import { concat, flat, KIB, looksLikeText, MIB } from "../message/bytes.js";
import { decodeText, encodingOf } from "../message/charset.js";
import type { MediaType } from "../message/media-type.js";
import type { Flaw } from "../message/problem.js";
import { HttpRecord } from "../warc/http-record.js";
import type { TargetRecord } from "../warc/record.js";

/** How much of a page is read. The largest real pages have about 15 MB. */
const MAX_PAGE = 32 * MIB;
/** How much of anything else is kept, to tell its type and its dimensions. */
const SAMPLE = 256 * KIB;
export const MAX_URL: number = 64 * KIB;
/** The characters of one page's links, each with the page's own URL. A long base would otherwise multiply its size. */
const MAX_LINK_TEXT = 256 * MIB;

export interface PayloadSample {
  /** As many of the first bytes as are kept. */
  readonly bytes: Uint8Array;
  /** How many were read. Only with `hashes` is that always all. */
  readonly size: number;
  readonly hashes?: { readonly md5: string; readonly sha1: string } | undefined;
}

/** A resource record has no status, and 206 is only a part of the content. */
export function isSuccess(status: number | undefined): boolean {
  return status === undefined || (status >= 200 && status < 300 && status !== 206);
}

export async function readContent(
  chunks: AsyncIterable<Uint8Array>,
  wanted: { readonly whole: boolean; readonly hashes?: boolean | undefined },
): Promise<PayloadSample> {
  const limit = wanted.whole ? MAX_PAGE : SAMPLE;
  const hashes = wanted.hashes ? [createHash("md5"), createHash("sha1")] : undefined;
  const kept: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    if (size < limit) kept.push(chunk.subarray(0, limit - size));
    size += chunk.length;
    if (hashes) for (const hash of hashes) hash.update(chunk);
    else if (size > limit) break;
  }
  return {
    bytes: kept.length === 1 ? kept[0]! : concat(kept),
    size,
    hashes: hashes && { md5: hashes[0]!.digest("hex"), sha1: hashes[1]!.digest("hex") },
  };
}

export function cutShort({ size }: PayloadSample): Flaw | undefined {
  const detail = `the page is over the limit of ${MAX_PAGE / MIB} MiB, so only that much of it was read`;
  return size > MAX_PAGE ? { code: "limit-exceeded", detail } : undefined;
}

/** Neighbouring pages repeat most of their links, and parsing a URL costs more than finding it does. */
const recent = { folder: "", urls: new Map<string, string>() };

/** A page of an archive. */
export class Page {
  readonly encoding: string;
  readonly title: string | undefined;
  readonly text: string;
  readonly #url: string;
  readonly #parts: ReturnType<typeof readPage>;
  readonly #onLoss: (flaw: Flaw) => void;

  constructor(
    url: string,
    type: MediaType | undefined,
    bytes: Uint8Array,
    wanted: Parameters<typeof readPage>[1],
    onLoss: (flaw: Flaw) => void,
  ) {
    this.encoding = encodingOf(bytes, type);
    this.#parts = readPage(decodeText(bytes, type, this.encoding), wanted, type?.subtype === "xhtml+xml");
    ({ title: this.title, text: this.text } = this.#parts);
    this.#url = url;
    this.#onLoss = onLoss;
  }

  /** The hosts that its links name. It is quicker than `each`, since a relative link needs no look. */
  hosts(): string[] {
    const origins = new Set([this.#parts.base ?? ""]);
    for (const { reference } of this.#parts.links)
      origins.add(/^\s*(?:https?:)?[/\\]{2}[^/\\?#]{1,300}/i.exec(reference)?.[0] ?? "");
    const urls = [...origins].flatMap((origin) => (origin && resolveReference(origin, this.#url)) || []);
    return [...new Set(urls.map(({ host }) => host))];
  }

  /** Calls `use` with each link or image that has an http(s) URL, which is absolute and has no fragment. */
  each(kind: "links" | "images", use: (url: string, text: string) => void): void {
    const { base: stated } = this.#parts;
    const base = stated && URL.canParse(stated, this.#url) ? new URL(stated, this.#url).href : this.#url;
    const folder = `${this.encoding} ${base.length > MAX_URL ? "" : (resolveReference(".", base)?.href ?? base)}`;
    if (folder !== recent.folder || recent.urls.size > 50_000)
      Object.assign(recent, { folder, urls: new Map() });
    const own = new Map<string, string>();
    let budget = MAX_LINK_TEXT;
    let tooLong = 0;
    for (const { reference, text } of this.#parts[kind] as Mention[]) {
      const hash = reference.indexOf("#");
      const written = hash < 0 ? reference : reference.slice(0, hash + 1);
      // A reference with no path of its own depends on more than the folder.
      const cache =
        base.length > MAX_URL || written.length > 300 || /^(?:[\0- ?#]|$|https?:[^/])/i.test(written)
          ? own
          : recent.urls;
      let url = cache.get(written);
      if (url === undefined)
        cache.set(flat(written), (url = resolveReference(written, base, this.encoding)?.href ?? ""));
      if ((budget -= Math.max(url.length, base.length) + this.#url.length) < 0)
        return this.#onLoss({
          code: "limit-exceeded",
          detail: `the page's ${kind} are over the limit of 256 MiB of URLs, so the rest were left out`,
        });
      if (url.length > MAX_URL) tooLong++;
      else if (url !== "") use(url, text);
    }
    if (this.#parts[kind].length === MAX_MENTIONS)
      this.#onLoss({
        code: "limit-exceeded",
        detail: `the page has reached the limit of 500,000 ${kind}, so any more were left out`,
      });
    if (tooLong > 0)
      this.#onLoss({
        code: "limit-exceeded",
        detail: `${tooLong} of the page's ${kind} are over the limit of 64 KiB for a URL`,
      });
  }
}

/** The title and text that a reader sees in HTML or plain text. Anything else has none. */
export function readableText(
  url: string,
  type: MediaType | undefined,
  bytes: Uint8Array,
): Pick<Page, "title" | "text" | "hosts"> | undefined {
  if (isHtml(type, bytes)) return new Page(url, type, bytes, { text: true }, () => undefined);
  const isPlain =
    type?.essence === "text/plain" && (looksLikeText(bytes) || /^utf-16/i.test(encodingOf(bytes, type)));
  if (!isPlain) return undefined;
  const text = decodeText(bytes, type)
    .replace(/[ \t\0]{2,}|[\t\0]/g, " ")
    .replace(/ ?[\r\n][ \r\n]*/g, "\n");
  return { title: undefined, text: text.trim(), hosts: () => [] };
}

/** The status and the payload's type that a capture states, in its HTTP headers or else in its own. */
export function statedBy(record: TargetRecord): { status: number | undefined; type: MediaType | undefined } {
  const http = record instanceof HttpRecord ? record.tryHttp() : undefined;
  const isOwn = !http && record.type !== "revisit" && record.contentType?.essence !== "application/http";
  return {
    status: (http instanceof HttpResponse && http.status) || undefined,
    type: isOwn ? record.contentType : http?.contentType,
  };
}
