// Decides which archived HTTP headers take effect in replay. The others are sent as `X-Archive-Orig-NAME`.
import type { Headers } from "../../message/headers.js";
import type { ReplayAddresses } from "./addresses.js";
import { rewriteByteString } from "./body.js";
import { withoutFutureExpiry } from "./cookies.js";
import { rewriteRefresh } from "./html.js";

/** Header names and values, alternating, as byte strings. Node's `writeHead` takes this form. */
export type HeaderList = string[];

const DESCRIBES_BODY = /^content-(?:type|language|disposition)$/;
/** This is an allowlist, because browsers keep adding headers that cause requests. */
const HARMLESS =
  /^(?:content-(?:type|language|disposition)|last-modified|x-(?!archive-|frame-|content-|webkit-|dns-|xss-|source|permitted-|warcsmith-).*)$/;
/** Headers that describe the archived connection, or whose effect in the user's browser would outlast the visit. */
const NOT_PROXIED =
  /^(?:connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|content-(?:length|encoding|range)|accept-ranges|alt-svc|strict-transport-security|public-key-pins|expect-ct|clear-site-data|memento-datetime|nel|report-to|reporting-endpoints|cache-control|expires)$/;
const VALID_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const CONTROL_CHARACTERS = /[\0-\x08\n-\x1f\x7f]/g;

/** Clients refuse a response whose head is much larger than this, so further renamed headers are left out. */
const MAX_RENAMED_BYTES = 12_000;
/** About what the prefix, the colon and the line end add to each renamed header. */
const RENAMED_OVERHEAD_BYTES = 20;

/**
 * Lists the archived headers for a reply. `effectiveValue` gets each lower-case name and its value, and returns the
 * value to send under that name. If it returns `undefined`, the header is renamed, so that it has no effect.
 */
function translateHeaders(
  headers: Headers | undefined,
  effectiveValue: (name: string, value: string) => string | undefined,
): HeaderList {
  const list: HeaderList = [];
  if (!headers) return list;
  let renamedBytes = 0;
  for (let index = 0; index < headers.size; index++) {
    const name = headers.nameAt(index);
    if (!VALID_NAME.test(name)) continue;
    const value = headers.valueAt(index, name.length).replace(CONTROL_CHARACTERS, " ");
    const effective = effectiveValue(name.toLowerCase(), value);
    if (effective !== undefined) {
      list.push(name, effective);
      continue;
    }
    renamedBytes += name.length + value.length + RENAMED_OVERHEAD_BYTES;
    if (renamedBytes < MAX_RENAMED_BYTES) list.push(`X-Archive-Orig-${name}`, value);
  }
  return list;
}

/** The headers for proxy replay, where URLs are not rewritten and most archived headers take effect. */
export function proxiedHeaders(headers: Headers | undefined, capturedAt: Date): HeaderList {
  return translateHeaders(headers, (name, value) => {
    if (name === "set-cookie") return withoutFutureExpiry(value, capturedAt);
    return NOT_PROXIED.test(name) ? undefined : value;
  });
}

/** The headers for the management origin, where archived headers may only describe the body. */
export function inertHeaders(headers: Headers | undefined): HeaderList {
  return translateHeaders(headers, (name, value) => (DESCRIBES_BODY.test(name) ? value : undefined));
}

/** The headers for rewritten replay of the archived URL `url`. Cookies and URLs in them are rewritten too. */
export function rewrittenHeaders(
  headers: Headers | undefined,
  addresses: ReplayAddresses,
  url: string,
  capturedAt: Date,
): HeaderList {
  const rewrite = (reference: string): string => rewriteByteString(addresses, reference, url);
  return translateHeaders(headers, (name, value) => {
    if (name === "set-cookie") return addresses.cookie(withoutFutureExpiry(value, capturedAt), url);
    if (name === "refresh") return rewriteRefresh(value, rewrite);
    if (name === "link") return value.replace(/(?<=<)[^<>]*(?=>)/g, rewrite);
    return HARMLESS.test(name) ? value : undefined;
  });
}
