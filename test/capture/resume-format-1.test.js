// A crawl that was interrupted with a frontier of format 1 still resumes. format-1/site.js says how its files were made.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { crawl } from "warcsmith/capture";
import { folder } from "../support/system.js";
import { captured, crawled, fakeNetwork, site } from "../support/web.js";
import { ADDRESSES, OPTIONS, PAGES } from "./format-1/site.js";

/** Copies the interrupted crawl to a new folder, and returns the options that resume it and the site's request log. */
async function interruptedCrawl() {
  const fixture = (name) => readFileSync(join(import.meta.dirname, "format-1", name));
  const cwd = folder({
    "out.warc.gz.frontier": fixture("out.warc.gz.frontier"),
    "out.warc.gz.open": fixture("out.warc.gz.open"),
  });
  const { origin, log } = await site(PAGES);
  const network = fakeNetwork(origin, ADDRESSES);
  return { options: { ...OPTIONS, network, output: join(cwd, "out.warc.gz"), resume: true }, log };
}

test("each reason keeps its text, and gets its code", async () => {
  const { options } = await interruptedCrawl();
  const summary = await crawl({ ...options, signal: AbortSignal.abort() });
  expect(summary).toMatchObject({ interrupted: true, captured: 9, queued: 6, failed: 2, failedSeeds: 2 });
  expect(summary.failures).toMatchObject([
    { code: "http-error", reason: "the server answered 404", urls: ["http://a.test/gone"] },
    { code: "fetch-failed", reason: "the server closed the connection without answering" },
    { code: "sitemap-unreadable", reason: "the sitemap is unreadable: the server answered 404" },
  ]);
  expect(summary.skipped).toMatchObject([
    { code: "address-refused", reason: expect.stringContaining("inner.test resolves to 10.0.0.1") },
    { code: "robots-disallowed", reason: "robots.txt forbids it" },
    { code: "other-domain", reason: "the link leads to another domain", urls: ["http://elsewhere.test/"] },
    { code: "rejected", reason: "the link matches a reject pattern" },
    { code: "path-repeats", reason: "the path repeats itself" },
  ]);
});

test("only what was left is fetched, and the chains of redirects go on where they were", async () => {
  const { options, log } = await interruptedCrawl();
  await crawl(options);
  expect(log.map(({ url }) => url).sort()).toEqual([
    "/extra",
    "/gate",
    "/large.png",
    "/last",
    "/loop-b",
    "/robots.txt",
    "/second.png",
    "/set-cookie",
    "/set-cookie",
    "/stop",
    "/target",
  ]);
});

test("the result is that of a crawl that was never interrupted", async () => {
  const { options } = await interruptedCrawl();
  const summary = await crawl(options);
  const { urls, responses } = await captured(summary.files);
  const undisturbed = await crawled({ ...OPTIONS, network: options.network });
  const countsOf = ({ captured, queued, failed, failedSeeds }) => ({ captured, queued, failed, failedSeeds });
  expect(countsOf(summary)).toEqual(countsOf(undisturbed.summary));
  expect(new Set(urls)).toEqual(new Set(undisturbed.urls));

  const repeatedPicture = responses.find(({ url }) => url === "http://a.test/second.png");
  expect(repeatedPicture.record.headers.first("WARC-Refers-To-Target-URI")).toBe("http://a.test/first.png");
});
