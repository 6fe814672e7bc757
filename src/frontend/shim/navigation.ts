import type { PageNews } from "../../replay/client-setup.js";
import { around, type Global, mapArgument, type Realm } from "./realm.js";

interface NavigateEvent extends Event {
  readonly destination: { readonly url: string; readonly sameDocument: boolean };
  readonly navigationType: string;
}

/** Asks the outermost archived page to load an address in the frame of some name, or else in itself. */
interface Errand {
  readonly warcsmithTarget: string;
  readonly address: string;
}

function frameNamed(view: Window, name: string): HTMLIFrameElement | undefined {
  for (const frame of view.document.querySelectorAll<HTMLIFrameElement>("frame, iframe")) {
    const found =
      frame.name === name
        ? frame
        : frame.contentDocument
          ? frameNamed(frame.contentDocument.defaultView!, name)
          : undefined;
    if (found) return found;
  }
  return undefined;
}

/** Keeps navigation in the archive, and tells the banner of it. */
export function shimNavigation(realm: Realm, isOutermost: boolean): void {
  const { global, addresses, rewrite } = realm;
  const { document, location } = global;
  const banner = global.top!;
  const tell = (warcsmith: PageNews["warcsmith"], address: string = location.href): void => {
    const url = addresses.toArchived(address);
    if (isOutermost && url)
      banner.postMessage({ warcsmith, url, title: document.title } satisfies PageNews, "*");
  };
  tell("loaded");
  for (const event of ["DOMContentLoaded", "load", "popstate", "hashchange"])
    global.addEventListener(event, () => tell("moved"));
  global.addEventListener("pageshow", (event) => event.persisted && tell("loaded"));
  for (const name of ["pushState", "replaceState"]) {
    mapArgument(global.History.prototype, name, 2, (url) => url && rewrite(url));
    around(
      global.History.prototype,
      name,
      (original, args) => (original(...args), void setTimeout(tell, 0, "moved")),
    );
  }

  // This is the only way to see an assignment to `location`.
  (Reflect.get(global, "navigation") as EventTarget | undefined)?.addEventListener("navigate", (event) => {
    const { destination, navigationType } = event as NavigateEvent;
    const address = rewrite(destination.url);
    if (address === destination.url) return destination.sameDocument ? undefined : tell("leaving", address);
    event.preventDefault();
    // A page that insists on https would reload itself for ever.
    if (address !== location.href) location[navigationType === "replace" ? "replace" : "assign"](address);
    return undefined;
  });

  // The sandbox allows no new window, and no navigating a frame that is not a descendant.
  const go = (url: string, target: string): void => {
    const address = new URL(rewrite(url), document.baseURI).href;
    if (addresses.toArchived(address) === undefined) return;
    const name = target === "_parent" ? (global.frameElement?.ownerDocument.defaultView?.name ?? "") : target;
    (banner === global ? global : banner[0]!).postMessage(
      { warcsmithTarget: name, address } satisfies Errand,
      "*",
    );
  };
  if (isOutermost) {
    const onErrand = (event: MessageEvent<Errand | undefined>): void => {
      const { warcsmithTarget: name, address = "" } = event.data ?? {};
      if (name === undefined) return;
      event.stopImmediatePropagation();
      const frame = name ? frameNamed(global, name) : undefined;
      if (addresses.toArchived(address) === undefined) return;
      if (frame) frame.src = address;
      else location.assign(address);
    };
    global.addEventListener("message", onErrand, true);
  }
  const targetOf = (own: string): string =>
    own || (document.querySelector<HTMLBaseElement>("base[target]")?.target ?? "");
  global.addEventListener("click", (event) => {
    const link = event
      .composedPath()
      .find((node) => node instanceof global.HTMLAnchorElement || node instanceof global.HTMLAreaElement);
    if (
      !link ||
      event.defaultPrevented ||
      !/^https?:/.test(link.href) ||
      /^(?:_self)?$/i.test(targetOf(link.target))
    )
      return;
    event.preventDefault();
    go(link.href, targetOf(link.target));
  });
  global.addEventListener(
    "submit",
    ({ target: form }) => {
      if (form instanceof global.HTMLFormElement && !frameNamed(global, targetOf(form.target) || "_self"))
        form.target = "_self";
    },
    true,
  );
  around(global, "open", (_, [url, target]) => {
    // Only in answer to a click, as a browser's pop-up blocker has it.
    if (url && (target === "_self" || global.navigator.userActivation?.isActive))
      go(url as string, typeof target === "string" ? target : "");
    return null;
  });
}

export function isOutermostPage(global: Global): boolean {
  return global.parent === global.top;
}
