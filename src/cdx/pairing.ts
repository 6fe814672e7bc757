/** What links a record to the others of its exchange. */
export interface Links {
  readonly id: string | undefined;
  readonly url: string | undefined;
  readonly concurrentTo: readonly string[];
}

interface Waiting<T> extends Links {
  readonly value: T;
  /** The record's number in the file. */
  readonly serial: number;
}

/** How many records apart a request and its response may be. Writers put them side by side, or nearly. */
const WINDOW = 256;

/** Pairs responses with their requests, whichever comes first, and hands the responses on in their order. */
export class Pairing<Response, Request> {
  readonly #requests: Waiting<Request>[] = [];
  readonly #responses: (Waiting<Response> & { request?: { value: Request } })[] = [];
  #serial = 0;

  addRequest(links: Links, value: Request): void {
    const request = this.#waiting(links, value);
    const response = this.#responses.findLast(
      (waiting) => !waiting.request && belongTogether(waiting, request),
    );
    if (response) response.request = request;
    else if (this.#requests.push(request) > WINDOW) this.#requests.shift();
  }

  addResponse(links: Links, value: Response): void {
    const response = this.#waiting(links, value);
    const index = this.#requests.findLastIndex((request) => belongTogether(request, response));
    this.#responses.push(
      index < 0 ? response : { ...response, request: this.#requests.splice(index, 1)[0]! },
    );
  }

  /** The responses that need wait no longer. At the `end` that is all of them. */
  *ready(end: boolean): Iterable<[Response, Request | undefined]> {
    for (let first = this.#responses[0]; first; first = this.#responses[0]) {
      if (!end && !first.request && this.#serial - first.serial < WINDOW) return;
      this.#responses.shift();
      yield [first.value, first.request?.value];
    }
  }

  #waiting<T>({ id, url, concurrentTo }: Links, value: T): Waiting<T> {
    return { id, url, concurrentTo, value, serial: this.#serial++ };
  }
}

function belongTogether(earlier: Waiting<unknown>, later: Waiting<unknown>): boolean {
  if (earlier.concurrentTo.length === 0 && later.concurrentTo.length === 0) {
    return later.serial === earlier.serial + 1 && earlier.url === later.url;
  }
  return (
    earlier.concurrentTo.some(
      (id) => id === later.id || (later.concurrentTo.includes(id) && earlier.url === later.url),
    ) || later.concurrentTo.some((id) => id === earlier.id)
  );
}
