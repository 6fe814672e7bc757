import { once } from "node:events";
import type { AddressInfo, Server } from "node:net";
import { OptionError, systemReason, WarcsmithError } from "../message/error.js";

const MAX_PORT = 65_535;

/** Starts a server and returns its port, which the system chooses if `port` is 0. */
export async function listen(server: Server, port: number, host: string): Promise<number> {
  if (!Number.isInteger(port) || port < 0 || port > MAX_PORT)
    throw new OptionError(`the port must be a whole number from 0 to ${MAX_PORT}`);
  server.listen(port, host);
  try {
    await once(server, "listening");
  } catch (cause) {
    const reason = systemReason(cause).replace(/^listen E[A-Z]+: /, "");
    throw new WarcsmithError("cannot-listen", `cannot listen on port ${port}: ${reason}`, { cause });
  }
  return (server.address() as AddressInfo).port;
}
