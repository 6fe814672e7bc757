// How a crawl treats a server: robots.txt, concurrency and retries. Times are checked only against lower bounds.
import { expect, test } from "vitest";
import { crawled, site } from "../support/web.js";
import { links, startQuickCrawl } from "./capturing.js";

test("robots.txt is stored and obeyed, including its Crawl-delay", async () => {
  const { origin, log } = await site({
    "/robots.txt":
      "User-agent: *\nDisallow: /\n\nUser-agent: WarcSmith\nDisallow: /no\nAllow: /no/yes\nCrawl-delay: 0.3",
    "/": links("/no/a", "/%6eo/b", "/no/yes", "/ok"),
  });
  const { paths, summary } = await crawled({ seeds: [origin], mirror: true, ignoreRobots: false });
  expect(paths).toEqual(["/", "/no/yes", "/ok", "/robots.txt"]);
  expect(summary.skipped).toMatchObject([
    { code: "robots-disallowed", reason: "robots.txt forbids it", count: 2 },
  ]);
  // Four requests are three delays of 300 ms apart. One of those is allowed for a late first request.
  expect(log.at(-1).time - log[0].time).toBeGreaterThan(600);
});

test("a robots.txt that answers 500 forbids everything", async () => {
  const { origin } = await site({ "/robots.txt": (_, reply) => reply.writeHead(500).end(), "/": "page" });
  const { paths, summary } = await crawled({ seeds: [origin], ignoreRobots: false, retries: 0 });
  expect(paths).toEqual(["/robots.txt"]);
  expect(summary).toMatchObject({
    failedSeeds: 1,
    skipped: [{ code: "robots-unavailable", reason: "robots.txt answered 500, which forbids everything" }],
  });
});

test("by default, a host has at most two requests at once", async () => {
  const unanswered = [];
  let peak = 0;
  const { origin } = await site({
    "/": links("a", "b", "c", "d", "e", "f"),
    "*": (_, reply) => {
      unanswered.push(reply);
      peak = Math.max(peak, unanswered.length);
    },
  });
  const handle = startQuickCrawl({ seeds: [origin], mirror: true });
  // Requests are answered only at a progress event, so the crawl can first start all the requests that it would.
  handle.on("progress", () => {
    for (const reply of unanswered.splice(0)) reply.end();
  });
  await handle.result;
  expect(peak).toBe(2);
});

test("a crawl waits as long as Retry-After says, and retries after a dropped connection", async () => {
  const answers = [
    (_, reply) => reply.writeHead(429, { "Retry-After": 2, Connection: "close" }).end(),
    (request) => request.socket.destroy(),
    (_, reply) => reply.end("at last"),
  ];
  const { origin, log } = await site({ "/": (request, reply) => answers.shift()(request, reply) });
  const { summary, text } = await crawled({ seeds: [origin] });
  expect(log[1].time - log[0].time).toBeGreaterThan(1900);
  expect(summary).toMatchObject({ captured: 1, failed: 0 });
  expect(text).toContain("at last");
});
