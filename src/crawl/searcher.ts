import type { HttpResponse } from "../http/message.js";
import { ThreadPool } from "../threads/pool.js";
import { defaultThreads } from "../threads/thread.js";
import { crawlTasks } from "./tasks.js";
import { findInDocument, type References } from "../content/document.js";
import { languageOf } from "../content/payload-type.js";
import { firstBytes, MIB } from "../message/bytes.js";
import { WarcError } from "../message/problem.js";

/** How much of a document is searched. */
const MAX_DOCUMENT = 64 * MIB;
const WORTH_THREAD = 2 * MIB;

/** Finds the references in responses. That is most of a fast crawl's work, so a large crawl gives it a thread. */
export class Searcher {
  readonly #pool = new ThreadPool({ size: 1 });
  #searched = 0;

  /** `undefined` unless it is a page, a stylesheet or a script. */
  async search(http: HttpResponse, url: URL): Promise<References | undefined> {
    const language = languageOf(http.contentType, url.pathname);
    if (!language) return undefined;
    const document = {
      // A browser shows as much of a corrupt page as it can decode.
      bytes: await firstBytes(http.content, MAX_DOCUMENT, (error) => error instanceof WarcError),
      language,
      contentType: http.contentType?.raw,
      url: url.href,
    };
    this.#searched += document.bytes.length;
    if (this.#searched <= WORTH_THREAD || defaultThreads() === 1) return findInDocument(document);
    return this.#pool.runOrRedo(crawlTasks.findReferences, document);
  }

  async close(): Promise<void> {
    await this.#pool.close();
  }
}
