// What the server tells the code that it sends to browsers.
import type { Layout } from "./rewrite/addresses.js";

export interface ShimSetup {
  readonly layout: Layout;
  /** The capture's time, in milliseconds. */
  readonly time: number;
}

export interface BannerSetup {
  readonly collection: string;
  readonly url: string;
  readonly layout: Layout;
  /** The collection's address on the management origin, which its permanent links start with. */
  readonly home: string;
  /** Where to ask for a URL's `Neighbours`. The URL is appended. */
  readonly neighbours: string;
  /** A host that serves this visit better, if the browser can resolve it. */
  readonly probe?: string | undefined;
}

type Brief = { readonly url: string; readonly timestamp: string } | undefined;

export interface Neighbours {
  readonly current?: Brief;
  readonly previous?: Brief;
  readonly next?: Brief;
}

/** From the shim to the banner. `loaded` is a new page, `moved` a router's step, and `leaving` a navigation's start. */
export interface PageNews {
  readonly warcsmith: "loaded" | "moved" | "leaving";
  readonly url: string;
  readonly title: string;
}
