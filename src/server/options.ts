// The options of `serve`.
import type { IncomingMessage } from "node:http";
import type { Authority } from "../net/authority.js";
import type { RequestIdentity } from "./identity.js";

/** What the replay proxy serves to clients that do not choose for themselves. */
export interface ProxyOptions {
  /** The collection for clients that name none. It is not needed if the store has only one. */
  readonly collection?: string | undefined;
  /** The time for requests without `Accept-Datetime`, as 1 to 14 digits. By default, the latest capture is served. */
  readonly timestamp?: string | undefined;
}

/** Advice that is appended to the error messages that clients get. The command uses it to name its flags. */
export interface ErrorHints {
  /** For a request whose `Host` header is not one of the server's names. */
  readonly unknownHost?: string;
  /** For a proxy request that does not say which collection it is for. */
  readonly noProxyCollection?: string;
}

/** Where a server listens, and how it reports errors. */
export interface ServeOptions {
  /** The port of the web UI, the APIs and the proxy. The default is 8080, and 0 takes any free port. */
  readonly port?: number | undefined;
  /** The address to listen on. The default is `127.0.0.1`. */
  readonly host?: string | undefined;
  /** The second port, on which archived pages run if a browser cannot use subdomains. The default is any free port. */
  readonly contentPort?: number | undefined;
  /** Further host names under which clients may reach the server. A request for an unknown name is refused. */
  readonly allowedHosts?: readonly string[] | undefined;
  /** The default collection and time of the replay proxy. */
  readonly proxy?: ProxyOptions | undefined;
  /** Called for each request that fails on the server's side, for example because a record is damaged. */
  readonly onError?: ((error: unknown) => void) | undefined;
  /** @internal The certificate authority for the proxy, in place of the user's own. */
  readonly authority?: Authority | undefined;
  /** @internal How long a client may take nothing before it is disconnected, in milliseconds. */
  readonly stallTimeout?: number | undefined;
  /** @internal */
  readonly hints?: ErrorHints | undefined;
  /** @internal Says who made a request. By default, every request is the owner's. */
  readonly identify?: ((request: IncomingMessage) => RequestIdentity) | undefined;
}

export function withHint(message: string, hint: string | undefined): string {
  return hint === undefined ? message : `${message}; ${hint}`;
}
