// What ends a crawl of a site that has no end: trap detection, and the user's limits.
import { expect, test } from "vitest";
import { captured, crawled, redirect, site } from "../support/web.js";
import { links, startQuickCrawl, urlReported } from "./capturing.js";

/** The seed of a site in which page /N has an image, and links to page /N+1. */
async function endlessSiteSeed() {
  const { origin } = await site({
    "*": ({ url }, reply) => {
      if (url.endsWith(".png")) reply.end();
      else reply.end(`${links(`/${Number(url.slice(1)) + 1}`)}<img src="${url}.png">`);
    },
  });
  return `${origin}/0`;
}

test.for([
  { code: "path-repeats", reason: "the path repeats itself", pages: { "*": links("a/b/") } },
  {
    code: "url-too-long",
    reason: "the URL is over 4096 characters",
    pages: { "*": ({ url }, reply) => reply.end(links(url + "x".repeat(500))) },
  },
  {
    code: "redirect-loop",
    reason: "the redirects form a loop",
    pages: { "/": redirect("/a"), "/a": redirect("/") },
  },
  {
    code: "too-many-redirects",
    reason: "more than 20 redirects",
    pages: { "*": (request, reply) => redirect(`${request.url}x`)(request, reply) },
  },
])("a trap ends with the reason $code", async ({ code, reason, pages }) => {
  const { origin } = await site(pages);
  const { summary } = await crawled({ seeds: [origin], mirror: true });
  const outcomes = summary.failures.concat(summary.skipped);
  expect(outcomes).toMatchObject([{ code, reason }]);
});

test("a page's depth is that of the shortest path to it, even if that path is found last", async () => {
  const { origin, pages } = await site({
    "/": links("shortcut", "a"),
    "/a": links("b"),
    "/b": links("c"),
    "/c": links("leaf"),
  });
  const handle = startQuickCrawl({ seeds: [origin], mirror: true, maxDepth: 3 });
  const capturedByLongPath = urlReported(handle, `${origin}/c`);
  pages["/shortcut"] = async (_, reply) => {
    await capturedByLongPath;
    reply.end(links("c"));
  };
  const { files } = await handle.result;
  expect((await captured(files)).paths).toContain("/leaf");
});

test("an asset is exempt from the page limit, even if it was first seen as a link", async () => {
  const { origin } = await site({ "/": links("two", "big.png"), "/two": "<img src=big.png>" });
  const { paths } = await crawled({ seeds: [origin], mirror: true, maxPages: 2 });
  expect(paths).toEqual(["/", "/big.png", "/two"]);
});

test("the byte limit cuts off a response that never ends", async () => {
  const { origin } = await site({ "/": (_, reply) => reply.write("x".repeat(5000)) });
  const { responses } = await crawled({ seeds: [origin], maxBytes: 1000 });
  expect(responses[0].block).toHaveLength(1000);
});

test.for([
  { option: "maxDepth", limit: 1, code: "depth-limit" },
  { option: "maxPages", limit: 2, code: "page-limit" },
])("$option leaves out further pages, but not the last page's assets", async ({ option, limit, code }) => {
  const { paths, summary } = await crawled({
    seeds: [await endlessSiteSeed()],
    mirror: true,
    [option]: limit,
  });
  expect(paths).toEqual(["/0", "/0.png", "/1", "/1.png"]);
  expect(summary.skipped).toMatchObject([{ code, count: 1 }]);
});

test.for([
  { option: "maxBytes", limit: 2000, code: "byte-limit", reason: "the byte limit was reached" },
  { option: "maxDuration", limit: 1000, code: "time-limit", reason: "the time limit was reached" },
])("$option ends a crawl, and skips what is still queued", async ({ option, limit, code, reason }) => {
  const { summary } = await crawled({ seeds: [await endlessSiteSeed()], mirror: true, [option]: limit });
  expect(summary).toMatchObject({ skipped: [{ code, reason }], failures: [], failedSeeds: 0, queued: 0 });
});
