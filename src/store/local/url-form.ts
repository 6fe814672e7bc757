/*
 * A URL mostly repeats its key, so the index stores only how the two differ. A form is a digit and perhaps a path.
 * The digit's bits say: 1, the scheme is https; 2, the host starts with www; 4, the path ends in a slash. A path, with
 * its query, stands in place of the key's. Any other URL is stored whole, after a "=".
 */

let last = { authority: "", host: "" };

function originOf(key: string, bits: number): string {
  const authority = key.slice(0, key.indexOf(")"));
  if (authority !== last.authority) {
    const [name = "", port] = authority.split(":");
    last = { authority, host: name.split(",").reverse().join(".") + (port ? `:${port}` : "") };
  }
  return `${bits & 1 ? "https" : "http"}://${bits & 2 ? "www." : ""}${last.host}`;
}

export function urlOf(form: string, key: string): string {
  if (form[0] === "=") return form.slice(1);
  const bits = Number(form[0]);
  return originOf(key, bits) + (form.slice(1) || key.slice(key.indexOf(")") + 1)) + (bits & 4 ? "/" : "");
}

export function formOf(url: string, key: string): string {
  const bits = url[4] === "s" ? (url.startsWith("www.", 8) ? 3 : 1) : url.startsWith("www.", 7) ? 2 : 0;
  const origin = originOf(key, bits);
  if (!url.startsWith(origin) || url.length === origin.length) return `=${url}`;
  const path = url.slice(origin.length);
  const keyPath = key.slice(key.indexOf(")") + 1);
  return path === keyPath ? `${bits}` : path === `${keyPath}/` ? `${bits | 4}` : bits + path;
}
