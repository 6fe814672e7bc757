// Intercepts access to other frames and the messages between them.
import { parseUrl } from "../../replay/rewrite/addresses.js";
import { mapProperty } from "./intercept.js";
import type { GlobalScope, Realm } from "./realm.js";

/** Returns a window's address, or `undefined` if the window has another origin. */
function readAddress(view: Window): string | undefined {
  try {
    return view.location.href;
  } catch {
    return undefined;
  }
}

/** Returns the origin of the archived page in a window, if the window is accessible and shows such a page. */
function archivedOriginOf({ addresses }: Realm, view: Window): string | undefined {
  const url = addresses.toArchived(readAddress(view) ?? "");
  return parseUrl(url ?? "")?.origin;
}

/** Rewrites the second argument of `postMessage`, which is an origin or an object with a `targetOrigin`. */
function rewriteMessageTarget(realm: Realm, target: unknown): unknown {
  function rewriteOrigin(origin: unknown): unknown {
    const isWebOrigin = typeof origin === "string" && /^https?:/i.test(origin);
    return isWebOrigin ? parseUrl(realm.rewrite(origin))?.origin : origin;
  }
  const options = target as WindowPostMessageOptions | undefined;
  if (options?.targetOrigin) return { ...options, targetOrigin: rewriteOrigin(options.targetOrigin) };
  return rewriteOrigin(target);
}

/**
 * Creates a proxy for another site's window, whose `postMessage` accepts archived origins. Replacing the method on
 * the window itself would make that window the source of every message.
 */
function createWindowProxy(realm: Realm, view: Window): Window {
  function get(_: object, name: PropertyKey): unknown {
    const value = Reflect.get(view, name) as unknown;
    if (typeof value !== "function") return value;
    if (name !== "postMessage") return value.bind(view);
    return (message: unknown, target?: unknown, ...rest: unknown[]): void => {
      Reflect.apply(value, view, [message, rewriteMessageTarget(realm, target), ...rest]);
    };
  }
  return new Proxy({}, { get, set: (_, name, value) => Reflect.set(view, name, value) }) as Window;
}

/** Whether an accessible window is blank or shows the same archived site as this realm. */
function showsSameSite(realm: Realm, view: Window): boolean {
  const origin = archivedOriginOf(realm, view);
  if (origin === undefined) return true;
  return origin === parseUrl(realm.base)?.origin || origin === archivedOriginOf(realm, realm.global);
}

/** Returns the origin that a script expects to see on a message. */
function archivedMessageOrigin(realm: Realm, origin: string, { source }: MessageEvent): string {
  if (realm.hasSiteOrigins) return realm.unrewrite(origin);
  // All sites share one real origin here, so it is the sender's address that says which site sent the message.
  // Only a proxy from `createWindowProxy` differs from its own `window` property.
  const sender = source as Window | null;
  const isOtherSite = sender?.window !== undefined && sender.window !== sender;
  if (!isOtherSite) return origin;
  return archivedOriginOf(realm, sender) ?? origin;
}

/**
 * Makes messages between frames use archived origins. It also installs the shim in a new blank frame as soon as a
 * script reaches for that frame, and so before the script can put anything in it.
 */
export function shimFrames(realm: Realm, isOutermost: boolean, install: (global: GlobalScope) => void): void {
  const { global, addresses, unrewrite } = realm;
  const proxies = new WeakMap<Window, Window>();

  /** Returns what a script gets in place of a window. A message port or a proxy is returned as it is. */
  function exposeWindow(view: Window | null): Window | null {
    if (!view || view.window !== view) return view;
    if (readAddress(view) !== undefined) {
      install(view as GlobalScope);
      if (showsSameSite(realm, view)) return view;
    }
    if (!proxies.has(view)) proxies.set(view, createWindowProxy(realm, view));
    return proxies.get(view)!;
  }

  for (const { prototype } of [global.HTMLIFrameElement, global.HTMLFrameElement]) {
    mapProperty(prototype, "contentWindow", { read: exposeWindow });
    mapProperty(prototype, "contentDocument", {
      read(document: Document | null) {
        exposeWindow(document?.defaultView ?? null);
        return document;
      },
    });
  }
  mapProperty(global.MessageEvent.prototype, "source", { read: exposeWindow });
  mapProperty<MessageEvent>(global.MessageEvent.prototype, "origin", {
    read: (origin, event) => archivedMessageOrigin(realm, origin, event),
  });

  // Hide the banner from the page, both as its referrer and as its parent. Browsers do not let `top` be replaced.
  mapProperty(global.Document.prototype, "referrer", {
    read: (url: string) => (isOutermost && !addresses.toArchived(url) ? "" : unrewrite(url)),
  });
  Reflect.set(global, "parent", isOutermost ? global : exposeWindow(global.parent));
}
