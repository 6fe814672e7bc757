import type { ShimSetup } from "../../replay/client-setup.js";
import { type ReplayAddresses, addressesOf, parseUrl } from "../../replay/rewrite/addresses.js";
import type { HtmlRewriteOptions } from "../../replay/rewrite/html.js";

/** The global object of a window. A worker's is typed the same way, but lacks `document` and other members. */
export type GlobalScope = Window & typeof globalThis;

const TIMESTAMP_DIGITS = 14;

/** A window or a worker that the shim is installed in. */
export class Realm {
  readonly global: GlobalScope;
  readonly setup: ShimSetup;
  readonly addresses: ReplayAddresses;
  /** Whether each site has its own origin. Then `location` agrees with the page's relative URLs. */
  readonly hasSiteOrigins: boolean;

  constructor(global: GlobalScope, setup: ShimSetup) {
    this.global = global;
    this.setup = setup;
    this.addresses = addressesOf(setup.layout);
    this.hasSiteOrigins = "root" in setup.layout;
  }

  /** The archived URL that references are relative to. */
  get base(): string {
    const address = this.global.document?.baseURI ?? this.global.location.href;
    // A worker's address may be a blob URL, or have the modifier `wkr_` where the layout's prefix has `mp_`.
    const pageAddress = address.replace(/^blob:/, "").replace("wkr_/", "mp_/");
    return this.addresses.toArchived(pageAddress) ?? address;
  }

  /** The address of the shim itself, for the frames and workers that this realm creates. */
  get shimUrl(): string {
    const timestamp = new Date(this.setup.time).toISOString().replace(/\D/g, "").slice(0, TIMESTAMP_DIGITS);
    return this.addresses.assetUrl(`shim-${timestamp}.js`);
  }

  /** The options for rewriting markup or an attribute that a script inserts now. */
  get htmlOptions(): HtmlRewriteOptions {
    return {
      base: this.base,
      rewrite: (reference, base) => this.addresses.rewrite(reference, base),
      shimUrl: this.shimUrl,
      isFragment: true,
    };
  }

  /** Rewrites a URL from a script so that it leads into replay. */
  readonly rewrite = (url: unknown): string => this.addresses.rewrite(String(url), this.base);

  /**
   * Turns a replay address back into the archived URL that a script expects to read. Addresses on the page's own
   * origin stay as they are, because routers compare them with `location`.
   */
  readonly unrewrite = (address: string): string => {
    if (this.hasSiteOrigins && parseUrl(address)?.origin === this.global.origin) return address;
    return this.addresses.toArchived(address) ?? address;
  };
}
