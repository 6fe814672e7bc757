import type { Headers } from "../../message/headers.js";
import type { Addresses } from "./addresses.js";
import { rewriteBytes } from "./body.js";
import { unexpired } from "./cookies.js";
import { rewriteRefresh } from "./html.js";

/** Names and values in turn, as byte strings. */
export type HeaderList = string[];

const DESCRIBES_BODY = /^content-(?:type|language|disposition)$/;
/** A list of what may pass, because browsers keep learning new headers that make requests. */
const HARMLESS =
  /^(?:content-(?:type|language|disposition)|last-modified|x-(?!archive-|frame-|content-|webkit-|dns-|xss-|source|permitted-|warcsmith-).*)$/;
/** What describes the archived connection, or would outlast the visit in the user's browser. */
const NOT_PROXIED =
  /^(?:connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|content-(?:length|encoding|range)|accept-ranges|alt-svc|strict-transport-security|public-key-pins|expect-ct|clear-site-data|memento-datetime|nel|report-to|reporting-endpoints|cache-control|expires)$/;

/** Each archived field under its own name with the value that `keep` gives, or else as `X-Archive-Orig-NAME`. */
function translate(
  headers: Headers | undefined,
  keep: (name: string, value: string) => string | undefined,
): HeaderList {
  const list: HeaderList = [];
  // Clients refuse a response whose head is much larger. A cookie or a policy can be left out, but not these.
  for (let at = 0, room = 12_000; headers && at < headers.size; at++) {
    const name = headers.nameAt(at);
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) continue;
    const value = headers.valueAt(at, name.length).replace(/[\0-\x08\n-\x1f\x7f]/g, " ");
    const kept = keep(name.toLowerCase(), value);
    if (kept !== undefined) list.push(name, kept);
    else if ((room -= name.length + value.length + 20) > 0) list.push(`X-Archive-Orig-${name}`, value);
  }
  return list;
}

export function proxiedHeaders(headers: Headers | undefined, captured: Date): HeaderList {
  return translate(headers, (name, value) => {
    if (name === "set-cookie") return unexpired(value, captured);
    return NOT_PROXIED.test(name) ? undefined : value;
  });
}

/** For the management origin, where archived headers may say what the body is and nothing else. */
export function inertHeaders(headers: Headers | undefined): HeaderList {
  return translate(headers, (name, value) => (DESCRIBES_BODY.test(name) ? value : undefined));
}

export function rewrittenHeaders(
  headers: Headers | undefined,
  addresses: Addresses,
  url: string,
  captured: Date,
): HeaderList {
  const rewrite = (reference: string): string => rewriteBytes(addresses, reference, url);
  return translate(headers, (name, value) => {
    if (name === "set-cookie") return addresses.cookie(unexpired(value, captured), url);
    if (name === "refresh") return rewriteRefresh(value, rewrite);
    if (name === "link") return value.replace(/(?<=<)[^<>]*(?=>)/g, rewrite);
    return HARMLESS.test(name) ? value : undefined;
  });
}
