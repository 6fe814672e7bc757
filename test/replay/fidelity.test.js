// Records a visit to a site in Chromium, and checks that the same visit shows the same in replay.
import { readdirSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { build } from "vite";
import { expect, test } from "vitest";
import { createWarc } from "warcsmith";
import { startRecorder } from "warcsmith/capture";
import { chromiumPath, openTab, replaying } from "../support/replay.js";
import { folder, ROOT } from "../support/system.js";
import { openReplay, WAIT, waitForLoad } from "./fronts.js";
import { liveSite } from "./live-site.js";

const SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>';

/**
 * Waits until the page with a heading has loaded, with all of its pictures, and returns its text and the heading's
 * colour. The test pages show "…" wherever a script has yet to fill something in.
 */
async function readPage(root, heading) {
  await root.getByRole("heading", { name: heading, exact: true }).waitFor();
  const body = root.locator("body");
  const unloadedImages = () =>
    body.evaluate(() =>
      [...document.images].filter((image) => !image.naturalWidth).map((image) => image.src),
    );
  await waitForLoad(root);
  await expect.poll(() => body.innerText(), WAIT).not.toContain("…");
  await expect.poll(unloadedImages, WAIT).toEqual([]);
  return {
    text: await body.innerText(),
    headingColour: await root.locator("h1").evaluate((h1) => getComputedStyle(h1).color),
  };
}

/** The URLs of the sites' pictures. Some are backgrounds, of which a page cannot tell whether they have loaded. */
function pictureUrls(sites) {
  const urls = sites.flatMap(({ origin, pages }) => Object.keys(pages).map((path) => origin + path));
  return urls.filter((url) => url.endsWith(".svg"));
}

/** Records a visit through the recording proxy, and stops the sites. Returns the archive and the visit's result. */
async function record(context, { sites, url, visit }) {
  const archive = join(folder(), "visit.warc.gz");
  const writer = createWarc(archive);
  // Whatever else Chromium asks for goes to the first site, so that no request leaves the test.
  const siteAt = (port) => sites.find((site) => site.port === Number(port)) ?? sites[0];
  const network = { resolve: async () => [], connect: (_, port) => connect(siteAt(port).port, "127.0.0.1") };
  const recorder = await startRecorder(writer, { port: 0, proxy: false, allowPrivate: true, network });
  const { page, errors } = await openTab(context, {
    proxy: { server: recorder.url, bypass: "<-loopback>" },
    launch: { proxy: { server: "http://nowhere.invalid" } },
  });
  page.setDefaultTimeout(WAIT.timeout);
  const pendingPictures = new Set(pictureUrls(sites));
  page.on("requestfinished", (request) => pendingPictures.delete(request.url()));

  await page.goto(url);
  const livePages = await visit(page);
  await expect.poll(() => [...pendingPictures], WAIT).toEqual([]);
  expect(errors).toEqual([]);

  await page.context().browser().close();
  await recorder.close();
  await writer.close();
  for (const site of sites) site.stop();
  return { archive, livePages };
}

/** Checks that `visit` returns the same through each front as it does on the live sites, and returns that. */
async function expectFaithfulReplay(context, { fronts, sites, url, visit }) {
  const { archive, livePages } = await record(context, { sites, url, visit });
  const server = await replaying([archive]);
  for (const front of fronts) {
    const { page, root, errors } = await openReplay(context, front, server.url, url);
    // If the visit fails, the console's errors say why, so they are checked first.
    const replayedPages = await visit(root).catch((error) => error);
    expect(errors, front).toEqual([]);
    expect(replayedPages, front).toEqual(livePages);
    await page.context().browser().close();
  }
  expect(server.errors).toEqual([]);
  for (const site of sites) expect(site.contacts).toEqual([]);
  return livePages;
}

test("a classic site is the same through all three fronts", { timeout: 300_000 }, async (context) => {
  const home = await liveSite();
  const cdn = await liveSite();
  const cdnWithoutScheme = cdn.origin.slice("http:".length);
  const head = `<!doctype html><meta charset=windows-1252><link rel=icon href="data:,"><link rel=stylesheet href="/look.css">`;
  home.pages = {
    "/dir/": Buffer.from(
      `${head}<script type=importmap>{"imports":{"lib":"${cdn.origin}/lib.js"}}</script><h1>Caf\xe9</h1>
      <img src="${cdn.origin}/a.svg"><img srcset="${cdnWithoutScheme}/b.svg 1x"><img src="../c.svg"><div style="background:url(&quot;${cdn.origin}/d.svg&quot;)">styled</div>
      <script>document.write('<img src="${cdn.origin}'); document.write('/e.svg">');</script>
      <p id=xhr>&hellip;</p><p id=jsonp>&hellip;</p><p id=module>&hellip;</p><p id=message>&hellip;</p><p id=blob>&hellip;</p><p id=blank>&hellip;</p><p id=inner></p>
      <iframe id=widget src="${cdn.origin}/widget"></iframe><iframe id=empty></iframe>
      <script src="${cdn.origin}/app.js"></script>
      <script type=module>import word from "lib"; import other from "${cdn.origin}/lib.js"; module.textContent = word + other;</script>
      <form method=post action="${home.origin}/order"><input name=tea value=green><input name=password value=hunter2><button>Order</button></form>`,
      "latin1",
    ),
    "/look.css": `@import "${cdn.origin}/more.css"; body { background: url(${cdn.origin}/f.svg) }`,
    "/c.svg": SVG,
    "/order": (body) =>
      `${head}<h1>Ordered</h1>${body.split("&")[0]} <button onclick="location.href = '${cdn.origin}' + '/away'">Leave</button>`,
  };
  cdn.pages = {
    ...Object.fromEntries([..."abdefg"].map((name) => [`/${name}.svg`, SVG])),
    "/more.css": "h1 { color: rgb(9, 8, 7) }",
    "/lib.js": 'export default "imported"',
    "/data.txt": "fetched",
    "/jsonp.js": (_, request) => `${/callback=(\w+)/.exec(request.url)[1]}("padded")`,
    "/widget": `<script>onmessage = (event) => event.source.postMessage(event.data + " back", event.origin)</script>`,
    "/away": `<link rel=icon href="data:,"><h1>Away</h1>`,
    "/app.js": `try { document.domain = document.domain } catch (error) { if (top !== self) throw error }
      const cdn = "http:" + "${cdnWithoutScheme}";
      const request = new XMLHttpRequest(); request.open("GET", cdn + "/data.txt?_=" + Date.now()); request.onload = () => (xhr.textContent = request.responseText); request.send();
      const name = "f" + Math.floor(Math.random() * 1e9); window[name] = (text) => (jsonp.textContent = text);
      document.head.append(Object.assign(document.createElement("script"), { src: cdn + "/jsonp.js?callback=" + name }));
      inner.innerHTML = '<img src="' + cdn + '/g.svg">'; inner.append(inner.firstChild.getAttribute("src"));
      onload = () => widget.contentWindow.postMessage("there and", cdn);
      onmessage = (event) => event.source === widget.contentWindow && (message.textContent = event.data);
      new Worker(URL.createObjectURL(new Blob(['fetch("' + cdn + '/data.txt").then((r) => r.text()).then(postMessage)']))).onmessage = ({ data }) => (blob.textContent = data);
      empty.contentWindow.fetch(cdn + "/data.txt").then((r) => r.text()).then((text) => (blank.textContent = text));`,
  };
  const { start, order } = await expectFaithfulReplay(context, {
    fronts: ["proxy", "sites", "paths"],
    sites: [home, cdn],
    url: `${home.origin}/dir/`,
    async visit(root) {
      const pages = { start: await readPage(root, "Café") };
      await root.getByRole("button", { name: "Order" }).click();
      pages.order = await readPage(root, "Ordered");
      await root.getByRole("button", { name: "Leave" }).click();
      pages.away = await readPage(root, "Away");
      return pages;
    },
  });
  expect(start.text).toMatch(/fetched\s+padded\s+importedimported\s+there and back/);
  expect(start.headingColour).toBe("rgb(9, 8, 7)");
  expect(order.text).toContain("tea=green");
});

test("a Vite and React app is the same through the proxy and on its own origin", async (context) => {
  chromiumPath(context);
  const home = await liveSite();
  const other = await liveSite();
  const outDir = folder();
  await build({
    root: join(ROOT, "test/fixtures/app"),
    configFile: false,
    logLevel: "error",
    mode: "production",
    oxc: { jsx: { development: false } },
    define: { OTHER: JSON.stringify(other.origin), "process.env.NODE_ENV": '"production"' },
    build: { outDir, emptyOutDir: true },
  });
  for (const name of readdirSync(join(outDir, "assets")))
    home.pages[`/assets/${name}`] = readFileSync(join(outDir, "assets", name));
  home.pages["/"] = readFileSync(join(outDir, "index.html"));
  home.pages["/api/weather"] = "fair";
  other.pages = {
    "/flag.svg": SVG,
    "/waves.svg": SVG,
    "/widget.js": 'export default "widget"',
    "/api/tide": "high",
    "/api/ships": "two ships",
    // The preflight request has no body.
    "/api/berth": (body) => body && `berth of ${JSON.parse(body).ship}`,
  };
  const { start, ships } = await expectFaithfulReplay(context, {
    fronts: ["proxy", "sites"],
    sites: [home, other],
    url: `${home.origin}/`,
    async visit(root) {
      const pages = { start: await readPage(root, "Harbour") };
      await root.getByRole("link", { name: "Ships" }).click();
      pages.ships = await readPage(root, "Ships in port");
      return pages;
    },
  });
  expect(start.text).toMatch(/worker: high\s+berth of Ada\s+berth of ada\s+fair\s+widget\s+stored/);
  expect(ships.text).toContain("two ships");
});
