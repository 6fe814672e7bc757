import { once } from "node:events";
import type { AddressInfo, Server } from "node:net";
import { systemReason } from "../message/error.js";

/** Returns the port. */
export async function listen(server: Server, port: number, host: string): Promise<number> {
  await once(server.listen(port, host), "listening").catch((cause: unknown) => {
    throw new Error(
      `cannot listen on port ${port}: ${systemReason(cause).replace(/^listen E[A-Z]+: /, "")}`,
      { cause },
    );
  });
  return (server.address() as AddressInfo).port;
}
