// Intercepts the ways in which a window or a worker makes requests.
import { mapArgument, mapProperty, wrapMethod } from "./intercept.js";
import type { GlobalScope, Realm } from "./realm.js";

/** Rewrites the URLs that scripts request, and disables the kinds of connection that cannot be replayed. */
export function shimNetwork(realm: Realm): void {
  const { global, rewrite, unrewrite } = realm;
  shimFetch(realm);
  mapArgument(global.XMLHttpRequest?.prototype, "open", 1, rewrite);
  mapArgument(global.Navigator?.prototype, "sendBeacon", 0, rewrite);
  mapArgument(global, "EventSource", 0, rewrite);
  mapArgument(global.Worklet?.prototype, "addModule", 0, rewrite);
  wrapMethod(global, "importScripts", (original, urls) => original(...urls.map(rewrite)));
  mapProperty(global.Response.prototype, "url", { read: unrewrite });
  mapProperty(global.XMLHttpRequest?.prototype, "responseURL", { read: unrewrite });
  // The server rewrites each computed `import()` so that it passes its argument through this function.
  Object.defineProperty(global, "__warcsmithImport", {
    value: (specifier: unknown) =>
      /^(?:\/|https?:)/i.test(String(specifier)) ? rewrite(specifier) : specifier,
  });
  shimWorkers(realm);
  disableLiveConnections(global);
}

function shimFetch({ global, rewrite }: Realm): void {
  for (const name of ["fetch", "Request"]) {
    wrapMethod(global, name, (original, [input, init]) => {
      // The URL of a `Request` was rewritten when it was constructed.
      const resource = input instanceof global.Request ? input : rewrite(input);
      // A rewritten file no longer matches its hash.
      const options = init as RequestInit | undefined;
      return original(resource, options?.integrity ? { ...options, integrity: "" } : options);
    });
  }
}

function disableLiveConnections(global: GlobalScope): void {
  Reflect.set(global, "WebSocket", createIdleWebSocket(global.EventTarget));
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport", "WebSocketStream"])
    Reflect.deleteProperty(global, name);
  // Registering a service worker stays pending for ever.
  wrapMethod(global.ServiceWorkerContainer?.prototype, "register", () => new Promise(() => undefined));
}

/** Returns a `WebSocket` class whose sockets never open. If they failed instead, pages would retry without end. */
function createIdleWebSocket(RealmEventTarget: typeof EventTarget): unknown {
  const states = { CONNECTING: 0, OPEN: 1, CLOSING: 2, CLOSED: 3 };
  class WebSocket extends RealmEventTarget {
    readonly url: string;
    readyState = states.CONNECTING;

    constructor(url: unknown) {
      super();
      this.url = String(url);
    }

    send(): void {}

    close(): void {
      this.readyState = states.CLOSED;
    }
  }
  Object.assign(WebSocket.prototype, states);
  Object.assign(WebSocket, states);
  return WebSocket;
}

/** Makes every new worker start with the shim. */
function shimWorkers(realm: Realm): void {
  const { global, rewrite } = realm;
  const blobsByUrl = new Map<unknown, Blob>();
  wrapMethod(global.URL, "createObjectURL", (original, [blob]) => {
    const url = original(blob);
    blobsByUrl.set(url, blob as Blob);
    return url;
  });
  wrapMethod(global.URL, "revokeObjectURL", (original, [url]) => {
    blobsByUrl.delete(url);
    return original(url);
  });

  /** The server adds the shim to a script that it knows to be a worker's. */
  function serverScriptAddress(url: unknown): string {
    const address = new URL(rewrite(url), global.document?.baseURI ?? global.location.href).href;
    // In the path layout the browser may send no `Sec-Fetch-Dest`, so the address has to say that this is a worker.
    return realm.hasSiteOrigins ? address : address.replace("mp_/", "wkr_/");
  }

  /** The server never sees a script in a Blob, so the shim is added here. */
  function blobScriptAddress(script: Blob, options: WorkerOptions | undefined): string {
    const shimUrl = JSON.stringify(global.origin + realm.shimUrl);
    const loadShim = options?.type === "module" ? `import ${shimUrl};` : `importScripts(${shimUrl});`;
    return global.URL.createObjectURL(new Blob([loadShim, script], { type: "text/javascript" }));
  }

  for (const name of ["Worker", "SharedWorker"]) {
    wrapMethod(global, name, (original, [url, options]) => {
      const blob = blobsByUrl.get(String(url));
      const address = blob
        ? blobScriptAddress(blob, options as WorkerOptions | undefined)
        : serverScriptAddress(url);
      return original(address, options);
    });
  }
}
