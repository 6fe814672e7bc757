// The banner page, which shows a capture's URL and date, and has the archived page in a frame.
import type { BannerSetup } from "../client-setup.js";
import { escapeHtml, type Exchange, HTML_TYPE, reply } from "../http.js";
import { ownPagePolicy, SANDBOX } from "../policy.js";
import type { AddressLayout } from "../rewrite/addresses.js";

/** The CSP source for the frame: the visit's subdomains, or the collection's paths at any timestamp. */
function frameSourceOf(layout: AddressLayout): string {
  return "root" in layout ? `http://*.${layout.root}` : layout.prefix.replace(/[^/]+\/$/, "");
}

/** Sends the banner page. Its `frame-src` directive is what keeps the frame from navigating to the live web. */
export function sendBanner(exchange: Exchange, setup: BannerSetup, assetsUrl: string, status = 200): void {
  exchange.policy = ownPagePolicy(assetsUrl, [
    `img-src ${assetsUrl}`,
    `frame-src ${frameSourceOf(setup.layout)}`,
    setup.probe ? `connect-src 'self' http://${setup.probe}` : "connect-src 'self'",
  ]);
  const page = `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>${escapeHtml(setup.url)}</title>
<link rel="stylesheet" href="${assetsUrl}banner.css"><link rel="icon" href="${assetsUrl}icon.svg">
<body class="replay" data-setup="${escapeHtml(JSON.stringify(setup))}">
<header>
  <a id="collection" href="${setup.home}">${setup.collection}</a>
  <span id="url">${escapeHtml(setup.url)}</span>
  <nav aria-label="Captures of this page">
    <a id="previous" rel="prev">‹ Earlier</a><a id="date" title="Every capture of this page"></a><a id="next" rel="next">Later ›</a>
    <a id="permalink" title="A permanent link to this capture">Link</a>
  </nav>
</header>
<main><iframe title="The archived page" sandbox="${SANDBOX}" allow="fullscreen *; autoplay *"></iframe></main>
<noscript>Replay needs JavaScript.</noscript>
<script src="${assetsUrl}banner.js"></script>`;
  reply(exchange, status, HTML_TYPE, page);
}
