import type { HttpResponse } from "../../http/message.js";
import { defaultThreads, Helper } from "../../io/node/threads.js";
import { type Document, findInDocument, type Found, languageOf } from "../../markup/document.js";
import { firstBytes, MIB } from "../../message/bytes.js";
import { WarcError } from "../../message/problem.js";

/** How much of a document is searched. */
const MAX_DOCUMENT = 64 * MIB;
const WORTH_THREAD = 2 * MIB;

/** Finds the references in responses. That is most of a fast crawl's work, so a large crawl gives it a thread. */
export class Searcher {
  #helper: Helper<Document, Found> | undefined;
  #searched = 0;

  /** `undefined` unless it is a page, a stylesheet or a script. */
  async search(http: HttpResponse, url: URL): Promise<Found | undefined> {
    const language = languageOf(http.contentType, url.pathname);
    if (!language) return undefined;
    const document = {
      // A browser shows as much of a corrupt page as it can decode.
      bytes: await firstBytes(http.content, MAX_DOCUMENT, (error) => error instanceof WarcError),
      language,
      contentType: http.contentType?.raw,
      url: url.href,
    };
    if ((this.#searched += document.bytes.length) > WORTH_THREAD && defaultThreads() > 1)
      this.#helper ??= new Helper("scan-worker", {});
    const helper = this.#helper;
    return (helper?.ready && (await helper.wait(helper.ask(document, [])))) || findInDocument(document);
  }

  async close(): Promise<void> {
    await this.#helper?.close();
  }
}
