import { parseUrl } from "../../replay/rewrite/addresses.js";
import { type Global, mapProperty, type Realm } from "./realm.js";

/** `undefined` if the window is of another origin. */
function addressOf(view: Window): string | undefined {
  try {
    return view.location.href;
  } catch {
    return undefined;
  }
}

/** Messages between frames name archived origins, and a new blank frame needs the shim before anything is put in it. */
export function shimFrames(realm: Realm, isOutermost: boolean, install: (global: Global) => void): void {
  const { global, addresses, rewrite, reveal } = realm;
  const replayOrigin = (origin: unknown): unknown =>
    typeof origin === "string" && /^https?:/i.test(origin) ? parseUrl(rewrite(origin))?.origin : origin;
  const post =
    (view: Window, native: Window["postMessage"]) =>
    (message: unknown, target?: unknown, ...rest: unknown[]): void => {
      const options = target as WindowPostMessageOptions | undefined;
      const mapped = options?.targetOrigin
        ? { ...options, targetOrigin: replayOrigin(options.targetOrigin) }
        : replayOrigin(target);
      Reflect.apply(native, view, [message, mapped, ...rest]);
    };

  const archivedOrigin = (view: Window): string | undefined =>
    parseUrl(addresses.toArchived(addressOf(view) ?? "") ?? "")?.origin;

  // Another site's window gets a stand-in. Replacing a window's own `postMessage` would make it the source of every message.
  const standIns = new WeakMap<Window, Window>();
  const seen = (view: Window | null): Window | null => {
    if (!view || view.window !== view) return view;
    if (addressOf(view) !== undefined) {
      install(view as Global);
      if ([undefined, parseUrl(realm.base)?.origin, archivedOrigin(global)].includes(archivedOrigin(view)))
        return view;
    }
    if (!standIns.has(view)) {
      const get = (_: object, name: PropertyKey): unknown => {
        const value = Reflect.get(view, name) as unknown;
        if (name === "postMessage") return post(view, value as Window["postMessage"]);
        return typeof value === "function" ? value.bind(view) : value;
      };
      standIns.set(
        view,
        new Proxy({}, { get, set: (_, name, value) => Reflect.set(view, name, value) }) as Window,
      );
    }
    return standIns.get(view)!;
  };
  for (const { prototype } of [global.HTMLIFrameElement, global.HTMLFrameElement]) {
    mapProperty(prototype, "contentWindow", { read: seen });
    mapProperty(prototype, "contentDocument", {
      read: (document: Document | null) => (seen(document?.defaultView ?? null), document),
    });
  }
  mapProperty(global.MessageEvent.prototype, "source", { read: seen });
  mapProperty(global.MessageEvent.prototype, "origin", {
    read(origin: string, { source }: MessageEvent) {
      const isOtherSite = source !== null && source !== ((source as Window).window ?? source);
      return realm.hasSites ? reveal(origin) : (isOtherSite && archivedOrigin(source as Window)) || origin;
    },
  });
  mapProperty(global.Document.prototype, "referrer", {
    read: (url: string) => (isOutermost && !addresses.toArchived(url) ? "" : reveal(url)),
  });
  // The banner is no part of the page. `top` cannot be replaced.
  Reflect.set(global, "parent", isOutermost ? global : seen(global.parent));
}
