// Pairs each response with the request that it answers.

/** The header fields that link a record to the other records of its exchange. */
export interface RecordLinks {
  readonly id: string | undefined;
  readonly url: string | undefined;
  readonly concurrentTo: readonly string[];
}

/** A response, and its request if one was found. */
export interface PairedResponse<Response, Request> {
  readonly response: Response;
  readonly request: Request | undefined;
}

interface NumberedRecord {
  readonly links: RecordLinks;
  /** How many records the pairer saw before this one. */
  readonly serial: number;
}

interface QueuedRequest<Request> extends NumberedRecord {
  readonly request: Request | undefined;
}

interface QueuedResponse<Response, Request> extends NumberedRecord {
  readonly response: Response;
  request: Request | undefined;
  isPaired: boolean;
}

/** How many records apart a request and its response may be. Writers put them side by side, or nearly so. */
const MAX_DISTANCE = 256;

const NO_LINKS: RecordLinks = { id: undefined, url: undefined, concurrentTo: [] };

/** Pairs responses with their requests, whichever comes first. Responses come out in the order in which they went in. */
export class RequestPairer<Response, Request> {
  readonly #requests: QueuedRequest<Request>[] = [];
  readonly #responses: QueuedResponse<Response, Request>[] = [];
  #serial = 0;

  addRequest(links: RecordLinks, request: Request | undefined): void {
    const queued = { links, serial: this.#serial, request };
    this.#serial++;
    const partner = this.#responses.findLast((other) => !other.isPaired && belongTogether(other, queued));
    if (partner) {
      partner.request = request;
      partner.isPaired = true;
      return;
    }
    this.#requests.push(queued);
    if (this.#requests.length > MAX_DISTANCE) this.#requests.shift();
  }

  addResponse(links: RecordLinks, response: Response): void {
    const queued: QueuedResponse<Response, Request> = {
      links,
      serial: this.#serial,
      response,
      request: undefined,
      isPaired: false,
    };
    this.#serial++;
    const position = this.#requests.findLastIndex((other) => belongTogether(other, queued));
    if (position >= 0) {
      queued.request = this.#requests[position]!.request;
      queued.isPaired = true;
      this.#requests.splice(position, 1);
    }
    this.#responses.push(queued);
  }

  /** Adds a response that needs no pairing, so that it keeps its position among those that do. */
  addPaired(response: Response, request: Request | undefined): void {
    this.#responses.push({ links: NO_LINKS, serial: this.#serial, response, request, isPaired: true });
    this.#serial += 2;
  }

  /** Removes and returns the leading responses that are paired, or whose request can no longer come. */
  takeReady(): PairedResponse<Response, Request>[] {
    const firstWaiting = this.#responses.findIndex(
      ({ isPaired, serial }) => !isPaired && this.#serial - serial < MAX_DISTANCE,
    );
    return firstWaiting < 0 ? this.takeAll() : this.#responses.splice(0, firstWaiting);
  }

  /** Removes and returns all the responses. Call it after the last record. */
  takeAll(): PairedResponse<Response, Request>[] {
    return this.#responses.splice(0);
  }
}

/** Whether either record names the other in `WARC-Concurrent-To`. */
export function namesEachOther(first: RecordLinks, second: RecordLinks): boolean {
  return first.concurrentTo.includes(second.id!) || second.concurrentTo.includes(first.id!);
}

function belongTogether(earlier: NumberedRecord, later: NumberedRecord): boolean {
  const first = earlier.links;
  const second = later.links;
  // Records without links belong together if they are neighbours with the same URL.
  if (first.concurrentTo.length === 0 && second.concurrentTo.length === 0)
    return later.serial === earlier.serial + 1 && first.url === second.url;
  return areLinked(first, second);
}

/** Whether `WARC-Concurrent-To` says that two records are of the same exchange. */
export function areLinked(first: RecordLinks, second: RecordLinks): boolean {
  if (namesEachOther(first, second)) return true;
  // Some writers link both records to a third one.
  return first.url === second.url && first.concurrentTo.some((id) => second.concurrentTo.includes(id));
}
