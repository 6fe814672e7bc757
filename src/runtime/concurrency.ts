// Helpers for sharing the event loop and for limiting concurrent calls.

/** How many calls `mapConcurrently` has in flight, which suits requests to one server. */
const CONCURRENT_CALLS = 16;

/** Lets timers and I/O callbacks run before the caller continues. */
export function yieldToEventLoop(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve));
}

/** Like `Promise.all(items.map(work))`, with a bounded number of calls in flight. */
export async function mapConcurrently<T, R>(
  items: readonly T[],
  work: (item: T) => Promise<R>,
): Promise<R[]> {
  const results: R[] = [];
  const remaining = items.entries();
  const takeItems = async (): Promise<void> => {
    for (const [i, item] of remaining) results[i] = await work(item);
  };
  await Promise.all(Array.from({ length: Math.min(CONCURRENT_CALLS, items.length) }, takeItems));
  return results;
}
