// Finds the resources that pages need, and checks whether replay would find them.
import { assetsOf, type ScannableDocument } from "../content/document.js";
import { isHtmlType, sourceLanguageOf } from "../content/payload-type.js";
import { isSuccess, readPayloadSample } from "../content/payload.js";
import { yieldToEventLoop } from "../runtime/concurrency.js";
import { DiskSet } from "../storage/sqlite/disk-set.js";
import { type Capture, REVISIT } from "../store/capture.js";
import type { Collection } from "../store/collection.js";
import type { CollectionView } from "../store/view.js";
import { OWNER } from "../store/visibility.js";
import { reportSourceError, type SourceOptions } from "../tools/sources.js";
import { contentOf } from "./entity.js";
import { lookUp } from "./lookup/lookup.js";
import { type Memento, openMemento } from "./lookup/memento.js";
import type { Need } from "./need.js";
import { END_OF_TIME } from "./time.js";
import { isHttpUrl } from "./urls.js";
import { isHtmlMemento } from "./pages.js";

const MAX_REDIRECTS = 10;

export interface NeedOptions extends Pick<SourceOptions, "onError"> {
  /** Remembers a key, and returns whether it is new. This keeps a resource from being checked twice. */
  readonly addIfNew: (key: string) => boolean;
  /** Finds the URLs of a document's assets, perhaps in another thread. */
  readonly findAssets: (document: ScannableDocument) => string[] | Promise<string[]>;
}

/** Captures with the same version key have the same content at the same URL, and so the same needs. */
function versionKey({ digest, timestamp, url }: Capture): string {
  return `${digest ?? timestamp} ${url}`;
}

/** A page from another hour may get another version of a stylesheet, so resources are checked once for each hour. */
function hourOf({ timestamp }: Capture): string {
  return timestamp.slice(0, "YYYYMMDDhh".length);
}

async function assetUrlsOf(memento: Memento, { findAssets }: NeedOptions): Promise<string[]> {
  const { type, capture, status } = memento;
  const language = sourceLanguageOf(type, capture.url.split("?", 1)[0]!);
  if (!language || !isSuccess(status)) return [];
  const content = await contentOf(memento);
  const { bytes } = await readPayloadSample(content.chunks(0), { whole: true });
  return findAssets({ bytes, language, contentType: type?.raw, url: capture.url });
}

function stateOf(status: number): Need["state"] {
  if (status < 400) return "archived";
  return status === 404 || status === 410 ? "gone" : "failed";
}

/** Follows a URL through its redirects, as replay would. If a redirect's target is missing, that target is the need. */
async function resolveResource(
  view: CollectionView,
  firstUrl: string,
  timestamp: string,
): Promise<{ need: Omit<Need, "from">; memento?: Memento }> {
  let url = firstUrl;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const memento = await lookUp(view, { url, timestamp, kind: "subresource" });
    if (!memento) return { need: { url, state: "missing" } };
    const { status, location, capture } = memento;
    if (!isHttpUrl(location))
      return {
        need: { url: firstUrl, state: stateOf(status), status, timestamp: capture.timestamp },
        memento,
      };
    url = location!;
  }
  return { need: { url: firstUrl, state: "failed" } };
}

/** Lists the images, styles, scripts, media and frames of a page, and then the resources that those need. */
export async function* needsOf(
  view: CollectionView,
  page: Memento,
  options: NeedOptions,
): AsyncGenerator<Need, void> {
  const addUrlIfNew = (url: string): boolean => options.addIfNew(`${hourOf(page.capture)} ${url}`);
  // The loop also visits the documents that it appends to this queue.
  const queue = [{ from: page.capture.url, urls: await assetUrlsOf(page, options) }];
  for (const { from, urls } of queue) {
    for (const url of urls) {
      if (!addUrlIfNew(url)) continue;
      try {
        const { need, memento } = await resolveResource(view, url, page.capture.timestamp);
        if (memento && options.addIfNew(versionKey(memento.capture)))
          queue.push({ from: need.url, urls: await assetUrlsOf(memento, options) });
        if (need.url === url || addUrlIfNew(need.url)) yield { ...need, from };
      } catch (error) {
        reportSourceError(error, options);
        yield { url, from, state: "failed" };
      }
      await yieldToEventLoop();
    }
  }
}

/** Whether a capture can be an HTML page, judging by its index row alone. */
function mayBePage({ mime, status, url }: Capture): boolean {
  return isSuccess(status) && isHttpUrl(url) && (mime === undefined || mime === REVISIT || isHtmlType(mime));
}

/** A resource that failed is not lacking if a later crawl captured it, or found it gone. */
async function isLacking(view: CollectionView, { url, state }: Need): Promise<boolean> {
  if (state !== "failed") return state === "missing";
  const latest = await resolveResource(view, url, END_OF_TIME).catch(() => undefined);
  return latest?.need.state !== "archived" && latest?.need.state !== "gone";
}

/**
 * Lists the resources that a collection's pages need and that are `missing` or `failed`, each of them once. A damaged
 * record is passed to `onError`, or thrown if there is no such callback.
 */
export async function* audit(
  collection: Collection,
  options: Pick<SourceOptions, "onError"> = {},
): AsyncGenerator<Need, void> {
  const view = collection.viewFor(OWNER);
  const seen = new DiskSet();
  const addIfNew = (key: string): boolean => seen.add(key);
  const needOptions = { ...options, addIfNew, findAssets: assetsOf };
  try {
    for await (const capture of view.captures()) {
      if (!mayBePage(capture) || !addIfNew(`${hourOf(capture)} ${versionKey(capture)}`)) continue;
      try {
        const page = await openMemento(view, capture);
        if (!page || !(await isHtmlMemento(page))) continue;
        for await (const need of needsOf(view, page, needOptions)) {
          if ((await isLacking(view, need)) && addIfNew(need.url)) yield need;
        }
      } catch (error) {
        reportSourceError(error, options);
      }
    }
  } finally {
    seen.close();
  }
}
