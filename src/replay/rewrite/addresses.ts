// How archived URLs and replay's addresses stand for each other. The server and the shim both use this.

/** Paths under this one are replay's own, on every origin that serves archived pages. */
export const OWN_PATH = "/__warcsmith/";

/** Each site has an origin under `root`, such as `20240301090000-news.localhost:8080`; or all share `prefix`. */
export type Layout = { readonly root: string } | { readonly prefix: string };

export interface Addresses {
  /** Where an archived http(s) URL is replayed. */
  toReplay(url: string): string;
  /** The archived URL that an absolute address stands for, if it is one of replay's. */
  toArchived(address: string): string | undefined;
  /** What a reference has to be in replay. Only what must change does. `base` is an archived URL. */
  rewrite(reference: string, base: string): string;
  /** The address of one of replay's own files. */
  own(name: string): string;
  /** A `Set-Cookie` value of the archived URL `url`, for replay's origin. */
  cookie(value: string, url: string): string;
}

const ABSOLUTE = /^(https?:)?[/\\]{2,}([^/\\?#]+)(.*)$/is;
const HAS_SCHEME = /^[a-z][a-z\d+.-]*:/i;
const COOKIE_DOMAIN = /;\s*domain\s*=\s*\.?([^;\s]*)\s*/gi;

export function parseUrl(text: string, base?: string): URL | undefined {
  try {
    return new URL(text, base);
  } catch {
    return undefined;
  }
}

/** As a browser does before it parses a URL. */
function cleaned(reference: string): string {
  return reference.replace(/^[\0- ]+|[\t\n\r]/g, "");
}

/** Splits a reference that names its host into the origin and the rest, which stays as it is written. */
function splitAbsolute(reference: string, base: string): { origin: URL; rest: string } | undefined {
  const scheme = base.startsWith("https") ? "https:" : "http:";
  // "https:page" is relative on an https site, but would not be on replay's http origin.
  const text = /^https?:(?![/\\]{2})/i.test(reference) ? (parseUrl(reference, base)?.href ?? "") : reference;
  const [, stated, authority, rest = ""] = ABSOLUTE.exec(text) ?? [];
  const origin = authority === undefined ? undefined : parseUrl(`${stated ?? scheme}//${authority}`);
  return origin && { origin, rest };
}

/** `https://www.example.com:8443` is `http://www.example.com.s8443.ROOT`. `h` stands for http, and `-6` for IPv6. */
function siteAddresses(root: string): Addresses {
  const domain = `.${root.split(":")[0]!}`;
  const hostFor = ({ protocol, hostname, port }: URL): string => {
    const isV6 = hostname.startsWith("[");
    const name = isV6 ? `v${hostname.slice(1, -1).replaceAll(":", "-")}v` : hostname.replace(/\.$/, "");
    return `${name}.${protocol === "https:" ? "s" : "h"}${port}${isV6 ? "-6" : ""}${domain}`;
  };
  const originFor = (url: URL): string =>
    // A script that builds a URL from `location` may get the scheme or the port wrong.
    `http://${url.hostname.endsWith(domain) ? url.hostname : hostFor(url)}${root.slice(domain.length - 1)}`;
  const rewrite = (reference: string, base: string): string => {
    const absolute = /^[\0- ]*(?:[/\\]|h)/i.test(reference) && splitAbsolute(cleaned(reference), base);
    return absolute ? originFor(absolute.origin) + absolute.rest : reference;
  };
  return {
    rewrite,
    toReplay: (url) => rewrite(url, url),
    toArchived(address) {
      const [, host = "", rest = ""] = /^https?:\/\/([^/?#:]+)(?::\d+)?(.*)$/is.exec(address) ?? [];
      const site = host.endsWith(domain) && /^(.+)\.([sh])(\d*)(-6)?$/.exec(host.slice(0, -domain.length));
      if (!site) return undefined;
      const name = site[4] ? `[${site[1]!.slice(1, -1).replaceAll("-", ":")}]` : site[1];
      return `http${site[2] === "s" ? "s" : ""}://${name}${site[3] && `:${site[3]}`}${rest}`;
    },
    own: (name) => OWN_PATH + name,
    cookie: (value, url) =>
      value.replace(COOKIE_DOMAIN, (_, name: string) => {
        const site = new URL(url);
        site.hostname = name;
        return `; Domain=${name.endsWith(domain) ? name : hostFor(site)}`;
      }),
  };
}

/** `https://example.com/a` is `PREFIX` and then `https://example.com/a`. */
function pathAddresses(prefix: string): Addresses {
  const server = parseUrl(prefix)?.origin ?? "";
  const path = prefix.slice(server.length);
  const toArchived = (address: string): string | undefined =>
    address.startsWith(prefix)
      ? address.slice(prefix.length)
      : address.startsWith(path)
        ? address.slice(path.length)
        : undefined;
  const rewrite = (reference: string, base: string): string => {
    const text = cleaned(reference);
    if ((HAS_SCHEME.test(text) && !/^https?:/i.test(text)) || toArchived(text) !== undefined)
      return reference;
    if (server && text.startsWith(`${server}/`)) return rewrite(text.slice(server.length), base);
    if (/^[^?#]*(?:\.\.|%2e)/i.test(text)) {
      // Under the prefix, ".." could climb above the site's root.
      const url = climbsSafely(text, base) ? undefined : parseUrl(text, base);
      return url ? prefix + url.href : reference;
    }
    const absolute = splitAbsolute(text, base);
    if (absolute)
      return `${prefix}${absolute.origin.origin}${/^[/\\]/.test(absolute.rest) ? "" : "/"}${absolute.rest}`;
    return /^[/\\]/.test(text) ? prefix + /^[^/]*(?:\/\/[^/?#]*)?/.exec(base)![0] + text : reference;
  };
  return {
    rewrite,
    toArchived,
    toReplay: (url) => prefix + url,
    own: (name) => path + OWN_PATH.slice(1) + name,
    cookie(value, url) {
      const within = /;\s*path\s*=\s*(\/[^;\s]*)/i.exec(value)?.[1];
      const bare = value.replace(/;\s*(?:domain|path|secure|samesite|partitioned)\b[^;]*/gi, "");
      return within ? `${bare}; Path=${path}${new URL(url).origin}${within}` : bare;
    },
  };
}

/** Whether a reference only starts with `../`, and no more often than its base has folders. */
function climbsSafely(reference: string, base: string): boolean {
  const steps = /^(?:\.\.\/)+(?!.*(?:\.\.|%2e))/is.exec(reference)?.[0].length;
  return steps !== undefined && steps / 3 <= base.split("?", 1)[0]!.split("/").length - 4;
}

export function addressesOf(layout: Layout): Addresses {
  return "root" in layout ? siteAddresses(layout.root) : pathAddresses(layout.prefix);
}
