// Lists the HTML pages of a collection.
import { isHtmlType } from "../content/payload-type.js";
import { type Capture, REVISIT } from "../store/capture.js";
import type { CollectionView } from "../store/view.js";
import { openMemento } from "./lookup/memento.js";
import { isHttpUrl } from "./urls.js";

/** The index does not have the type of a revisit's payload, so a revisit is opened to find it. */
async function payloadTypeOf(view: CollectionView, capture: Capture): Promise<string | undefined> {
  if (capture.mime !== REVISIT) return capture.mime;
  const memento = await openMemento(view, capture).catch(() => undefined);
  return memento?.type?.essence;
}

/** The captures of HTML pages that were fetched with GET and had the status 200, in order of key and time. */
export async function* htmlPagesOf(view: CollectionView): AsyncGenerator<Capture, void> {
  for await (const capture of view.captures()) {
    const { status = 200, url, requestHash } = capture;
    if (status !== 200 || requestHash !== undefined || !isHttpUrl(url)) continue;
    if (isHtmlType(await payloadTypeOf(view, capture))) yield capture;
  }
}
