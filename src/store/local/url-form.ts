/*
 * A URL mostly repeats its key, so the index stores a short form that says only how the two differ.
 *
 * The short form is a digit, which is the sum of the flags below, and perhaps a path. The path, with its query, is
 * there only if it differs from the key's. A URL that cannot be written so is stored whole, after a "=".
 */
const HTTPS = 1;
const WWW = 2;
const FINAL_SLASH = 4;

/** Neighbouring rows mostly have the same host, so the latest conversion is kept. */
let latestKeyHost = "";
let latestUrlHost = "";

function originOf(key: string, flags: number): string {
  const keyHost = key.slice(0, key.indexOf(")"));
  if (keyHost !== latestKeyHost) {
    const [labels = "", port] = keyHost.split(":");
    latestKeyHost = keyHost;
    latestUrlHost = labels.split(",").reverse().join(".") + (port ? `:${port}` : "");
  }
  return `${flags & HTTPS ? "https" : "http"}://${flags & WWW ? "www." : ""}${latestUrlHost}`;
}

function pathOf(key: string): string {
  return key.slice(key.indexOf(")") + 1);
}

/** Restores a URL from its short form and its key. */
export function expandUrl(shortForm: string, key: string): string {
  if (shortForm[0] === "=") return shortForm.slice(1);
  const flags = Number(shortForm[0]);
  const path = shortForm.slice(1) || pathOf(key);
  return originOf(key, flags) + path + (flags & FINAL_SLASH ? "/" : "");
}

/** The short form of a URL that has the given key. */
export function shortenUrl(url: string, key: string): string {
  const isHttps = url.startsWith("https");
  const hasWww = url.startsWith("www.", isHttps ? "https://".length : "http://".length);
  const flags = (isHttps ? HTTPS : 0) | (hasWww ? WWW : 0);
  const origin = originOf(key, flags);
  if (!url.startsWith(origin) || url.length === origin.length) return `=${url}`;
  const path = url.slice(origin.length);
  const keyPath = pathOf(key);
  if (path === keyPath) return String(flags);
  if (path === `${keyPath}/`) return String(flags | FINAL_SLASH);
  return String(flags) + path;
}
