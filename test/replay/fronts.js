// Opens a replayed page in Chromium, through any of replay's three fronts.
import { expect } from "vitest";
import { openProxiedTab, openTab } from "../support/replay.js";

/** How long a wait for an event may take before its test fails. It is long because the machine may be loaded. */
export const WAIT = { timeout: 90_000 };

async function openThroughProxy(context, serverUrl, url) {
  const { page, errors } = await openProxiedTab(context, serverUrl);
  page.setDefaultTimeout(WAIT.timeout);
  await page.goto(url);
  return { page, errors, root: page };
}

async function openInBanner(context, serverUrl, url, subdomains) {
  const { page, errors } = await openTab(context, { subdomains });
  page.setDefaultTimeout(WAIT.timeout);
  // The banner gives up its probe for subdomains after two seconds. Without that limit, only the result decides.
  await page.addInitScript(() => {
    if (window === top) AbortSignal.timeout = () => new AbortController().signal;
  });
  // The banner may move to another origin before it has loaded.
  await page.goto(`${serverUrl}/c/2024/${url}`, { waitUntil: "commit" });
  await page.waitForSelector("iframe[src]");
  expect(new URL(page.url()).hostname).toBe(subdomains ? "20241231235959-c.localhost" : "127.0.0.1");
  if (!subdomains) {
    // The failed probe is the one error that is expected.
    await expect.poll(() => errors[0], WAIT).toContain("/__warcsmith/ping");
    errors.shift();
  }
  return { page, errors, root: page.frameLocator("iframe") };
}

/**
 * Opens an archived URL of the collection `c` through the front "proxy", "sites" or "paths". It returns the tab's
 * `page`, the `errors` in its console, and the `root` from which to locate elements of the archived page.
 */
export function openReplay(context, front, serverUrl, url) {
  if (front === "proxy") return openThroughProxy(context, serverUrl, url);
  return openInBanner(context, serverUrl, url, front === "sites");
}

/** Waits until the document at `root` has loaded. `root` is a page or a frame locator. */
export async function waitForLoad(root) {
  await expect.poll(() => root.locator("body").evaluate(() => document.readyState), WAIT).toBe("complete");
}
