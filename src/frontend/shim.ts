// The shim runs first in every replayed page and worker, and rewrites the URLs that scripts create. Its purpose is
// fidelity. It is the server's headers, not the shim, that keep a page from reaching the live web.
import type { ShimSetup } from "../replay/client-setup.js";
import { shimClock } from "./shim/clock.js";
import { shimElements } from "./shim/elements.js";
import { shimFrames } from "./shim/frames.js";
import { shimMarkup } from "./shim/markup.js";
import { shimNavigation } from "./shim/navigation.js";
import { shimNetwork } from "./shim/network.js";
import { type GlobalScope, Realm } from "./shim/realm.js";
import { shimStyles } from "./shim/styles.js";
import { shimTargets } from "./shim/targets.js";

/** The server wraps this script in a function that has this parameter. */
declare const __warcsmithSetup: ShimSetup;

const INSTALLED = Symbol.for("warcsmith");

function install(global: GlobalScope): void {
  if (INSTALLED in global) return;
  Object.defineProperty(global, INSTALLED, { value: true });
  const realm = new Realm(global, __warcsmithSetup);
  shimClock(realm);
  shimNetwork(realm);
  // A worker has no document, and needs none of the rest.
  if (!global.document) return;
  // The outermost archived page is the one in the banner's frame. Check this before `shimFrames` replaces `parent`.
  const isOutermost = global.parent === global.top;
  shimElements(realm);
  shimMarkup(realm);
  shimStyles(realm);
  shimNavigation(realm, isOutermost);
  shimTargets(realm, isOutermost);
  shimFrames(realm, isOutermost, install);
}

// Remove the shim's own element, because a page that hydrates must find the document as its server wrote it.
globalThis.document?.currentScript?.remove();
install(globalThis as GlobalScope);
