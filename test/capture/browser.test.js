// Capturing with a real Chromium.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { chromiumPath } from "../support/replay.js";
import { BIN, display, file, folder, warcsmith } from "../support/system.js";
import { captured, crawled, expectValid, fakeNetwork, pages, secureServer, site } from "../support/web.js";
import { PUBLIC_ADDRESS } from "./capturing.js";

const NO_ICON = `<link rel=icon href="data:,">`;
/** A page whose script builds an image and a link, and makes one more request once the page is scrolled to its end. */
const SCRIPTED_SITE = {
  "/": `${NO_ICON}<body><div style="height: 6000px"></div><p id=end>end</p><script src=app.js></script>`,
  "/app.js": `fetch("/da" + "ta.txt").then((r) => r.text()).then((name) => {
      document.body.insertAdjacentHTML("afterbegin", "<img src=" + name + ".png><a href=" + name + ".html>x</a>");
    });
    new IntersectionObserver(([entry]) => entry.isIntersecting && fetch("/lazy", { method: "POST", body: "a" })).observe(end);`,
  "/data.txt": "built",
  "/built.png": "picture",
  "/built.html": NO_ICON,
  "/lazy": "more",
};
const PATHS_BEFORE_SCROLLING = ["/", "/app.js", "/built.png", "/data.txt"];
const PATHS_AFTER_SCROLLING = [...PATHS_BEFORE_SCROLLING, "/lazy"];

const urlsAt = (origin, paths) => paths.map((path) => origin + path);

test("record captures a page that a script builds, over HTTPS and with a screenshot", async (context) => {
  chromiumPath(context);
  const { origin, ca } = await secureServer(pages(SCRIPTED_SITE));
  const cwd = folder();
  const { status, stderr } = await warcsmith(["record", "--screenshot", "--ca", file(ca), origin], { cwd });
  expect(status, stderr).toBe(0);
  const { urls, records, path } = await captured(join(cwd, "out.warc.gz"));
  expect(new Set(urls)).toEqual(new Set(urlsAt(origin, PATHS_AFTER_SCROLLING)));
  const screenshot = records.find(({ type }) => type === "resource");
  expect(screenshot.url).toBe(`urn:screenshot:${origin}/`);
  expect(screenshot.block.slice(0, 4)).toBe("\x89PNG");
  await expectValid(context, path);
});

test("a browser crawl follows links that scripts make, and dials neither private addresses nor the browser's own hosts", async (context) => {
  chromiumPath(context);
  const privateSite = await site();
  const requestsToPrivateHosts = `<script>
    fetch("${privateSite.origin}/");
    fetch("http://inner.test/");
    new WebSocket("${privateSite.origin.replace("http", "ws")}/");
  </script>`;
  const { origin } = await site({ ...SCRIPTED_SITE, "/": SCRIPTED_SITE["/"] + requestsToPrivateHosts });
  const network = fakeNetwork(origin, { "inner.test": "10.0.0.1" });
  const resolve = vi.spyOn(network, "resolve");
  const { urls, summary } = await crawled({
    seeds: ["http://a.test/"],
    mirror: true,
    browser: true,
    network,
  });
  expect(new Set(urls)).toEqual(new Set(urlsAt("http://a.test", [...PATHS_AFTER_SCROLLING, "/built.html"])));
  expect(new Set(resolve.mock.calls.flat())).toEqual(new Set(["a.test", "inner.test"]));
  expect(new Set(network.dialled)).toEqual(new Set([PUBLIC_ADDRESS]));
  expect(privateSite.log).toEqual([]);
  expect(summary.skipped).toContainEqual(
    expect.objectContaining({ code: "address-refused", urls: ["http://inner.test/"] }),
  );
});

test("a page's subrequests obey robots.txt, count as captured, and are not fetched again", async (context) => {
  chromiumPath(context);
  const { origin, paths } = await site({
    "/robots.txt": "User-agent: *\nDisallow: /forbidden",
    "/": `${NO_ICON}<link rel=stylesheet href=main.css><script>fetch("/data.txt"); fetch("/forbidden")</script>`,
    "/main.css": "p { color: red }",
    "/data.txt": "data",
  });
  const { summary } = await crawled({ seeds: [origin], browser: true, ignoreRobots: false });
  expect(paths()).toEqual(["/", "/data.txt", "/main.css", "/robots.txt"]);
  expect(summary).toMatchObject({
    captured: 3,
    skipped: [{ code: "robots-disallowed", urls: [`${origin}/forbidden`] }],
  });
});

test("scrollable panes are scrolled, and the assets that the browser skips are sent its cookies", async (context) => {
  chromiumPath(context);
  const html = `<img srcset="1.png 1x, 3.png 3x">
    <div style="height: 300px; overflow: auto"><p style="height: 3000px"><p id=end>end</div>
    <script>new IntersectionObserver(([entry]) => entry.isIntersecting && fetch("/lazy")).observe(end)</script>`;
  const { origin, log } = await site({
    "/": (_, reply) => reply.writeHead(200, { "Set-Cookie": "a=b", "Content-Type": "text/html" }).end(html),
  });
  const { paths } = await crawled({ seeds: [origin], browser: true });
  expect(paths).toContain("/lazy");
  expect(log.find(({ url }) => url === "/3.png").headers.cookie).toBe("a=b");
});

test("record --headed records until it is stopped", async (context) => {
  chromiumPath(context);
  const env = { ...process.env, DISPLAY: await display(context) };
  const { origin, pages: servedPages } = await site({ ...SCRIPTED_SITE });
  const lastAssetSent = new Promise((resolve) => {
    servedPages["/built.png"] = (_, reply) => reply.end("picture", resolve);
  });
  const cwd = folder();
  const child = spawn(process.execPath, [BIN, "record", "--headed", origin], { cwd, env });
  context.onTestFinished(() => child.kill());
  await lastAssetSent;
  child.kill("SIGINT");
  const [status] = await once(child, "exit");
  expect(status).toBe(0);
  const { urls } = await captured(join(cwd, "out.warc.gz"));
  expect(urls).toEqual(urlsAt(origin, PATHS_BEFORE_SCROLLING));
});

test("without a browser, record says how to get one", async () => {
  const { origin } = await site();
  const env = { ...process.env, BROWSER: "no-such-browser" };
  const { status, stderr } = await warcsmith(["record", origin], { cwd: folder(), env });
  expect(status).toBe(1);
  expect(stderr).toMatch(/no-such-browser.*apt install chromium/);
});
