// The host names that the server answers to.
import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { hostname as machineName } from "node:os";
import type { ServerOrigins } from "../replay/fronts/paths.js";
import { HttpError } from "../replay/http.js";
import { type ServeOptions, withHint } from "./options.js";

const LOOPBACK = /^(?:localhost|127\.\d+\.\d+\.\d+|\[?::1\]?)$/;
const HOST_AND_PORT = /^([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?$/;

/** A request's `Host` header, in lower case. */
export function hostOf(request: IncomingMessage): string {
  return request.headers.host?.toLowerCase() ?? "";
}

/** The name is empty if the header is malformed. The port has its colon, or is empty. */
function splitHost(request: IncomingMessage): { name: string; portSuffix: string } {
  const [, name = "", portSuffix = ""] = HOST_AND_PORT.exec(hostOf(request)) ?? [];
  return { name, portSuffix };
}

/**
 * Guards against DNS rebinding. A hostile site can point its own name at this server in order to read the archive, so
 * a request is refused unless it uses a known name. An IP address cannot be misused in that way.
 */
export class HostNames {
  /** The server's two ports. They are set once it is listening. */
  readonly ports = { main: 0, content: 0 };
  readonly #isPublic: boolean;
  readonly #names: ReadonlySet<string>;
  readonly #refusal: string;

  constructor(listenAddress: string, { allowedHosts = [], hints }: ServeOptions) {
    this.#isPublic = !LOOPBACK.test(listenAddress);
    const machineNames = this.#isPublic ? [machineName(), `${machineName()}.local`] : [];
    this.#names = new Set(
      [listenAddress, ...machineNames, ...allowedHosts].map((name) => name.toLowerCase()),
    );
    this.#refusal = withHint("this server is not known by that host name", hints?.unknownHost);
  }

  isContentPort(request: IncomingMessage): boolean {
    return request.socket.localPort === this.ports.content;
  }

  /** Refuses a request with 421 unless its `Host` header is one of the server's names. */
  requireKnownName(request: IncomingMessage): void {
    const { name } = splitHost(request);
    const isAllowedAddress = this.#isPublic && isIP(name.replace(/[[\]]/g, "")) !== 0;
    if (!LOOPBACK.test(name) && !this.#names.has(name) && !isAllowedAddress)
      throw new HttpError(421, this.#refusal);
  }

  /** The server's origins under the name that a request used. */
  originsOf(request: IncomingMessage): ServerOrigins {
    const { name, portSuffix } = splitHost(request);
    // The port in the header may be a forwarded one, so it is kept for the origin that the request came to.
    const isContent = this.isContentPort(request);
    return {
      management: `http://${name}${isContent ? `:${this.ports.main}` : portSuffix}`,
      content: `http://${name}${isContent ? portSuffix : `:${this.ports.content}`}`,
      isLoopback: LOOPBACK.test(name),
      portSuffix,
    };
  }
}
