// Accepts a client's CONNECT request, and decrypts what the client then sends through the tunnel.
import type { Socket } from "node:net";
import { TLSSocket } from "node:tls";
import { utf8 } from "../message/bytes.js";
import { WarcsmithError } from "../message/error.js";
import type { Authority } from "./authority.js";
import { hostOf } from "./guard.js";
import type { Wire } from "./wire.js";

/** The first byte that a TLS client sends. */
const TLS_HANDSHAKE = 0x16;

/**
 * Accepts a CONNECT to `target`, which is `host:port`. Returns a socket that carries plain HTTP, and the origin that
 * its requests are for. The result is `undefined` if the client closes the connection without sending anything.
 */
export async function openTunnel(
  wire: Wire,
  target: string,
  authority: Authority,
): Promise<{ socket: Socket; origin: string } | undefined> {
  if (!/^[^/?#@\s]+:\d+$/.test(target) || !URL.canParse(`https://${target}`)) {
    throw new WarcsmithError("request-refused", "CONNECT needs a host and a port");
  }
  await wire.write(utf8("HTTP/1.1 200 Connection established\r\n\r\n"));
  const firstChunk = await wire.read();
  if (!firstChunk) return undefined;
  wire.unread(firstChunk);
  // Browsers also use a tunnel for WebSockets without TLS.
  if (firstChunk[0] !== TLS_HANDSHAKE) return { socket: wire.detach(), origin: `http://${target}` };
  const secureContext = await authority.contextFor(hostOf(new URL(`https://${target}`)));
  const socket = new TLSSocket(wire.detach(), { isServer: true, secureContext, ALPNProtocols: ["http/1.1"] });
  return { socket, origin: `https://${target}` };
}
