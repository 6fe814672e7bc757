// Lists the HTML pages of a collection.
import { isHtml, isHtmlType, payloadKind } from "../content/payload-type.js";
import { type Capture, REVISIT } from "../store/capture.js";
import type { CollectionView } from "../store/view.js";
import { type Memento, openMemento } from "./lookup/memento.js";
import { isHttpUrl } from "./urls.js";
import { firstBytes, KIB } from "../message/bytes.js";
import { WarcError } from "../message/problem.js";

/** Whether an opened capture is an HTML page. Its content is read only if it states no type. */
export async function isHtmlMemento({ type, payloadRecord }: Memento): Promise<boolean> {
  if (payloadKind(type) !== "unstated") return isHtmlType(type);
  return "content" in payloadRecord && isHtml(type, await firstBytes(payloadRecord.content, KIB));
}

/** The index has no type for a revisit or for a response that states none, so those are opened. */
async function isHtmlPage(view: CollectionView, capture: Capture): Promise<boolean> {
  if (capture.mime !== undefined && capture.mime !== REVISIT) return isHtmlType(capture.mime);
  try {
    const memento = await openMemento(view, capture);
    return memento !== undefined && (await isHtmlMemento(memento));
  } catch (error) {
    // A capture that cannot be read cannot be shown either.
    if (error instanceof WarcError) return false;
    throw error;
  }
}

/** The captures of HTML pages that were fetched with GET and had the status 200, in order of key and time. */
export async function* htmlPagesOf(view: CollectionView): AsyncGenerator<Capture, void> {
  for await (const capture of view.captures()) {
    const { status = 200, url, requestHash } = capture;
    if (status !== 200 || requestHash !== undefined || !isHttpUrl(url)) continue;
    if (await isHtmlPage(view, capture)) yield capture;
  }
}
