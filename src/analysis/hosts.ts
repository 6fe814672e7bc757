import { parse } from "tldts";

export function isAddress(host: string): boolean {
  return /^\[|^[\d.]+$/.test(host);
}

/** `org.example.www`. An address stays as it is. */
export function reversedHost(host: string): string {
  return isAddress(host) ? host : host.split(".").reverse().join(".");
}

/** The public suffix, and the name that is registered under it. With `isPrivate`, `github.io` counts as a suffix. */
export function domainOf(
  host: string,
  isPrivate = false,
): { suffix: string | undefined; domain: string | undefined } {
  const { publicSuffix, domain } = parse(host, { extractHostname: false, allowPrivateDomains: isPrivate });
  return isAddress(host)
    ? { suffix: undefined, domain: undefined }
    : { suffix: publicSuffix ?? undefined, domain: domain ?? undefined };
}
