// The server's own pages that are shown in the replay frame in place of an archived page.
import type { Capture } from "../store/capture.js";
import { similarPages } from "../store/similar.js";
import { timestampToMillis } from "../warc/date.js";
import { escapeHtml } from "./http.js";
import { byCloseness } from "./lookup/nearest.js";
import type { ReplayRequest } from "./request.js";
import type { ReplayAddresses } from "./rewrite/addresses.js";

const DAYS_PER_SUGGESTION = 3;

/** A notice loads the shim, as an archived page does, so that the banner learns which URL is shown. */
function noticePage(title: string, bodyHtml: string, addresses: ReplayAddresses, shimUrl: string): string {
  return `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>${title}</title>
<script src="${escapeHtml(shimUrl)}"></script><link rel="stylesheet" href="${escapeHtml(addresses.assetUrl("banner.css"))}">
<main class="notice"><h1>${title}</h1>${bodyHtml}</main>`;
}

/** A list item that links to a page, with the days of its captures that are closest to a time. */
function suggestionItem(captures: readonly Capture[], timestamp: string, addresses: ReplayAddresses): string {
  const closestFirst = captures.toSorted(byCloseness(timestamp));
  const days = closestFirst.map(
    (capture) => new Date(timestampToMillis(capture.timestamp)).toISOString().split("T")[0]!,
  );
  const shownDays = [...new Set(days)].slice(0, DAYS_PER_SUGGESTION).sort();
  const { url } = closestFirst[0]!;
  const link = `<a href="${escapeHtml(addresses.toReplay(url))}">${escapeHtml(url)}</a>`;
  return `<li>${link} <span>${shownDays.join(", ")}</span></li>`;
}

/** Says that a URL is not in the collection, and suggests similar pages. */
export async function notArchivedPage(
  { view, url, timestamp }: ReplayRequest,
  addresses: ReplayAddresses,
  shimUrl: string,
): Promise<string> {
  const similar = await similarPages(view, url);
  const items = similar.map((captures) => suggestionItem(captures, timestamp, addresses)).join("");
  const explanation = `<p><code>${escapeHtml(url)}</code> is not in the collection ${view.name}, at any date.</p>`;
  const suggestions = items && `<h2>Similar pages, with their nearest dates</h2><ul>${items}</ul>`;
  return noticePage("Not archived", explanation + suggestions, addresses, shimUrl);
}

/** Offers a PDF as a download. The link sends this page's full URL as the `Referer`, which marks the second request. */
export function pdfDownloadPage(url: string, addresses: ReplayAddresses, shimUrl: string): string {
  const link = `<a href="${escapeHtml(addresses.toReplay(url))}" referrerpolicy="unsafe-url">Download it</a>`;
  return noticePage("This is a PDF file", `<p>${link} to read it.</p>`, addresses, shimUrl);
}
