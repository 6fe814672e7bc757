// Keeps connections open between requests (HTTP keep-alive).
import type { Connection } from "./dialer.js";

const IDLE_TIMEOUT_MS = 15_000;
const MAX_IDLE_CONNECTIONS = 256;

interface IdleConnection {
  /** Identifies the requests that may use the connection. */
  readonly key: string;
  readonly connection: Connection;
  readonly idleSince: number;
}

/** Idle connections that can carry another request. They do not keep the process alive. */
export class ConnectionPool {
  /** The oldest comes first. */
  readonly #idle: IdleConnection[] = [];

  /** Removes and returns the newest usable connection with this key. Stale ones found on the way are closed. */
  take(key: string): Connection | undefined {
    for (let index = this.#idle.length - 1; index >= 0; index--) {
      const idle = this.#idle[index]!;
      if (idle.key !== key) continue;
      this.#idle.splice(index, 1);
      if (isUsable(idle)) {
        idle.connection.wire.socket.ref();
        return idle.connection;
      }
      destroy(idle);
    }
    return undefined;
  }

  /** Adds a connection. If the pool is full, its oldest connection is closed. */
  put(key: string, connection: Connection): void {
    connection.wire.socket.unref();
    this.#idle.push({ key, connection, idleSince: Date.now() });
    if (this.#idle.length > MAX_IDLE_CONNECTIONS) destroy(this.#idle.shift()!);
  }

  /** Closes all of the idle connections. */
  close(): void {
    for (const idle of this.#idle.splice(0)) destroy(idle);
  }
}

/** Bytes that arrived while a connection was idle would be mistaken for the next response. */
function isUsable({ connection, idleSince }: IdleConnection): boolean {
  return !connection.wire.ended && !connection.wire.hasUnread && Date.now() - idleSince < IDLE_TIMEOUT_MS;
}

function destroy({ connection }: IdleConnection): void {
  connection.wire.socket.destroy();
}
