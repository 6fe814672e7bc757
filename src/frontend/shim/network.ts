import { around, mapArgument, mapProperty, type Realm } from "./realm.js";

const NEVER = (): Promise<never> => new Promise(() => undefined);

/** The ways to make a request, in a window or a worker. */
export function shimNetwork(realm: Realm): void {
  const { global, rewrite, reveal } = realm;
  const unlessRequest = (input: unknown): unknown =>
    input instanceof global.Request ? input : rewrite(input);
  for (const name of ["fetch", "Request"]) {
    // A file that was rewritten has another hash.
    around(global, name, (original, [input, init]) =>
      original(
        unlessRequest(input),
        (init as RequestInit | undefined)?.integrity ? { ...(init as RequestInit), integrity: "" } : init,
      ),
    );
  }
  mapArgument(global.XMLHttpRequest?.prototype, "open", 1, rewrite);
  mapArgument(global.Navigator?.prototype, "sendBeacon", 0, rewrite);
  mapArgument(global, "EventSource", 0, rewrite);
  mapArgument(global.Worklet?.prototype, "addModule", 0, rewrite);
  around(global, "importScripts", (original, urls) => original(...urls.map(rewrite)));
  mapProperty(global.Response.prototype, "url", { read: reveal });
  mapProperty(global.XMLHttpRequest?.prototype, "responseURL", { read: reveal });
  Object.defineProperty(global, "__warcsmithImport", {
    value: (specifier: unknown) =>
      /^(?:\/|https?:)/i.test(String(specifier)) ? rewrite(specifier) : specifier,
  });
  shimWorkers(realm);

  // None of these can be replayed. A socket that never opens keeps a page from retrying without end.
  Reflect.set(global, "WebSocket", silentSocket(global.EventTarget));
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport", "WebSocketStream"])
    Reflect.deleteProperty(global, name);
  around(global.ServiceWorkerContainer?.prototype, "register", NEVER);
}

function silentSocket(Base: typeof EventTarget): unknown {
  const states = { CONNECTING: 0, OPEN: 1, CLOSING: 2, CLOSED: 3 };
  class WebSocket extends Base {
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
  return Object.assign(WebSocket, states);
}

/** The server puts the shim before a worker's script. A script in a Blob has to get it here. */
function shimWorkers(realm: Realm): void {
  const { global, rewrite } = realm;
  const blobs = new Map<unknown, unknown>();
  around(global.URL, "createObjectURL", (original, [blob]) => {
    const url = original(blob);
    blobs.set(url, blob);
    return url;
  });
  around(global.URL, "revokeObjectURL", (original, [url]) => (blobs.delete(url), original(url)));
  for (const name of ["Worker", "SharedWorker"]) {
    around(global, name, (original, [url, options]) => {
      const blob = blobs.get(String(url)) as Blob | undefined;
      if (!blob) {
        const address = new URL(rewrite(url), global.document?.baseURI ?? global.location.href).href;
        // Under paths, the browser may not say that it wants a worker.
        return original(realm.hasSites ? address : address.replace("mp_/", "wkr_/"), options);
      }
      const shim = JSON.stringify(global.origin + realm.shimUrl);
      const first =
        (options as WorkerOptions | undefined)?.type === "module"
          ? `import ${shim};`
          : `importScripts(${shim});`;
      return original(
        global.URL.createObjectURL(new Blob([first, blob], { type: "text/javascript" })),
        options,
      );
    });
  }
}
