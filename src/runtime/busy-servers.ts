// What all the threads of a process know about servers that have asked for fewer requests.

/** Says that a server has refused a request for now, and that warcsmith will try it again. */
export interface ServerBusy {
  /** The server's scheme, host and port. */
  readonly origin: string;
  /** The HTTP status, which is usually 503 or 429. */
  readonly status: number;
  /** The least time until the next try, in milliseconds. */
  readonly delayMs: number;
  /** How much longer warcsmith will keep trying, in milliseconds. */
  readonly remainingMs: number;
}

/** A server's entry is found by a hash of its origin. Two servers that share one only wait longer than they must. */
const ENTRY_COUNT = 4096;
const CELLS_PER_ENTRY = 2;
const TABLE_BYTES = ENTRY_COUNT * CELLS_PER_ENTRY * BigInt64Array.BYTES_PER_ELEMENT;

/** The name under which a worker thread finds the table's memory in its environment data. */
export const BUSY_SERVERS_KEY = "warcsmith.busy-servers";

const listeners = new Set<(event: ServerBusy) => void>();
let tableMemory: ArrayBufferLike | undefined;

/**
 * Calls `listener` whenever a server that is read over HTTP, or S3, refuses a request that warcsmith will try again.
 * That includes the requests of warcsmith's worker threads. Returns a function that removes the listener.
 */
export function onServerBusy(listener: (event: ServerBusy) => void): () => void {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** Calls this thread's listeners. */
export function announceServerBusy(event: ServerBusy): void {
  for (const listener of listeners) listener(event);
}

/** Returns the memory of the table, which threads can share. A browser may have no shared memory. */
export function busyServersMemory(): ArrayBufferLike {
  tableMemory ??= new (globalThis.SharedArrayBuffer ?? ArrayBuffer)(TABLE_BYTES);
  return tableMemory;
}

/** Makes a worker thread use the table of the thread that started it. */
export function useBusyServersMemory(memory: ArrayBufferLike): void {
  tableMemory = memory;
}

/** Returns the two cells of the table that belong to a server. */
export function busyServerCells(origin: string): BigInt64Array {
  let entry = 0;
  for (const character of origin) entry = (entry * 31 + character.charCodeAt(0)) % ENTRY_COUNT;
  const first = entry * CELLS_PER_ENTRY;
  return new BigInt64Array(busyServersMemory()).subarray(first, first + CELLS_PER_ENTRY);
}
