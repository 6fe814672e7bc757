// The settings that the server sends to the shim and the banner, and the message that the shim sends to the banner.
import type { AddressLayout } from "./rewrite/addresses.js";

/** The settings of the shim, the script that runs first in every replayed page and worker. */
export interface ShimSetup {
  readonly layout: AddressLayout;
  /** When the page was captured, in milliseconds since the epoch. */
  readonly time: number;
}

/** The settings of the banner, the page that frames a replayed one. */
export interface BannerSetup {
  readonly collection: string;
  /** The archived URL to show first. */
  readonly url: string;
  readonly layout: AddressLayout;
  /** The collection's address on the management origin. Permanent links start with it. */
  readonly home: string;
  /** The endpoint that returns the captures before and after a URL's current one. The banner appends the URL. */
  readonly neighbours: string;
  /** A host under which each site gets its own origin. The banner moves there if the browser can resolve it. */
  readonly probe?: string | undefined;
}

interface CaptureAddress {
  readonly url: string;
  readonly timestamp: string;
}

/** The capture that replay shows for a URL, and the captures just before and after it. */
export interface AdjacentCaptures {
  readonly current?: CaptureAddress | undefined;
  readonly previous?: CaptureAddress | undefined;
  readonly next?: CaptureAddress | undefined;
}

/** The message with which the shim tells the banner which page the frame shows. */
export interface NavigationMessage {
  /**
   * `loaded` means that a new document has started, `moved` that the same document may have a new URL or title, and
   * `leaving` that a navigation to `url` has begun.
   */
  readonly warcsmith: "loaded" | "moved" | "leaving";
  readonly url: string;
  readonly title: string;
}
