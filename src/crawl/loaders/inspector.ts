// Reads from each response what the crawl needs: its status, its redirect and its references.
import { httpResponseOf, type RecordedExchange } from "../../capture/client.js";
import { redirectTargetOf } from "../../capture/redirects.js";
import { findReferencesInDocument, type References } from "../../content/document.js";
import { sourceLanguageOf } from "../../content/payload-type.js";
import type { HttpResponse } from "../../http/message.js";
import { firstBytes, MIB } from "../../message/bytes.js";
import { WarcError } from "../../message/problem.js";
import { ThreadPool } from "../../threads/pool.js";
import { defaultThreads } from "../../threads/thread.js";
import { isRetryableStatus } from "../fetcher.js";
import { crawlTasks } from "../tasks.js";
import type { LoadedResponse } from "./loader.js";

/** How much of a document is searched for references. */
const MAX_DOCUMENT_BYTES = 64 * MIB;
/** Finding references is most of a fast crawl's work, so it moves to a thread after this many bytes. */
const THREAD_THRESHOLD_BYTES = 2 * MIB;

export class ResponseInspector {
  readonly #pool = new ThreadPool({ size: 1 });
  #bytesReceived = 0;
  #bytesSearched = 0;

  /** The total size of the responses so far. */
  get bytesReceived(): number {
    return this.#bytesReceived;
  }

  async inspect(exchange: RecordedExchange, url: URL): Promise<LoadedResponse> {
    const http = await httpResponseOf(exchange);
    const bytes = exchange.response.contentLength;
    this.#bytesReceived += bytes;
    const redirectTarget = redirectTargetOf(http, url);
    const isFinal = !redirectTarget && !isRetryableStatus(http.status);
    const references = isFinal ? await this.#findReferences(http, url) : undefined;
    // An error page needs its assets like any other page, but its relative links could lead on for ever.
    if (http.status >= 400) references?.link.clear();
    return {
      status: http.status,
      bytes,
      truncated: exchange.truncated,
      redirectTarget,
      setsCookie: http.headers.has("Set-Cookie"),
      references,
      archivedUrl: exchange.response.url!,
      written: exchange.written,
    };
  }

  async close(): Promise<void> {
    await this.#pool.close();
  }

  async #findReferences(http: HttpResponse, url: URL): Promise<References | undefined> {
    const language = sourceLanguageOf(http.contentType, url.pathname);
    if (!language) return undefined;
    // As in a browser, a corrupt body is used as far as it can be decoded.
    const bytes = await firstBytes(http.content, MAX_DOCUMENT_BYTES, (error) => error instanceof WarcError);
    const document = { bytes, language, contentType: http.contentType?.raw, url: url.href };
    this.#bytesSearched += bytes.length;
    if (this.#bytesSearched <= THREAD_THRESHOLD_BYTES || defaultThreads() === 1)
      return findReferencesInDocument(document);
    return this.#pool.runOrRedo(crawlTasks.findReferences, document);
  }
}
