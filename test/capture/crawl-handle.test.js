// The handle that `startCrawl` returns.
import { once } from "node:events";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { folder } from "../support/system.js";
import { captured, site } from "../support/web.js";
import { links, startQuickCrawl, urlReported } from "./capturing.js";

/** A site whose seed links to /held, which gets no answer until `release` is called. */
async function siteWithHeldPage() {
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  const { origin } = await site({
    "/": links("held"),
    "/held": async (_, reply) => {
      await released;
      reply.end("at last");
    },
  });
  const options = { seeds: [origin], mirror: true, output: join(folder(), "out.warc.gz") };
  return { seed: `${origin}/`, options, release };
}

test("the status and the progress events follow a crawl from its start to its end", async () => {
  const { seed, options, release } = await siteWithHeldPage();
  const onProgress = vi.fn();
  const handle = startQuickCrawl({ ...options, onProgress });
  expect(handle.status).toEqual({ phase: "starting", captured: 0, queued: 0, failed: 0, bytes: 0 });

  await urlReported(handle, seed);
  const [progress] = await once(handle, "progress");
  expect(progress).toMatchObject({ captured: 1, queued: 1, failed: 0 });
  expect(progress.bytes).toBeGreaterThan(0);
  expect(onProgress).toHaveBeenLastCalledWith(progress);
  expect(handle.status).toEqual({ phase: "running", ...progress });

  release();
  const { bytes } = await handle.result;
  expect(handle.status).toEqual({ phase: "finished", captured: 2, queued: 0, failed: 0, bytes });
});

test("each URL has an event that says what became of it", async () => {
  const { origin } = await site({
    "/": links("rejected", "gone", "drop"),
    "/drop": (request) => request.socket.destroy(),
  });
  const options = { seeds: [origin], mirror: true, reject: ["rejected"], retries: 0, concurrency: 1 };
  const handle = startQuickCrawl(options);
  const events = [];
  handle.on("url", (event) => events.push(event));
  await handle.result;
  expect(events.toSorted((a, b) => a.url.localeCompare(b.url))).toEqual([
    { url: `${origin}/`, state: "captured", code: undefined, reason: undefined },
    {
      url: `${origin}/drop`,
      state: "failed",
      code: "fetch-failed",
      reason: expect.stringContaining("closed"),
    },
    { url: `${origin}/gone`, state: "captured", code: "http-error", reason: "the server answered 404" },
    {
      url: `${origin}/rejected`,
      state: "skipped",
      code: "rejected",
      reason: "the link matches a reject pattern",
    },
  ]);
});

test("stop interrupts a crawl, which can then be resumed", async () => {
  const { seed, options, release } = await siteWithHeldPage();
  const handle = startQuickCrawl(options);
  await urlReported(handle, seed);
  const stopped = handle.stop();
  expect(handle.status.phase).toBe("stopping");
  expect(await stopped).toMatchObject({ interrupted: true, files: [], captured: 1, queued: 1 });
  expect(handle.status.phase).toBe("interrupted");
  await expect(startQuickCrawl(options).result).rejects.toMatchObject({ code: "crawl-unfinished" });

  release();
  const summary = await startQuickCrawl({ ...options, resume: true }).result;
  expect(summary).toMatchObject({ interrupted: false, captured: 2, queued: 0 });
  expect((await captured(summary.files)).paths).toEqual(["/", "/held"]);
});

test("a signal interrupts a crawl as stop does", async () => {
  const { seed, options } = await siteWithHeldPage();
  const controller = new AbortController();
  const handle = startQuickCrawl({ ...options, signal: controller.signal });
  await urlReported(handle, seed);
  controller.abort();
  expect(await handle.result).toMatchObject({ interrupted: true, captured: 1, queued: 1 });
});

test("stop does nothing to a crawl that has finished", async () => {
  const { origin } = await site({ "/": "page" });
  const handle = startQuickCrawl({ seeds: [origin] });
  const summary = await handle.result;
  expect(await handle.stop()).toBe(summary);
  expect(handle.status.phase).toBe("finished");
});

test("a wrong option rejects the result, with a message that names no flag", async () => {
  const { origin } = await site();
  const handle = startQuickCrawl({ seeds: [origin], maxDepth: 1 });
  await expect(handle.result).rejects.toMatchObject({
    code: "depth-without-links",
    message: "a depth needs links to follow",
  });
  expect(handle.status.phase).toBe("failed");
});

test("a listener that throws stops the crawl, and loses nothing", async () => {
  const { options, release } = await siteWithHeldPage();
  const failure = new Error("the listener failed");
  const handle = startQuickCrawl(options);
  handle.on("url", () => {
    throw failure;
  });
  await expect(handle.result).rejects.toBe(failure);

  release();
  const { files } = await startQuickCrawl({ ...options, resume: true }).result;
  expect((await captured(files)).paths).toEqual(["/", "/held"]);
});

test("a second crawl to the output of a running one is refused", async () => {
  const { seed, options } = await siteWithHeldPage();
  const running = startQuickCrawl(options);
  await urlReported(running, seed);
  await expect(startQuickCrawl({ ...options, overwrite: true }).result).rejects.toMatchObject({
    code: "in-use",
  });
  await running.stop();
});
