import type { Connection } from "./dialer.js";

const IDLE_MS = 15_000;
const MAX_IDLE = 256;

/** Connections that wait for another request. They do not keep the process alive. */
export class Pool {
  /** Oldest first. */
  readonly #idle: { readonly key: string; readonly connection: Connection; readonly since: number }[] = [];

  take(key: string): Connection | undefined {
    for (let at; (at = this.#idle.findLastIndex((entry) => entry.key === key)) >= 0;) {
      const { connection, since } = this.#idle.splice(at, 1)[0]!;
      const { wire } = connection;
      if (!wire.ended && !wire.hasUnread && Date.now() - since < IDLE_MS) {
        wire.socket.ref();
        return connection;
      }
      wire.socket.destroy();
    }
    return undefined;
  }

  put(key: string, connection: Connection): void {
    connection.wire.socket.unref();
    if (this.#idle.push({ key, connection, since: Date.now() }) > MAX_IDLE)
      this.#idle.shift()!.connection.wire.socket.destroy();
  }

  close(): void {
    for (const { connection } of this.#idle.splice(0)) connection.wire.socket.destroy();
  }
}
