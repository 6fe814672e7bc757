// Remembers what was costly to learn about a collection, from one request to the next.
import { LRUCache } from "lru-cache";
import type { CollectionView } from "../store/view.js";

/** Files can decay, so nothing is remembered for longer than this. */
const MAX_AGE_MS = 10 * 60_000;

/** A cache for each collection. If a value depends on which files there are, its key has to include `view.version()`. */
export class ViewCache<Value extends NonNullable<unknown>> {
  readonly #caches = new WeakMap<object, LRUCache<string, Value>>();
  readonly #maxSize: number;

  /** `maxSize` is the most that the sizes of one collection's values may add up to. */
  constructor(maxSize: number) {
    this.#maxSize = maxSize;
  }

  get(view: CollectionView, key: string): Value | undefined {
    return this.#caches.get(view.cacheScope)?.get(key);
  }

  set(view: CollectionView, key: string, value: Value, size = 1): void {
    let cache = this.#caches.get(view.cacheScope);
    if (!cache) {
      cache = new LRUCache({ maxSize: this.#maxSize, ttl: MAX_AGE_MS });
      this.#caches.set(view.cacheScope, cache);
    }
    cache.set(key, value, { size });
  }

  delete(view: CollectionView, key: string): void {
    this.#caches.get(view.cacheScope)?.delete(key);
  }
}
