import type { Socket } from "node:net";
import { TLSSocket } from "node:tls";
import { utf8 } from "../message/bytes.js";
import type { Authority } from "./authority.js";
import { hostOf } from "./guard.js";
import type { Wire } from "./wire.js";

const TLS_HANDSHAKE = 0x16;

/** Accepts a CONNECT for `target`, and gives the plain HTTP inside it. `undefined` if the client sends nothing. */
export async function openTunnel(
  wire: Wire,
  target: string,
  authority: Authority,
): Promise<{ socket: Socket; origin: string } | undefined> {
  if (!/^[^/?#@\s]+:\d+$/.test(target) || !URL.canParse(`https://${target}`))
    throw new Error("CONNECT needs a host and a port");
  await wire.write(utf8("HTTP/1.1 200 Connection established\r\n\r\n"));
  const first = await wire.read();
  if (!first) return undefined;
  wire.unread(first);
  // Browsers tunnel plain WebSockets too.
  if (first[0] !== TLS_HANDSHAKE) return { socket: wire.detach(), origin: `http://${target}` };
  const secureContext = await authority.contextFor(hostOf(new URL(`https://${target}`)));
  const socket = new TLSSocket(wire.detach(), { isServer: true, secureContext, ALPNProtocols: ["http/1.1"] });
  return { socket, origin: `https://${target}` };
}
