// Finds the proxy for a URL in `http_proxy`, `https_proxy`, `all_proxy` and `no_proxy`, as curl does.
import { BlockList, isIP } from "node:net";
import { unescape } from "node:querystring";
import { getProxyForUrl } from "proxy-from-env";
import { OptionError } from "../../message/error.js";

/** Returns the proxy that the environment names for a URL, or `undefined` if there is none. */
export function proxyFromEnvironment(url: URL): URL | undefined {
  // The library matches a name in `no_proxy` exactly, whereas other tools let it cover its subdomains.
  if (!withParentDomains(url).every((candidate) => getProxyForUrl(candidate))) return undefined;
  if (isInExemptNetwork(url)) return undefined;
  const setting = getProxyForUrl(url.href);
  // The library gives a bare `HOST:PORT` the URL's own scheme, whereas other tools take it for an HTTP proxy.
  const isAsTyped = Object.values(process.env).includes(setting);
  return parseProxy(isAsTyped ? setting : setting.replace(/^https:/, "http:"));
}

/** Parses the URL of a proxy. */
export function parseProxy(setting: string): URL {
  if (/^https?:\/\//i.test(setting) && URL.canParse(setting)) return new URL(setting);
  // The message does not quote the setting, because it may hold a password.
  throw new OptionError("the proxy setting must be an http(s) URL");
}

/** Returns the value of `Proxy-Authorization` for the user name and password in a proxy's URL, if it has any. */
export function proxyAuthorization(proxy: URL): string | undefined {
  if (!proxy.username) return undefined;
  return `Basic ${Buffer.from(unescape(`${proxy.username}:${proxy.password}`)).toString("base64")}`;
}

/** Returns a URL's origin, followed by the same with each parent domain as its host. */
function withParentDomains(url: URL): string[] {
  const labels = isIP(url.hostname) ? [url.hostname] : url.hostname.split(".").filter(Boolean);
  return labels.map((_, i) => `${url.protocol}//${labels.slice(i).join(".")}:${url.port}`);
}

/** Whether `no_proxy` has a URL's address in a form that the library skips: a network, or IPv6 without brackets. */
function isInExemptNetwork(url: URL): boolean {
  const address = url.hostname.replace(/^\[|\]$/g, "");
  const version = isIP(address);
  if (version === 0) return false;
  const family = version === 4 ? "ipv4" : "ipv6";
  const addressBits = version === 4 ? 32 : 128;
  const networks = new BlockList();
  for (const entry of (process.env.no_proxy || process.env.NO_PROXY || "").split(/[,\s]+/)) {
    const [, network = "", prefix = addressBits] = /^([^/]+)(?:\/(\d+))?$/.exec(entry) ?? [];
    if (isIP(network) === version && Number(prefix) <= addressBits)
      networks.addSubnet(network, Number(prefix), family);
  }
  return networks.check(address, family);
}
