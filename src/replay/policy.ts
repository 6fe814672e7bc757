// The headers that contain a replayed page even where rewriting misses a URL. docs/containment.md gives the reasons.
import type { HeaderList } from "./rewrite/headers.js";

const COMMON_HEADERS = ["X-DNS-Prefetch-Control", "off", "Cache-Control", "no-cache"];

/** What an archived page may do. It may not open pop-ups or navigate the top window, whether it is framed or not. */
export const SANDBOX =
  "allow-scripts allow-same-origin allow-forms allow-modals allow-downloads allow-pointer-lock";

/** Chromium's own limit on connections. It also covers WebRTC, prefetching and navigation, which CSP does not. */
function connectionAllowlist(patterns: string): HeaderList {
  return ["Connection-Allowlist", `(${patterns});redirects=allow`];
}

/**
 * The policy for archived pages that run. `allowedSource` is the CSP source for everything that they may load, and
 * `bannerOrigin` is the origin of the page that frames them.
 */
export function contentPolicy(allowedSource: string, bannerOrigin: string): HeaderList {
  const allowedOrigin = /^http:\/\/[^/]+/.exec(allowedSource)![0];
  const directives = [
    `default-src ${allowedSource} 'unsafe-inline' 'unsafe-eval' data: blob:`,
    `form-action ${allowedSource}`,
    `frame-ancestors ${bannerOrigin} ${allowedOrigin}`,
    `sandbox ${SANDBOX}`,
  ];
  return [
    "Content-Security-Policy",
    directives.join("; "),
    ...connectionAllowlist(allowedSource.includes("*") ? `"${allowedSource}"` : "response-origin"),
    "Cross-Origin-Resource-Policy",
    "same-site",
    ...COMMON_HEADERS,
  ];
}

/** The default policy, under which no script runs. It covers data, errors and archived bytes on the management origin. */
export const INERT_POLICY: HeaderList = [
  "Content-Security-Policy",
  "sandbox allow-downloads; default-src 'none'; style-src 'unsafe-inline'; img-src data:; media-src 'self'; frame-ancestors 'none'",
  ...connectionAllowlist("response-origin"),
  "Cross-Origin-Resource-Policy",
  "same-origin",
  ...COMMON_HEADERS,
];

/** The proxy's responses need no containing, because every request of its client comes back to the proxy. */
export const PROXY_POLICY: HeaderList = ["Cache-Control", "no-cache", "Vary", "Accept-Datetime"];

/** The policy for the web UI and the banner. `assetSource` is the CSP source of their scripts and styles. */
export function ownPagePolicy(assetSource: string, extraDirectives: readonly string[]): HeaderList {
  const directives = [
    "default-src 'none'",
    `script-src ${assetSource}`,
    `style-src ${assetSource}`,
    "base-uri 'none'",
    "frame-ancestors 'none'",
    ...extraDirectives,
  ];
  return [
    "Content-Security-Policy",
    directives.join("; "),
    "Cross-Origin-Opener-Policy",
    "same-origin",
    "Referrer-Policy",
    "no-referrer",
    ...COMMON_HEADERS,
  ];
}
