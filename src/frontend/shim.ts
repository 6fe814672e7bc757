// Runs first in every replayed page and worker, and rewrites the URLs that scripts make. It is there for fidelity:
// what keeps a page from the live web is the server's headers.
import type { ShimSetup } from "../replay/client-setup.js";
import { shimClock } from "./shim/clock.js";
import { shimElements } from "./shim/elements.js";
import { shimFrames } from "./shim/frames.js";
import { isOutermostPage, shimNavigation } from "./shim/navigation.js";
import { shimNetwork } from "./shim/network.js";
import { type Global, Realm } from "./shim/realm.js";

/** The server wraps this file in a function with this parameter. */
declare const __warcsmithSetup: ShimSetup;

const INSTALLED = Symbol.for("warcsmith");

function install(global: Global): void {
  if (INSTALLED in global) return;
  Object.defineProperty(global, INSTALLED, { value: true });
  const realm = new Realm(global, __warcsmithSetup);
  shimClock(realm);
  shimNetwork(realm);
  if (!global.document) return;
  const isOutermost = isOutermostPage(global);
  shimElements(realm);
  shimNavigation(realm, isOutermost);
  shimFrames(realm, isOutermost, install);
}

// A page that hydrates must find the document as its server wrote it.
globalThis.document?.currentScript?.remove();
install(globalThis as Global);
