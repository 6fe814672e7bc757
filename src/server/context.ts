// What a route's handler is given.
import type { Exchange } from "../replay/http.js";
import type { Slots } from "../runtime/slots.js";
import type { CollectionView } from "../store/view.js";
import type { ThreadPool } from "../threads/pool.js";
import type { HostNames } from "./host-names.js";
import type { StoreView } from "./identity.js";
import type { ServeOptions } from "./options.js";
import type { ProxyClients } from "./proxy-clients.js";
import type { QueryParameters } from "./query.js";
import type { Turns } from "./turns.js";

/** What all the requests of one server share. */
export interface ServerState {
  /** For work that would block replay, such as searches and comparisons. */
  readonly threads: ThreadPool;
  /** One slot for each thread. `withThreads` takes them. */
  readonly threadSlots: Slots;
  readonly turns: Turns;
  readonly hostNames: HostNames;
  readonly proxyClients: ProxyClients;
  readonly onError: ServeOptions["onError"];
}

/** The values of the `{name}` parts of a route's path, as they were written. An absent optional part is `undefined`. */
export type PathParameters = Readonly<Record<string, string | undefined>>;

export interface RequestContext {
  readonly exchange: Exchange;
  readonly path: PathParameters;
  readonly query: QueryParameters;
  /** The store, as the request's reader sees it. */
  readonly store: StoreView;
  readonly server: ServerState;
}

/** The context of a route with the permission `read`. */
export interface CollectionContext extends RequestContext {
  /** The collection that the request names, as its reader sees it. */
  readonly view: CollectionView;
}
