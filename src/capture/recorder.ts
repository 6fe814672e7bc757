import { concat, KIB, toByteString, utf8 } from "../message/bytes.js";
import { messageOf } from "../message/error.js";
import { Authority } from "../net/authority.js";
import { type ProxyRequest, ProxyServer, refuse } from "../net/proxy-server.js";
import { bodyEndOf, type Wire, WireBody } from "../net/wire.js";
import type { Field } from "../write/fields.js";
import type { WarcWriter } from "../write/writer.js";
import { type Capture, type ClientOptions, RecordingClient, type Sending } from "./client.js";
import { headerLines, takeCredentials } from "./request-head.js";
import { Stop } from "./transfer.js";

/** How a request is to be made. */
export interface Admission extends Pick<Sending, "mayBePrivate" | "personal"> {
  /** Fields to add, in place of the client's own of the same names. */
  readonly fields: readonly Field[];
}

export interface ProxyPolicy {
  /** Returns how to make a request, or why it is refused. */
  admit(url: URL): Admission | string | Promise<Admission | string>;
  onCapture?(url: URL, capture: Capture, method: string): void | Promise<void>;
  onError?(url: URL, error: unknown): void;
}

/** How long a response may go on after its client has left. A download that a browser drops is still worth having. */
const ORPHAN_MS = 5000;

/** A proxy that makes its clients' requests through a recording client, and passes the responses on as they come. */
export class RecordingProxy {
  readonly #client: RecordingClient;
  readonly #policy: ProxyPolicy;
  readonly #server: ProxyServer;
  readonly #active = new Map<AbortController, Promise<unknown>>();

  constructor(client: RecordingClient, authority: Authority, policy: ProxyPolicy) {
    this.#client = client;
    this.#policy = policy;
    this.#server = new ProxyServer(authority, (request) => {
      const controller = new AbortController();
      const answered = this.#answer(request, controller).finally(() => this.#active.delete(controller));
      this.#active.set(
        controller,
        answered.catch(() => undefined),
      );
      return answered;
    });
  }

  /** Returns the proxy's URL. */
  async listen(port: number): Promise<string> {
    this.#client.dialer.ownPort = await this.#server.listen(port);
    return `http://127.0.0.1:${this.#client.dialer.ownPort}`;
  }

  /** Responses that are still under way a moment later are recorded as truncated. */
  async close(): Promise<void> {
    this.#server.close();
    const timer = setTimeout(() => {
      for (const controller of this.#active.keys())
        controller.abort(new Stop("unspecified", "the recording ended"));
    }, 1000);
    await Promise.all(this.#active.values());
    clearTimeout(timer);
  }

  async #answer(request: ProxyRequest, controller: AbortController): Promise<boolean> {
    const { url, method, wire, headers, version } = request;
    const credentials = takeCredentials(url);
    const admission = await this.#policy.admit(url);
    if (typeof admission === "string") return refuse(wire, "403 Forbidden", admission);
    if (headers.contains("Expect", "100-continue")) await wire.write(utf8("HTTP/1.1 100 Continue\r\n\r\n"));

    let orphaned: NodeJS.Timeout | undefined;
    const onClose = (): void =>
      void (orphaned = setTimeout(
        () => controller.abort(new Stop("disconnect", "the client left")),
        ORPHAN_MS,
      ));
    wire.socket.once("close", onClose);
    let capture: Capture;
    let answering = false;
    try {
      const head = forwardedHead(request, [
        ...(headers.has("Authorization") ? [] : credentials),
        ...admission.fields,
      ]);
      const onData = (bytes: Uint8Array): Promise<void> | undefined => (
        (answering = true),
        wire.write(bytes)
      );
      capture = await this.#client.send({
        ...admission,
        url,
        method,
        head,
        body: await bodyOf(request),
        onData,
        signal: controller.signal,
      });
    } catch (error) {
      this.#policy.onError?.(url, error);
      return !answering && refuse(wire, "502 Bad Gateway", messageOf(error));
    } finally {
      wire.socket.off("close", onClose);
      clearTimeout(orphaned);
    }
    capture.written.catch((error: unknown) => this.#policy.onError?.(url, error));
    // The client may be waiting for the connection's end to know that the response is over.
    if (capture.closed) wire.socket.end();
    await this.#policy.onCapture?.(url, capture, method);
    capture.release();
    if (capture.upgraded) await splice(wire, capture.upgraded);
    return (
      !capture.closed &&
      !capture.upgraded &&
      version === "HTTP/1.1" &&
      !headers.contains("Connection", "close")
    );
  }
}

/** The client's own bytes, in origin form and without what was meant for the proxy. */
function forwardedHead({ bytes }: ProxyRequest, added: readonly Field[]): string {
  const dropped = new Set([
    "proxy-connection",
    "proxy-authorization",
    ...added.map(([name]) => name.toLowerCase()),
  ]);
  return toByteString(bytes)
    .trimStart()
    .replace(/^(\S+)[ \t]+https?:\/\/[^/?#\s]*\/?/i, "$1 /")
    .replace(/^([^\s:]+):.*\r?\n/gm, (line, name: string) => (dropped.has(name.toLowerCase()) ? "" : line))
    .replace(/\r?\n$/, (blank) => headerLines(added) + blank);
}

/** A small body is gathered, and a large one passes through as it comes. */
async function bodyOf({ wire, headers }: ProxyRequest): Promise<Uint8Array | AsyncIterable<Uint8Array>> {
  const end = bodyEndOf(headers, 0);
  const body = new WireBody(wire, end);
  async function* chunks(): AsyncIterable<Uint8Array> {
    for (let chunk; (chunk = await body.read());) {
      if (body.end === "close") throw new Error("the request's chunking is corrupt");
      yield chunk;
    }
    if (!body.complete) throw new Error("the client left before its request was complete");
  }
  if (typeof end !== "number" || end > 64 * KIB) return chunks();
  const gathered: Uint8Array[] = [];
  if (end > 0) for await (const chunk of chunks()) gathered.push(chunk);
  return concat(gathered);
}

/** Passes bytes both ways, unrecorded, until either side ends. */
async function splice(a: Wire, b: Wire): Promise<void> {
  const pump = async (from: Wire, to: Wire): Promise<void> => {
    for (let chunk; (chunk = await from.read());) await to.write(chunk);
    to.socket.destroySoon();
  };
  await Promise.all([pump(a, b), pump(b, a)]);
}

export interface RecorderOptions extends ClientOptions {
  /** By default, any free one. */
  readonly port?: number | undefined;
  /** Told of a request that got no response, or whose record could not be written. */
  readonly onError?: ((url: URL, error: unknown) => void) | undefined;
  readonly onCapture?: ((url: URL) => void) | undefined;
}

export interface Recorder {
  /** What to set as a client's HTTP and HTTPS proxy. */
  readonly url: string;
  /** The certificate that a client has to trust, in PEM form. */
  readonly certificate: string;
  /** Stops the proxy. The writer stays open. */
  close(): Promise<void>;
}

/** Starts a recording proxy on loopback. Its clients choose every URL, so private addresses are not refused. */
export async function startRecorder(writer: WarcWriter, options: RecorderOptions = {}): Promise<Recorder> {
  const authority = await Authority.ofUser();
  // A client has its own timeouts, and may well wait for long on purpose.
  const client = new RecordingClient(writer, { ...options, readTimeout: options.readTimeout ?? 0 });
  const proxy = new RecordingProxy(client, authority, {
    admit: () => ({ mayBePrivate: true, personal: true, fields: [] }),
    onError: (url, error) => options.onError?.(url, error),
    onCapture: (url) => options.onCapture?.(url),
  });
  return {
    url: await proxy.listen(options.port ?? 0),
    certificate: authority.certificate,
    close: () => proxy.close().finally(() => client.close()),
  };
}
