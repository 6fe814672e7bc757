import { type Capture, REVISIT } from "../store/capture.js";
import type { Collection } from "../store/collection.js";
import { openMemento } from "./lookup/memento.js";

/** The captures of a collection that are HTML pages which were fetched with success, in order of key and time. */
export async function* pagesIn(collection: Collection): AsyncGenerator<Capture, void> {
  for await (const capture of collection.captures()) {
    const { mime, status = 200, url, requestHash } = capture;
    if (status !== 200 || requestHash !== undefined || !/^https?:/i.test(url)) continue;
    const type =
      mime === REVISIT
        ? (await openMemento(collection, capture).catch(() => undefined))?.type?.essence
        : mime;
    if (/^(?:text\/html|application\/xhtml\+xml)$/i.test(type ?? "")) yield capture;
  }
}
