/** How long an answer from S3 counts as current. */
const FRESH_MS = 1000;

/** A value that is fetched at most once a second, however many callers ask for it. A failure is not remembered. */
export class RecentValue<T> {
  readonly #fetch: () => Promise<T>;
  #latest: { readonly value: Promise<T>; expires: number } | undefined;

  constructor(fetch: () => Promise<T>) {
    this.#fetch = fetch;
  }

  get(): Promise<T> {
    if (this.#latest && this.#latest.expires > Date.now()) return this.#latest.value;
    // It does not expire while it is being fetched, so callers share one request.
    const latest = { value: this.#fetch(), expires: Infinity };
    this.#latest = latest;
    latest.value.then(
      () => {
        latest.expires = Date.now() + FRESH_MS;
      },
      () => {
        latest.expires = 0;
      },
    );
    return latest.value;
  }

  /** Makes the next call of `get` fetch the value again. */
  forget(): void {
    this.#latest = undefined;
  }
}
