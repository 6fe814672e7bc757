import { type Capture, keyOf, keySpan, prefixSpan } from "../../store/capture.js";
import type { Collection } from "../../store/collection.js";
import { escapeHtml } from "../assets.js";
import type { BannerSetup, Neighbours } from "../client-setup.js";
import { type Exchange, reply } from "../http.js";
import { lookUp, sameUrl } from "../lookup/lookup.js";
import { byCloseness } from "../lookup/nearest.js";
import { ownPagePolicy, SANDBOX } from "../policy.js";

/** The page that frames an archived one. Its `frame-src` is what keeps the frame from navigating to the live web. */
export function sendBanner(exchange: Exchange, setup: BannerSetup, assets: string, status = 200): void {
  const { layout, probe } = setup;
  const frames = "root" in layout ? `http://*.${layout.root}` : layout.prefix.replace(/[^/]+\/$/, "");
  exchange.policy = ownPagePolicy(
    assets,
    `img-src ${assets}; frame-src ${frames}; connect-src 'self'${probe ? ` http://${probe}` : ""}`,
  );
  const page = `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>${escapeHtml(setup.url)}</title>
<link rel="stylesheet" href="${assets}banner.css"><link rel="icon" href="${assets}icon.svg">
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
<script src="${assets}banner.js"></script>`;
  reply(exchange, status, "text/html; charset=utf-8", page);
}

/** The capture that replay shows for a URL, and those before and after it. */
export async function neighboursOf(
  collection: Collection,
  url: string,
  timestamp: string,
): Promise<Neighbours> {
  const current = (await lookUp(collection, { url, timestamp }))?.capture;
  const brief = (capture: Capture | undefined): Neighbours["current"] =>
    capture && { url: capture.url, timestamp: capture.timestamp };
  if (!current) {
    // The page may be the answer to a form. A key's parameters are sorted, and the method comes first among them.
    const posted = await collection.index.page({
      ...prefixSpan(`${keyOf(url).split("?", 1)[0]!}?__wb_method=post`),
      limit: 1000,
    });
    return {
      current: brief(posted.filter((capture) => sameUrl(capture.url, url)).sort(byCloseness(timestamp))[0]),
    };
  }
  const step = async (reverse: boolean): Promise<Capture | undefined> => {
    const captures = await collection.index.page({
      ...keySpan(current.key),
      after: current,
      reverse,
      limit: 100,
    });
    // A redirect to another spelling would only lead back here.
    return captures.find(
      ({ status = 200, timestamp: other }) => other !== current.timestamp && (status < 300 || status >= 400),
    );
  };
  return { current: brief(current), previous: brief(await step(true)), next: brief(await step(false)) };
}
