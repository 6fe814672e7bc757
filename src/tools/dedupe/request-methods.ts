// Tells the answers to GET from those to other requests. Only the former take part in deduplication, because other
// replay tools look a revisit's original up by its URL alone.
import { linksOf } from "../../cdx/capture-job.js";
import { type PairedResponse, RequestPairer } from "../../cdx/pairing.js";
import { HttpRequest } from "../../http/message.js";
import { type BaseRecord, TargetRecord } from "../../warc/record.js";
import { RequestRecord } from "../../warc/record-types.js";

/** Pairs responses with their requests' methods. A response without a request counts as the answer to a GET. */
export class MethodPairer<Response> {
  readonly #pairer = new RequestPairer<Response | undefined, boolean>();
  readonly #onPaired: (response: Response, answersGet: boolean) => void;

  /** `onPaired` is called for each response in order, as soon as its method is known. */
  constructor(onPaired: (response: Response, answersGet: boolean) => void) {
    this.#onPaired = onPaired;
  }

  /** Adds the next record. `response` is what `onPaired` gets for it, and is `undefined` if it is of no interest. */
  add(record: BaseRecord, response: Response | undefined): void {
    if (record instanceof RequestRecord) {
      const http = record.tryHttp();
      const method = http instanceof HttpRequest ? http.method : "GET";
      this.#pairer.addRequest(linksOf(record), method.toUpperCase() === "GET");
    } else if (record instanceof TargetRecord && (record.type === "response" || record.type === "revisit")) {
      this.#pairer.addResponse(linksOf(record), response);
    }
    this.#deliver(this.#pairer.takeReady());
  }

  /** Delivers the remaining responses. Call it after the last record. */
  finish(): void {
    this.#deliver(this.#pairer.takeAll());
  }

  #deliver(pairs: readonly PairedResponse<Response | undefined, boolean>[]): void {
    for (const { response, request: isGet = true } of pairs) {
      if (response !== undefined) this.#onPaired(response, isGet);
    }
  }
}
