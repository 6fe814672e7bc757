// The headers that contain a replayed page even where rewriting misses a URL. docs/containment.md gives the reasons.
import type { HeaderList } from "./rewrite/headers.js";

const EVERYWHERE = ["X-DNS-Prefetch-Control", "off", "Cache-Control", "no-cache"];

/** No pop-ups and no navigating the top window, in the banner's frame or out of it. */
export const SANDBOX =
  "allow-scripts allow-same-origin allow-forms allow-modals allow-downloads allow-pointer-lock";

/** Chromium's own limit on connections. It also covers WebRTC, prefetching and navigation, which CSP does not. */
function allowlist(patterns: string): HeaderList {
  return ["Connection-Allowlist", `(${patterns});redirects=allow`];
}

/** For archived pages. `source` is all that they may load, and `banner` where the page that frames them is. */
export function contentPolicy(source: string, banner: string): HeaderList {
  const policy = [
    `default-src ${source} 'unsafe-inline' 'unsafe-eval' data: blob:`,
    `form-action ${source}`,
    `frame-ancestors ${banner} ${/^http:\/\/[^/]+/.exec(source)![0]}`,
    `sandbox ${SANDBOX}`,
  ];
  const reachable = source.includes("*") ? `"${source}"` : "response-origin";
  return [
    "Content-Security-Policy",
    policy.join("; "),
    ...allowlist(reachable),
    "Cross-Origin-Resource-Policy",
    "same-site",
    ...EVERYWHERE,
  ];
}

/** For archived bytes on the management origin, and whatever else there is not a page of ours. Nothing in them runs. */
export const INERT_POLICY: HeaderList = [
  "Content-Security-Policy",
  "sandbox allow-downloads; default-src 'none'; style-src 'unsafe-inline'; img-src data:; media-src 'self'; frame-ancestors 'none'",
  ...allowlist("response-origin"),
  "Cross-Origin-Resource-Policy",
  "same-origin",
  ...EVERYWHERE,
];

/** For our own pages. `assets` is where their scripts and styles are, and `more` what else they may load. */
export function ownPagePolicy(assets: string, more: string): HeaderList {
  const policy = `default-src 'none'; script-src ${assets}; style-src ${assets}; base-uri 'none'; frame-ancestors 'none'; ${more}`;
  return [
    "Content-Security-Policy",
    policy,
    "Cross-Origin-Opener-Policy",
    "same-origin",
    "Referrer-Policy",
    "no-referrer",
    ...EVERYWHERE,
  ];
}
