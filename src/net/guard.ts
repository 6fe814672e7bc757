import ipaddr from "ipaddr.js";

/** Whether an address is anything but an ordinary one on the internet: loopback, private, link-local and so on. */
export function isPrivateAddress(address: string): boolean {
  const parsed = ipaddr.process(address);
  // NAT64 stands for the IPv4 address in its last four bytes.
  if (parsed.range() === "rfc6052") return isPrivateAddress(parsed.toByteArray().slice(12).join("."));
  // IPv6 on the internet is 2000::/3. Outside it are older ways to write an IPv4 address.
  return parsed.range() !== "unicast" || (parsed.kind() === "ipv6" && parsed.toByteArray()[0]! >> 5 !== 1);
}

/** A URL's host as a resolver takes it. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[(.*)\]$|\.$/, "$1");
}

/** A connection that was not made, because it would have reached into a private network. */
export class AddressRefused extends Error {
  override readonly name = "AddressRefused";

  constructor(host: string, address: string) {
    const subject = host === address ? `${host} is` : `${host} resolves to ${address},`;
    super(`${subject} a private address; name that host yourself, or allow private addresses`);
  }
}
