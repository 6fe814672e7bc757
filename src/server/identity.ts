// Who made a request, what they may do, and the collections as they see them.
import { HttpError } from "../replay/http.js";
import type { Requester } from "../store/collection.js";
import type { Store } from "../store/store.js";
import type { CollectionView } from "../store/view.js";
import { OWNER, type ReaderIdentity } from "../store/visibility.js";

/** `list` is for learning which collections there are, and `read` is for reading their captures. */
export type Permission = "list" | "read";

/** The reader behind a request. Its permissions decide which routes it may use. */
export interface RequestIdentity extends ReaderIdentity {
  readonly permissions: readonly Permission[];
}

/** The server has no accounts, so every request has this identity. */
export const OWNER_IDENTITY: RequestIdentity = { ...OWNER, permissions: ["list", "read"] };

export function requirePermission(identity: RequestIdentity, permission: Permission): void {
  if (!identity.permissions.includes(permission))
    throw new HttpError(403, `this request needs the permission to ${permission}`);
}

/** A store as one reader sees it. Handlers get this and never the store, so they cannot bypass a view. */
export class StoreView {
  readonly #store: Store;
  readonly #reader: ReaderIdentity;
  readonly #requester: Requester | undefined;

  constructor(store: Store, reader: ReaderIdentity, requester?: Requester) {
    this.#requester = requester;
    this.#store = store;
    this.#reader = reader;
  }

  names(): Promise<string[]> {
    return this.#store.names();
  }

  /** The reader's view of a collection, or `undefined` if there is none of that name. */
  async find(name: string): Promise<CollectionView | undefined> {
    const collection = await this.#store.find(name);
    return collection?.viewFor(this.#reader, this.#requester);
  }

  /** Like `find`, but an unknown name is a 404. */
  async require(name: string): Promise<CollectionView> {
    const view = await this.find(name);
    if (!view) throw new HttpError(404, `there is no collection ${name}`);
    return view;
  }
}
