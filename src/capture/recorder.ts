// The recording proxy that other programs can use.
import { Authority } from "../net/authority.js";
import type { WarcWriter } from "../write/writer.js";
import { RecordingClient } from "./client.js";
import type { ClientOptions } from "./options.js";
import { RecordingProxy } from "./recording-proxy.js";

/** The options of `startRecorder`. */
export interface RecorderOptions extends ClientOptions {
  /** The port to listen on. The default is any free port. */
  readonly port?: number | undefined;
  /** Called for a request that got no response, or whose records could not be written. */
  readonly onError?: ((url: URL, error: unknown) => void) | undefined;
  /** Called for each response that is recorded. */
  readonly onCapture?: ((url: URL) => void) | undefined;
}

/** A running recording proxy. */
export interface Recorder {
  /** The URL to set as a client's HTTP and HTTPS proxy. */
  readonly url: string;
  /** The CA certificate that a client has to trust, in PEM form. */
  readonly certificate: string;
  /** Stops the proxy. The writer stays open. */
  close(): Promise<void>;
}

/**
 * Starts a proxy on loopback that writes the HTTP and HTTPS traffic of its clients to an archive. The clients choose
 * every URL themselves, so private addresses are not refused. If the writer fails, the proxy stops; `writer.failed`
 * tells you so.
 */
export async function startRecorder(writer: WarcWriter, options: RecorderOptions = {}): Promise<Recorder> {
  const authority = await Authority.ofUser();
  // There is no read timeout by default: a client has its own, and may wait for a long time on purpose.
  const client = new RecordingClient(writer, { ...options, readTimeout: options.readTimeout ?? 0 });
  const proxy = new RecordingProxy(client, authority, {
    decide: () => ({ mayBePrivate: true, masking: "exchange", fields: [] }),
    onError: (url, error) => options.onError?.(url, error),
    onExchange: (url) => options.onCapture?.(url),
  });
  const url = await proxy.listen(options.port ?? 0);
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => {
    closing ??= proxy.close().finally(() => client.close());
    return closing;
  };
  void writer.failed.then(close);
  return { url, certificate: authority.certificate, close };
}
