// Converts between archived URLs and the addresses at which replay serves them. The server and the shim both use this.

/** Replay serves its own files under this path, on every origin that serves archived pages. */
export const OWN_PATH = "/__warcsmith/";

/**
 * Where archived sites are served. Either each site has its own origin under `root`, such as
 * `20240301090000-news.localhost:8080`, or all sites share one origin and their addresses start with `prefix`.
 */
export type AddressLayout = { readonly root: string } | { readonly prefix: string };

/** Converts URLs and cookies for one layout. */
export interface ReplayAddresses {
  /** Returns the address at which an archived http(s) URL is replayed. */
  toReplay(url: string): string;
  /** Returns the archived URL that an absolute replay address stands for, or `undefined` for any other address. */
  toArchived(address: string): string | undefined;
  /** Rewrites a reference so that it leads into replay, changing as little as possible. `base` is an archived URL. */
  rewrite(reference: string, base: string): string;
  /** Returns the address of one of replay's own files, such as the shim. */
  assetUrl(name: string): string;
  /** Rewrites a `Set-Cookie` value of the archived URL `url` so that it applies to that URL's replay address. */
  cookie(value: string, url: string): string;
}

/** Matches a reference that names a host. The groups are the scheme, the authority and the rest. */
const ABSOLUTE = /^(https?:)?[/\\]{2,}([^/\\?#]+)(.*)$/is;
/** A quick test that rules out most relative references before the slower parsing. */
const MAY_BE_ABSOLUTE = /^[\0- ]*(?:[/\\]|h)/i;
const HAS_SCHEME = /^[a-z][a-z\d+.-]*:/i;
const STARTS_WITH_SLASH = /^[/\\]/;
const HAS_DOT_SEGMENT = /^[^?#]*(?:\.\.|%2e)/i;
const COOKIE_DOMAIN = /;\s*domain\s*=\s*\.?([^;\s]*)\s*/gi;

/** Parses a URL, or returns `undefined` if it is invalid. */
export function parseUrl(text: string, base?: string): URL | undefined {
  try {
    return new URL(text, base);
  } catch {
    return undefined;
  }
}

/** Removes leading spaces and controls, and all tabs and line breaks, as a browser does before it parses a URL. */
function stripIgnoredCharacters(reference: string): string {
  return reference.replace(/^[\0- ]+|[\t\n\r]/g, "");
}

/** Splits a reference that names a host into its parsed origin and the rest, which stays as it was written. */
function splitAbsolute(reference: string, base: string): { origin: URL; rest: string } | undefined {
  // "https:page" is relative on an https site, but would not be on replay's http origin, so resolve it here.
  const hasSchemeOnly = /^https?:(?![/\\]{2})/i.test(reference);
  const text = hasSchemeOnly ? (parseUrl(reference, base)?.href ?? "") : reference;
  const [, scheme, authority, rest = ""] = ABSOLUTE.exec(text) ?? [];
  if (authority === undefined) return undefined;
  const baseScheme = base.startsWith("https") ? "https:" : "http:";
  const origin = parseUrl(`${scheme ?? baseScheme}//${authority}`);
  return origin && { origin, rest };
}

/**
 * Encodes an origin as host name labels: `https://www.example.com:8443` becomes `www.example.com.s8443`. The last
 * label has `s` for https or `h` for http, then the port, and then `-6` if the host is an IPv6 address.
 */
function encodeOrigin({ protocol, hostname, port }: URL): string {
  const scheme = protocol === "https:" ? "s" : "h";
  if (hostname.startsWith("[")) return `v${hostname.slice(1, -1).replaceAll(":", "-")}v.${scheme}${port}-6`;
  return `${hostname.replace(/\.$/, "")}.${scheme}${port}`;
}

/** The reverse of `encodeOrigin`. Returns `undefined` if the labels are not an encoded origin. */
function decodeOrigin(labels: string): string | undefined {
  const [, name, scheme, port, ipv6Suffix] = /^(.+)\.([sh])(\d*)(-6)?$/.exec(labels) ?? [];
  if (name === undefined) return undefined;
  const protocol = scheme === "s" ? "https:" : "http:";
  const hostname = ipv6Suffix ? `[${name.slice(1, -1).replaceAll("-", ":")}]` : name;
  return port ? `${protocol}//${hostname}:${port}` : `${protocol}//${hostname}`;
}

/** The layout with an origin for each site: `https://example.com/a` is served at `http://example.com.s.ROOT/a`. */
function siteAddresses(root: string): ReplayAddresses {
  const rootHostname = root.split(":")[0]!;
  const domainSuffix = `.${rootHostname}`;
  const portSuffix = root.slice(rootHostname.length);

  function replayOrigin(url: URL): string {
    // A script that builds a URL from `location` has the replay host already, but may get the scheme or port wrong.
    const hostname = url.hostname.endsWith(domainSuffix) ? url.hostname : encodeOrigin(url) + domainSuffix;
    return `http://${hostname}${portSuffix}`;
  }

  function rewrite(reference: string, base: string): string {
    if (!MAY_BE_ABSOLUTE.test(reference)) return reference;
    const absolute = splitAbsolute(stripIgnoredCharacters(reference), base);
    return absolute ? replayOrigin(absolute.origin) + absolute.rest : reference;
  }

  function toArchived(address: string): string | undefined {
    const [, hostname = "", rest = ""] = /^https?:\/\/([^/?#:]+)(?::\d+)?(.*)$/is.exec(address) ?? [];
    if (!hostname.endsWith(domainSuffix)) return undefined;
    const origin = decodeOrigin(hostname.slice(0, -domainSuffix.length));
    return origin === undefined ? undefined : origin + rest;
  }

  function cookie(value: string, url: string): string {
    return value.replace(COOKIE_DOMAIN, (_, domain: string) => {
      if (domain.endsWith(domainSuffix)) return `; Domain=${domain}`;
      const site = new URL(url);
      site.hostname = domain;
      return `; Domain=${encodeOrigin(site)}${domainSuffix}`;
    });
  }

  return {
    rewrite,
    toArchived,
    cookie,
    toReplay: (url) => rewrite(url, url),
    assetUrl: (name) => OWN_PATH + name,
  };
}

/** The layout with one origin for all sites: `https://example.com/a` is served at `PREFIX` followed by that URL. */
function pathAddresses(prefix: string): ReplayAddresses {
  const serverOrigin = parseUrl(prefix)?.origin ?? "";
  const prefixPath = prefix.slice(serverOrigin.length);

  function toArchived(address: string): string | undefined {
    if (address.startsWith(prefix)) return address.slice(prefix.length);
    if (address.startsWith(prefixPath)) return address.slice(prefixPath.length);
    return undefined;
  }

  function rewrite(reference: string, base: string): string {
    const text = stripIgnoredCharacters(reference);
    const hasOtherScheme = HAS_SCHEME.test(text) && !/^https?:/i.test(text);
    if (hasOtherScheme || toArchived(text) !== undefined) return reference;
    // A script that builds a URL from `location.origin` means the root of the archived site.
    if (serverOrigin && text.startsWith(`${serverOrigin}/`))
      return rewrite(text.slice(serverOrigin.length), base);
    if (HAS_DOT_SEGMENT.test(text)) {
      // Under the prefix, ".." could climb above the site's root, so resolve it against the archived URL instead.
      const url = staysWithinSite(text, base) ? undefined : parseUrl(text, base);
      return url ? prefix + url.href : reference;
    }
    const absolute = splitAbsolute(text, base);
    if (absolute) {
      const slash = STARTS_WITH_SLASH.test(absolute.rest) ? "" : "/";
      return prefix + absolute.origin.origin + slash + absolute.rest;
    }
    if (!STARTS_WITH_SLASH.test(text)) return reference;
    const baseOrigin = /^[^/]*(?:\/\/[^/?#]*)?/.exec(base)![0];
    return prefix + baseOrigin + text;
  }

  function cookie(value: string, url: string): string {
    const cookiePath = /;\s*path\s*=\s*(\/[^;\s]*)/i.exec(value)?.[1];
    const unscoped = value.replace(/;\s*(?:domain|path|secure|samesite|partitioned)\b[^;]*/gi, "");
    return cookiePath ? `${unscoped}; Path=${prefixPath}${new URL(url).origin}${cookiePath}` : unscoped;
  }

  return {
    rewrite,
    toArchived,
    cookie,
    toReplay: (url) => prefix + url,
    assetUrl: (name) => prefixPath + OWN_PATH.slice(1) + name,
  };
}

/** Whether a reference has `../` only at its start, and no more often than its base URL has folders. */
function staysWithinSite(reference: string, base: string): boolean {
  const leadingSteps = /^(?:\.\.\/)+(?!.*(?:\.\.|%2e))/is.exec(reference)?.[0];
  if (leadingSteps === undefined) return false;
  const levelsUp = leadingSteps.length / "../".length;
  // Three slashes, as in "https://example.com/", come before the first folder.
  const slashCount = base.split("?", 1)[0]!.split("/").length - 1;
  return levelsUp <= slashCount - 3;
}

/** Returns the URL conversions for a layout. */
export function addressesOf(layout: AddressLayout): ReplayAddresses {
  return "root" in layout ? siteAddresses(layout.root) : pathAddresses(layout.prefix);
}
