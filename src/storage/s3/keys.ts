// Keeps the keys that sign S3 requests, and renews them before they expire.
import { findKeys, type S3Keys } from "./key-sources.js";
import type { S3Settings } from "./settings.js";

const RENEWAL_MARGIN_MS = 5 * 60_000;
/** A failure is remembered for this long, so that each of many files does not wait for it again. */
const FAILURE_CACHE_MS = 5000;

const caches = new WeakMap<S3Settings, KeyCache>();

/** Returns the keys to sign a request with now, or `undefined` if requests are not to be signed. */
export async function currentKeys(settings: S3Settings): Promise<S3Keys | undefined> {
  if (settings.isUnsigned) return undefined;
  const cache = caches.get(settings) ?? new KeyCache(settings);
  caches.set(settings, cache);
  return cache.keys();
}

/** Makes the next request ask for keys again, after S3 has said that they have expired. */
export function forgetKeys(settings: S3Settings): void {
  caches.delete(settings);
}

class KeyCache {
  readonly #settings: S3Settings;
  #lookup: Promise<S3Keys> | undefined;
  #lastKeys: S3Keys | undefined;
  #renewAt = 0;

  constructor(settings: S3Settings) {
    this.#settings = settings;
  }

  keys(): Promise<S3Keys> {
    if (this.#lookup && Date.now() < this.#renewAt) return this.#lookup;
    // Requests that come in the meantime share this look-up.
    this.#renewAt = Infinity;
    this.#lookup = this.#renew();
    return this.#lookup;
  }

  async #renew(): Promise<S3Keys> {
    try {
      const keys = await findKeys(this.#settings);
      const lifetime = timeLeft(keys);
      this.#renewAt = Date.now() + Math.max(lifetime - RENEWAL_MARGIN_MS, lifetime / 2);
      this.#lastKeys = keys;
      return keys;
    } catch (error) {
      this.#renewAt = Date.now() + FAILURE_CACHE_MS;
      if (this.#lastKeys && timeLeft(this.#lastKeys) > FAILURE_CACHE_MS) return this.#lastKeys;
      throw error;
    }
  }
}

function timeLeft({ expiration }: S3Keys): number {
  return (expiration?.getTime() ?? Infinity) - Date.now();
}
