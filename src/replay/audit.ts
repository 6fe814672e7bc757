// What pages need, and whether replay would find it.
import { type Capture, REVISIT } from "../store/capture.js";
import type { Collection } from "../store/collection.js";
import { DiskSet } from "../storage/sqlite/disk-set.js";
import { yieldToEventLoop } from "../runtime/concurrency.js";
import { assetsOf, type ScannableDocument } from "../content/document.js";
import { languageOf } from "../content/payload-type.js";
import { isSuccess, readContent } from "../content/payload.js";
import { isHtmlType } from "../content/payload-type.js";
import { passOn, type SourceOptions } from "../tools/sources.js";
import { contentOf } from "./entity.js";
import { lookUp } from "./lookup/lookup.js";
import { type Memento, openMemento } from "./lookup/memento.js";
import type { Need } from "./need.js";
import { END_OF_TIME } from "./time.js";

const MAX_REDIRECTS = 10;

export interface NeedOptions extends Pick<SourceOptions, "onError"> {
  /** Says whether this is the first time that it is asked about some text. */
  readonly isNew: (text: string) => boolean;
  /** Finds a document's assets, perhaps in another thread. */
  readonly scan: (document: ScannableDocument) => string[] | Promise<string[]>;
}

const versionOf = ({ digest, timestamp, url }: Capture): string => `${digest ?? timestamp} ${url}`;

async function assetsIn(memento: Memento, { scan }: NeedOptions): Promise<string[]> {
  const { type, capture, status } = memento;
  const language = languageOf(type, capture.url.split("?", 1)[0]!);
  if (!language || !isSuccess(status)) return [];
  const { bytes } = await readContent((await contentOf(memento)).chunks(0), { whole: true });
  return scan({ bytes, language, contentType: type?.raw, url: capture.url });
}

/** Follows a URL through its redirects as replay would. If one leads to nothing, its target is what is needed. */
async function follow(
  collection: Collection,
  first: string,
  timestamp: string,
): Promise<[Omit<Need, "from">, Memento?]> {
  for (let [url, hops] = [first, 0]; hops <= MAX_REDIRECTS; hops++) {
    const match = await lookUp(collection, { url, timestamp, kind: "part" });
    if (!match) return [{ url, state: "missing" }];
    const { status, location, capture } = match;
    if (location === undefined || !/^https?:/.test(location)) {
      const state = status < 400 ? "archived" : status === 404 || status === 410 ? "gone" : "failed";
      return [{ url: first, state, status, timestamp: capture.timestamp }, match];
    }
    url = location;
  }
  return [{ url: first, state: "failed" }];
}

/** The images, styles, scripts, media and frames of a page, and those that they need in turn. */
export async function* needsOf(
  collection: Collection,
  page: Memento,
  options: NeedOptions,
): AsyncGenerator<Need, void> {
  const queue = [{ from: page.capture.url, urls: await assetsIn(page, options) }];
  // A page of another hour may get another version of a stylesheet, which needs other things.
  const isNew = (url: string): boolean => options.isNew(`${page.capture.timestamp.slice(0, 10)} ${url}`);
  for (const { from, urls } of queue) {
    for (const url of urls) {
      if (!isNew(url)) continue;
      try {
        const [need, found] = await follow(collection, url, page.capture.timestamp);
        if (found && options.isNew(versionOf(found.capture)))
          queue.push({ from: need.url, urls: await assetsIn(found, options) });
        if (need.url === url || isNew(need.url)) yield { ...need, from };
      } catch (error) {
        passOn(error, options);
        yield { url, from, state: "failed" };
      }
      await yieldToEventLoop();
    }
  }
}

const mayBePage = ({ mime, status, url }: Capture): boolean =>
  isSuccess(status) && /^https?:/i.test(url) && (mime === undefined || mime === REVISIT || isHtmlType(mime));

/** A later crawl may have made up for a failure. */
async function stillFails(collection: Collection, { url }: Need): Promise<boolean> {
  const [latest] = await follow(collection, url, END_OF_TIME).catch(() => []);
  return latest?.state !== "archived" && latest?.state !== "gone";
}

/** Each resource that some page needs and that is `missing` or `failed`, once. Without `onError`, a damaged record throws. */
export async function* audit(
  collection: Collection,
  options: Pick<SourceOptions, "onError"> = {},
): AsyncGenerator<Need, void> {
  const seen = new DiskSet();
  const looking = { ...options, isNew: (url: string): boolean => seen.add(url), scan: assetsOf };
  try {
    for await (const capture of collection.captures()) {
      if (!mayBePage(capture) || !seen.add(`${capture.timestamp.slice(0, 10)} ${versionOf(capture)}`))
        continue;
      try {
        const page = await openMemento(collection, capture);
        if (!page || (page.type && !isHtmlType(page.type.essence))) continue;
        for await (const need of needsOf(collection, page, looking)) {
          const isLacking =
            need.state === "missing" || (need.state === "failed" && (await stillFails(collection, need)));
          if (isLacking && seen.add(need.url)) yield need;
        }
      } catch (error) {
        passOn(error, options);
      }
    }
  } finally {
    seen.close();
  }
}
