// Host names, their public suffixes and their registered domains.
import { parse } from "tldts";

/** Whether a URL's host is an IPv4 address, or an IPv6 address in brackets. */
export function isIpAddress(host: string): boolean {
  return /^\[|^[\d.]+$/.test(host);
}

/** Reverses a host's labels, so that `www.example.org` becomes `org.example.www`. An IP address stays as it is. */
export function reversedHost(host: string): string {
  return isIpAddress(host) ? host : host.split(".").reverse().join(".");
}

export interface DomainParts {
  /** The public suffix, such as `co.uk`. */
  readonly suffix: string | undefined;
  /** The name that is registered under the suffix, such as `example.co.uk`. */
  readonly domain: string | undefined;
}

/** Splits a host by the Public Suffix List. The section `private` adds suffixes such as `github.io` to ICANN's. */
export function domainOf(host: string, section: "icann" | "private"): DomainParts {
  if (isIpAddress(host)) return { suffix: undefined, domain: undefined };
  const parts = parse(host, { extractHostname: false, allowPrivateDomains: section === "private" });
  return { suffix: parts.publicSuffix ?? undefined, domain: parts.domain ?? undefined };
}
