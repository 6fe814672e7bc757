// Intercepts a page's changes to its own address.
import type { NavigationMessage } from "../../replay/client-setup.js";
import { mapArgument, wrapMethod } from "./intercept.js";
import type { Realm } from "./realm.js";

/** The members of the Navigation API's event that the shim uses. */
interface NavigateEvent extends Event {
  readonly destination: { readonly url: string; readonly sameDocument: boolean };
  readonly navigationType: string;
}

/** Keeps navigation inside the archive. The outermost page also reports its navigation to the banner. */
export function shimNavigation(realm: Realm, isOutermost: boolean): void {
  const { global, addresses, rewrite } = realm;
  const { document, location } = global;
  const banner = global.top!;

  function notifyBanner(kind: NavigationMessage["warcsmith"], address: string = location.href): void {
    const url = addresses.toArchived(address);
    if (!isOutermost || !url) return;
    const message: NavigationMessage = { warcsmith: kind, url, title: document.title };
    banner.postMessage(message, "*");
  }

  function onNavigate(event: Event): void {
    const { destination, navigationType } = event as NavigateEvent;
    const address = rewrite(destination.url);
    if (address === destination.url) {
      if (!destination.sameDocument) notifyBanner("leaving", address);
      return;
    }
    event.preventDefault();
    // A page that redirects itself to https would otherwise reload for ever.
    if (address === location.href) return;
    if (navigationType === "replace") location.replace(address);
    else location.assign(address);
  }

  notifyBanner("loaded");
  for (const type of ["DOMContentLoaded", "load", "popstate", "hashchange"])
    global.addEventListener(type, () => notifyBanner("moved"));
  global.addEventListener("pageshow", (event) => {
    // A page that returns from the back-forward cache does not run the shim again.
    if (event.persisted) notifyBanner("loaded");
  });
  for (const name of ["pushState", "replaceState"]) {
    mapArgument(global.History.prototype, name, 2, (url) => url && rewrite(url));
    wrapMethod(global.History.prototype, name, (original, args) => {
      original(...args);
      // Routers set the title after the address, so report both in a later task.
      setTimeout(() => notifyBanner("moved"));
    });
  }

  // The Navigation API is the only way to intercept an assignment to `location`.
  const navigation = Reflect.get(global, "navigation") as EventTarget | undefined;
  navigation?.addEventListener("navigate", onNavigate);
}
