// Pages of ours that are shown in place of an archived one.
import { similarPages } from "../store/similar.js";
import { escapeHtml } from "./assets.js";
import { timeOf } from "../warc/date.js";
import { byCloseness } from "./lookup/nearest.js";
import type { Addresses } from "./rewrite/addresses.js";
import type { Visit } from "./serving.js";

export function noticePage(title: string, markup: string, addresses: Addresses, shim: string): string {
  return `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>${title}</title>
<script src="${escapeHtml(shim)}"></script><link rel="stylesheet" href="${escapeHtml(addresses.own("banner.css"))}">
<main class="notice"><h1>${title}</h1>${markup}</main>`;
}

export async function notArchivedPage(
  { collection, url, timestamp }: Visit,
  addresses: Addresses,
  shim: string,
): Promise<string> {
  const items = (await similarPages(collection, url, 8)).map((captures) => {
    const nearest = captures.sort(byCloseness(timestamp));
    const days = new Set(
      nearest.map((capture) => new Date(timeOf(capture.timestamp)).toISOString().slice(0, 10)),
    );
    const link = `<a href="${escapeHtml(addresses.toReplay(nearest[0]!.url))}">${escapeHtml(nearest[0]!.url)}</a>`;
    return `<li>${link} <span>${[...days].slice(0, 3).sort().join(", ")}</span></li>`;
  });
  const lack = `<p><code>${escapeHtml(url)}</code> is not in the collection ${collection.name}, at any date.</p>`;
  const offers =
    items.length > 0 ? `<h2>Similar pages, with their nearest dates</h2><ul>${items.join("")}</ul>` : "";
  return noticePage("Not archived", lack + offers, addresses, shim);
}
