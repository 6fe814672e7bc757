import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { chromiumPath } from "../support/replay.js";
import { BIN, display, file, folder, warcsmith } from "../support/system.js";
import { captured, crawled, expectValid, fakeNetwork, pages, secureServer, site } from "../support/web.js";

const SCRIPTED = {
  "/": `<link rel=icon href="data:,"><body><div style="height: 6000px"></div><p id=end>end</p><script src=app.js></script>`,
  "/app.js": `fetch("/da" + "ta.txt").then((r) => r.text()).then((name) => {
      document.body.insertAdjacentHTML("afterbegin", "<img src=" + name + ".png><a href=" + name + ".html>x</a>");
    });
    new IntersectionObserver(([entry]) => entry.isIntersecting && fetch("/lazy", { method: "POST", body: "a" })).observe(end);`,
  "/data.txt": "built",
  "/built.png": "picture",
  "/built.html": `<link rel=icon href="data:,">`,
  "/lazy": "more",
};
const LOADED = ["/", "/app.js", "/built.png", "/data.txt", "/lazy"];

test("record captures a script-built page over HTTPS, with a screenshot", async (context) => {
  chromiumPath(context);
  const { origin, ca } = await secureServer(pages(SCRIPTED));
  const cwd = folder();
  const { status, stderr } = await warcsmith(["record", "--screenshot", "--ca", file(ca), origin], { cwd });
  expect(status, stderr).toBe(0);
  const { urls, records, path } = await captured(join(cwd, "out.warc.gz"));
  expect([...new Set(urls)]).toEqual(LOADED.map((name) => origin + name));
  const picture = records.find(({ type }) => type === "resource");
  expect(picture.url).toBe(`urn:screenshot:${origin}/`);
  expect(picture.block.slice(1, 4)).toBe("PNG");
  await expectValid(context, path);
});

test("a browser crawl follows script-made links, and dials neither private addresses nor the browser's own hosts", async (context) => {
  chromiumPath(context);
  const inner = await site();
  const probe = `<script>fetch("${inner.origin}/"); fetch("http://inner.test/"); new WebSocket("${inner.origin.replace("http", "ws")}/")</script>`;
  const { origin } = await site({ ...SCRIPTED, "/": SCRIPTED["/"] + probe });
  const network = fakeNetwork(origin, { "inner.test": "10.0.0.1" });
  const resolve = vi.spyOn(network, "resolve");
  const { urls } = await crawled({ seeds: ["http://a.test/"], mirror: true, browser: true, network });
  expect([...new Set(urls)]).toEqual([...LOADED, "/built.html"].sort().map((name) => `http://a.test${name}`));
  expect(new Set(resolve.mock.calls.flat())).toEqual(new Set(["a.test", "inner.test"]));
  expect(new Set(network.dialled)).toEqual(new Set(["93.184.216.34"]));
  expect(inner.log).toEqual([]);
});

test("scrolling panes are scrolled, and assets that the browser skips get its cookies", async (context) => {
  chromiumPath(context);
  const { origin, log } = await site({
    "/": (_, reply) =>
      reply.writeHead(200, { "Set-Cookie": "a=b", "Content-Type": "text/html" }).end(
        `<img srcset="1.png 1x, 3.png 3x"><div style="height: 300px; overflow: auto"><p style="height: 3000px"><p id=end>end</div>
      <script>new IntersectionObserver(([entry]) => entry.isIntersecting && fetch("/lazy")).observe(end)</script>`,
      ),
  });
  expect((await crawled({ seeds: [origin], browser: true })).paths).toContain("/lazy");
  expect(log.find(({ url }) => url === "/3.png").headers.cookie).toBe("a=b");
});

test("--headed records until it is stopped", async (context) => {
  chromiumPath(context);
  const env = { ...process.env, DISPLAY: await display(context) };
  const { origin, paths } = await site(SCRIPTED);
  const cwd = folder();
  const child = spawn(process.execPath, [BIN, "record", "--headed", origin], { cwd, env });
  context.onTestFinished(() => child.kill());
  await vi.waitFor(() => expect(paths()).toContain("/built.png"), 60_000);
  child.kill("SIGINT");
  expect((await once(child, "exit"))[0]).toBe(0);
  expect((await captured(join(cwd, "out.warc.gz"))).urls).toEqual(
    LOADED.slice(0, 4).map((name) => origin + name),
  );
});

test("without a browser, it says how to get one", async () => {
  const env = { ...process.env, BROWSER: "no-such-browser" };
  const { status, stderr } = await warcsmith(["record", (await site()).origin], { cwd: folder(), env });
  expect(status).toBe(1);
  expect(stderr).toMatch(/no-such-browser.*apt install chromium/);
});
