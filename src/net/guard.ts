// Tells public addresses from private ones, so that a fetched page cannot direct requests into a private network.
import ipaddr from "ipaddr.js";
import { WarcsmithError } from "../message/error.js";

/** Whether an IP address is anything but an ordinary public one: loopback, private, link-local and so on. */
export function isPrivateAddress(address: string): boolean {
  const parsed = ipaddr.process(address);
  const bytes = parsed.toByteArray();
  // A NAT64 address stands for the IPv4 address in its last four bytes.
  if (parsed.range() === "rfc6052") return isPrivateAddress(bytes.slice(-4).join("."));
  if (parsed.range() !== "unicast") return true;
  // Public IPv6 is 2000::/3, whose first three bits are 001. Outside it are older ways to write an IPv4 address.
  return parsed.kind() === "ipv6" && bytes[0]! >> 5 !== 0b001;
}

/** Returns a URL's host in the form that a resolver takes, without IPv6's brackets or a trailing dot. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[(.*)\]$|\.$/, "$1");
}

/** The error for a connection that was not made because its address is private. Its code is `address-refused`. */
export class AddressRefused extends WarcsmithError {
  override readonly name = "AddressRefused";

  constructor(host: string, address: string) {
    const subject = host === address ? `${host} is` : `${host} resolves to ${address},`;
    super(
      "address-refused",
      `${subject} a private address; name that host yourself, or allow private addresses`,
    );
  }
}
