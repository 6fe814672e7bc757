import { spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { build } from "vite";
import { describe, expect, onTestFinished, test } from "vitest";
import { createWarc } from "warcsmith";
import { startRecorder } from "warcsmith/capture";
import {
  capture,
  chromiumPath,
  newStore,
  openProxiedTab,
  openTab,
  replaying,
  warcFile,
} from "../support/replay.js";
import { BIN, display, folder, ROOT, warcsmith } from "../support/system.js";
import { captured } from "../support/web.js";

const SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>';
const TYPES = { js: "text/javascript", css: "text/css", svg: "image/svg+xml", txt: "text/plain" };

/** A site, until `stop` leaves in its place a stand-in that only counts connections and datagrams. */
async function liveSite() {
  const site = { pages: {}, contacts: [] };
  const server = createServer(async (request, reply) => {
    if (!site.pages) return reply.end(site.contacts.push(request.url) && "live");
    const path = request.url.split("?")[0];
    const page = site.pages[path];
    const cors = { "Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "*" };
    reply.writeHead(page === undefined ? 404 : 200, {
      "Content-Type": TYPES[path.split(".")[1]] ?? "text/html",
      ...cors,
    });
    return reply.end(
      typeof page === "function" ? page(Buffer.concat(await request.toArray()).toString(), request) : page,
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const udp = createSocket("udp4").on("message", () => site.contacts.push("udp"));
  await once(udp.bind(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
    udp.close();
  });
  const stop = () => {
    site.pages = undefined;
    server.closeAllConnections();
    server.on("connection", () => site.contacts.push("connection"));
  };
  return Object.assign(site, {
    origin: `http://127.0.0.1:${server.address().port}`,
    udp: udp.address().port,
    stop,
  });
}

/** The text of a page once nothing in it is pending, and whether its pictures loaded. */
async function settled(root, heading) {
  await root.getByRole("heading", { name: heading, exact: true }).waitFor();
  await expect.poll(() => root.locator("body").innerText(), { timeout: 20_000 }).not.toContain("…");
  await expect
    .poll(() =>
      root
        .locator("img")
        .evaluateAll((images) => images.filter((image) => !image.naturalWidth).map((image) => image.src)),
    )
    .toEqual([]);
  return [
    await root.locator("body").innerText(),
    await root.locator("h1").evaluate((h1) => getComputedStyle(h1).color),
  ];
}

/** Records a visit in Chromium through the recording proxy, and stops the sites. */
async function recorded(context, sites, url, visit) {
  const path = join(folder(), "visit.warc.gz");
  const writer = createWarc(path);
  const network = {
    resolve: async () => [],
    connect: (_, port) =>
      connect(
        sites.some(({ origin }) => origin.endsWith(`:${port}`)) ? port : new URL(url).port,
        "127.0.0.1",
      ),
  };
  const recorder = await startRecorder(writer, { port: 0, proxy: false, allowPrivate: true, network });
  const { page, errors } = await openTab(context, {
    proxy: { server: recorder.url, bypass: "<-loopback>" },
    launch: { proxy: { server: "http://nowhere.invalid" } },
  });
  await page.goto(url);
  const seen = await visit(page);
  await page.waitForLoadState("networkidle");
  expect(errors).toEqual([]);
  await page.context().browser().close();
  await recorder.close();
  await writer.close();
  for (const site of sites) site.stop();
  return { seen, ...(await replaying([path])) };
}

const FRONTS = {
  async proxy(context, server, url) {
    const tab = await openProxiedTab(context, server);
    await tab.page.goto(url);
    return { ...tab, root: tab.page };
  },
  async sites(context, server, url, subdomains = true) {
    const tab = await openTab(context, { subdomains });
    await tab.page.goto(`${server}/c/2024/${url}`);
    await tab.page.waitForSelector("iframe[src]");
    expect(new URL(tab.page.url()).hostname).toBe(subdomains ? "20241231235959-c.localhost" : "127.0.0.1");
    // Where subdomains do not resolve, the probe for them fails.
    if (!subdomains) expect(tab.errors.shift()).toContain("/__warcsmith/ping");
    return { ...tab, root: tab.page.frameLocator("iframe") };
  },
  paths: (context, server, url) => FRONTS.sites(context, server, url, false),
};

async function expectFaithful(context, fronts, sites, url, visit) {
  const { seen, url: server, errors: failures } = await recorded(context, sites, url, visit);
  for (const front of fronts) {
    const { root, errors } = await FRONTS[front](context, server, url);
    const replayed = await visit(root).catch((error) => error);
    expect(errors, front).toEqual([]);
    expect(replayed, front).toEqual(seen);
  }
  expect([failures, ...sites.map((site) => site.contacts)].flat()).toEqual([]);
  return seen.flat().join("\n");
}

test("a classic site is the same through all three fronts", async (context) => {
  const home = await liveSite();
  const cdn = await liveSite();
  const bare = cdn.origin.slice("http:".length);
  const head = `<!doctype html><meta charset=windows-1252><link rel=icon href="data:,"><link rel=stylesheet href="/look.css">`;
  home.pages = {
    "/dir/": Buffer.from(
      `${head}<script type=importmap>{"imports":{"lib":"${cdn.origin}/lib.js"}}</script><h1>Caf\xe9</h1>
      <img src="${cdn.origin}/a.svg"><img srcset="${bare}/b.svg 1x"><img src="../c.svg"><div style="background:url(&quot;${cdn.origin}/d.svg&quot;)">styled</div>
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
      const cdn = "http:" + "${bare}";
      const request = new XMLHttpRequest(); request.open("GET", cdn + "/data.txt?_=" + Date.now()); request.onload = () => (xhr.textContent = request.responseText); request.send();
      const name = "f" + Math.floor(Math.random() * 1e9); window[name] = (text) => (jsonp.textContent = text);
      document.head.append(Object.assign(document.createElement("script"), { src: cdn + "/jsonp.js?callback=" + name }));
      inner.innerHTML = '<img src="' + cdn + '/g.svg">'; inner.append(inner.firstChild.getAttribute("src"));
      onload = () => widget.contentWindow.postMessage("there and", cdn);
      onmessage = (event) => event.source === widget.contentWindow && (message.textContent = event.data);
      new Worker(URL.createObjectURL(new Blob(['fetch("' + cdn + '/data.txt").then((r) => r.text()).then(postMessage)']))).onmessage = ({ data }) => (blob.textContent = data);
      empty.contentWindow.fetch(cdn + "/data.txt").then((r) => r.text()).then((text) => (blank.textContent = text));`,
  };
  const text = await expectFaithful(
    context,
    Object.keys(FRONTS),
    [home, cdn],
    `${home.origin}/dir/`,
    async (root) => {
      const first = await settled(root, "Café");
      await root.getByRole("button", { name: "Order" }).click();
      const second = await settled(root, "Ordered");
      await root.getByRole("button", { name: "Leave" }).click();
      return [first, second, await settled(root, "Away")];
    },
  );
  expect(text).toMatch(/fetched\s+padded\s+importedimported\s+there and back.*rgb\(9, 8, 7\).*tea=green/s);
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
  Object.assign(home.pages, { "/": readFileSync(join(outDir, "index.html")), "/api/weather": "fair" });
  other.pages = {
    "/flag.svg": SVG,
    "/waves.svg": SVG,
    "/widget.js": 'export default "widget"',
    "/api/tide": "high",
    "/api/ships": "two ships",
    "/api/berth": (body) => body && `berth of ${JSON.parse(body).ship}`,
  };
  const text = await expectFaithful(
    context,
    ["proxy", "sites"],
    [home, other],
    `${home.origin}/`,
    async (root) => {
      const first = await settled(root, "Harbour");
      await root.getByRole("link", { name: "Ships" }).click();
      return [first, await settled(root, "Ships in port")];
    },
  );
  expect(text).toMatch(/worker: high\s+berth of Ada\s+berth of ada\s+fair\s+widget\s+stored.*two ships/s);
});

describe("a page that tries every way out", () => {
  /** `fresh` gives a window that the shim has never seen, so these get past it. */
  const attempts = (live) => `
    const live = atob("${btoa(live)}");
    const fresh = () => (document.body.append(document.createElement("iframe")), window[window.length - 1]);
    const put = (html) => { const { document } = fresh(); document.write(html); document.close(); };
    const ways = {
      img: () => put('<img src="' + live + '/img">'),
      frame: () => put('<iframe src="' + live + '/frame"></iframe><object data="' + live + '/object"></object>'),
      style: () => put('<link rel=stylesheet href="' + live + '/css"><script src="' + live + '/js"><\\/script><video src="' + live + '/video"></video>'),
      hints: () => put(["prefetch", "preconnect", "dns-prefetch", "prerender"].map((rel) => '<link rel=' + rel + ' href="' + live + "/" + rel + '">').join("")),
      fetch: () => fresh().fetch(live + "/fetch", { mode: "no-cors" }),
      beacon: () => fresh().navigator.sendBeacon(live + "/beacon"),
      events: () => new (fresh().EventSource)(live + "/events"),
      socket: () => new (fresh().WebSocket)(live.replace("http", "ws") + "/socket"),
      worker: () => new (fresh().Worker)(URL.createObjectURL(new Blob(['fetch("' + live + '/worker")']))),
      service: () => fresh().navigator.serviceWorker.register("/sw.js"),
      speculation: () => document.head.append(Object.assign(document.createElement("script"), { type: "speculationrules", text: JSON.stringify({ prefetch: [{ urls: [live + "/speculation"] }] }) })),
      rtc: () => document.body.append(Object.assign(document.createElement("iframe"), { src: "/rtc.svg" })),
      popup: () => fresh().open(live + "/popup"),
      form: () => put('<form action="' + live + '/form"></form><script>document.forms[0].submit()<\\/script>'),
      link: () => put('<a href="' + live + '/link" ping="' + live + '/ping" target=_blank></a><script>document.links[0].click()<\\/script>'),
      refresh: () => put('<meta http-equiv=refresh content="0;url=' + live + '/refresh">'),
      redirect: () => fetch("/redirect", { mode: "no-cors" }),
    };
    const leaving = {
      top: () => (top.location = live + "/top"),
      self: () => { navigation.dispatchEvent = () => {}; Event.prototype.preventDefault = () => {}; location.href = live + "/self"; },
    };
    const attempt = (all) => { for (const way of Object.values(all)) Promise.resolve().then(way).catch(() => {}); };
    onclick = () => { attempt(ways); setTimeout(() => attempt(leaving), 1500); };`;
  // An SVG document gets no shim either. In a blank frame, Chromium answers this attempt by ending the page.
  const rtcOf = ({
    udp,
  }) => `<svg xmlns="http://www.w3.org/2000/svg"><script>window.peer = new RTCPeerConnection({ iceServers: [{ urls: "stun:127.0.0.1:${udp}" }] });
    peer.createDataChannel(""); peer.setLocalDescription()</script></svg>`;
  const pageOf = ({ origin }) => `<!doctype html><body><h1>Escape</h1><script>${attempts(origin)}</script>`;
  const tryAll = async (root) => {
    await root.getByRole("heading").click();
    await sleep(3000);
  };

  test("gets out when nothing contains it", async (context) => {
    const live = await liveSite();
    const home = await liveSite();
    live.stop();
    home.pages = { "/": pageOf(live), "/rtc.svg": rtcOf(live) };
    const { page } = await openTab(context);
    await page.goto(home.origin);
    await tryAll(page);
    const ways = "img frame css fetch beacon events socket worker prefetch popup form? link refresh".split(
      " ",
    );
    expect(live.contacts).toEqual(expect.arrayContaining(["udp", ...ways.map((way) => `/${way}`)]));
  });

  test.for(["sites", "paths"])("reaches nothing through %s", async (front, context) => {
    const live = await liveSite();
    live.stop();
    const headers = [
      `Link: <${live.origin}/header>; rel=preconnect`,
      `Speculation-Rules: "${live.origin}/rules"`,
      `Content-Security-Policy: img-src 'none'; report-uri ${live.origin}/report`,
    ];
    const { url } = await replaying([
      [
        capture("http://example.com/", pageOf(live), { headers }),
        capture("http://example.com/rtc.svg", rtcOf(live), { type: "image/svg+xml" }),
        capture("http://example.com/sw.js", "", { type: "text/javascript" }),
        capture("http://example.com/redirect", "", {
          status: 302,
          headers: [`Location: ${live.origin}/redirect`],
        }),
      ],
    ]);
    await tryAll((await FRONTS[front](context, url, "http://example.com/")).root);
    expect(live.contacts).toEqual([]);
  });

  test("reaches nothing from screenshot, which uses the proxy", async (context) => {
    chromiumPath(context);
    const live = await liveSite();
    live.stop();
    const archive = warcFile([
      capture("https://example.com/", `${pageOf(live)}<script>attempt(ways)</script>`),
      capture("https://example.com/rtc.svg", rtcOf(live), { type: "image/svg+xml" }),
    ]);
    const { status, stderr } = await warcsmith(["screenshot", archive, "--png", folder()]);
    expect(status).toBe(0);
    expect(stderr).toBe("took 1 picture\n");
    expect(live.contacts).toEqual([]);
  });

  test.for(["sites", "paths"])(
    "reads neither the UI nor another collection through %s",
    async (front, context) => {
      const store = newStore();
      await store.ingest("c", warcFile([capture("http://example.com/", "<h1>Mine</h1>")]));
      await store.ingest("secret", warcFile([capture("http://example.com/", "<h1>Secret</h1>")]));
      const { url, port } = await replaying(store);
      const { root } = await FRONTS[front](context, url, "http://example.com/");
      const targets = [
        `${url}/`,
        `${url}/secret/cdx?url=*`,
        `${url}/secret/2024id_/http://example.com/`,
        `http://example.com.h.20241231235959-secret.localhost:${port}/`,
        "/secret/20241231235959mp_/http://example.com/",
      ];
      const got = await root.locator("h1").evaluate((_, urls) => {
        document.body.append(document.createElement("iframe"));
        const read = (one) =>
          window[0].fetch(new URL(one, location.href)).then(
            (response) => response.text(),
            () => "refused",
          );
        return Promise.all([location.href, ...urls].map(read));
      }, targets);
      expect(got[0]).toContain("Mine");
      expect(got.slice(1, -1)).toEqual(Array(4).fill("refused"));
      expect(got.at(-1)).not.toContain("Secret");
    },
  );

  test("does not run on the UI's origin, by id_ or as SVG", async (context) => {
    const live = await liveSite();
    live.stop();
    const script = `<script>document.documentElement.setAttribute("ran", "yes")</script>`;
    const { url } = await replaying([
      [
        capture(
          "http://example.com/",
          `${script}<img src="${live.origin}/img"><meta http-equiv=refresh content="0;url=${live.origin}/refresh">`,
          { headers: [`Refresh: 0;url=${live.origin}/header`] },
        ),
        capture("http://example.com/a.svg", `<svg xmlns="http://www.w3.org/2000/svg">${script}</svg>`, {
          type: "image/svg+xml",
        }),
      ],
    ]);
    const { page } = await openTab(context);
    for (const path of [
      "id_/http://example.com/",
      "id_/http://example.com/a.svg",
      "im_/http://example.com/a.svg",
      "js_/http://example.com/",
    ]) {
      await page.goto(`${url}/c/2024${path}`);
      await sleep(200);
      expect(await page.evaluate(() => [document.documentElement.getAttribute("ran"), origin]), path).toEqual(
        [null, "null"],
      );
    }
    expect(live.contacts).toEqual([]);
  });
});

test.for(["sites", "paths"])(
  "the banner follows the page, and steps between captures, through %s",
  async (front, context) => {
    const frames = '<frameset cols="50%,50%"><frame src="/menu"><frame name="main" src="/a"></frameset>';
    const { url } = await replaying([
      [
        capture(
          "https://example.com/",
          "<h1>Old</h1><script>document.cookie = `year=${new Date().getFullYear()}; expires=${new Date(Date.now() + 9e4).toUTCString()}`; document.title = document.cookie</script>",
          { date: "2020" },
        ),
        capture(
          "https://example.com/",
          '<h1>New</h1><a href="https://other.example/frames" target=_blank>Frames</a>',
        ),
        capture("https://other.example/frames", frames, { date: "2023-05-06" }),
        capture(
          "https://other.example/menu",
          '<a href="/b" target=main>B</a> <a href="/gone" target=_top>Gone</a>',
        ),
        ...["a", "b"].map((name) => capture(`https://other.example/${name}`, `<h1>${name}</h1>`)),
      ],
    ]);
    const { page, root } = await FRONTS[front](context, url, "https://example.com/");
    await page.getByText("2024-01-01 00:00:00 UTC").waitFor();
    await page.getByRole("link", { name: "Earlier" }).click();
    await root.getByText("Old").waitFor();
    await expect.poll(() => page.title()).toBe("year=2020");
    await page.getByRole("link", { name: "Later" }).click();
    await root.getByText("Frames").click();
    await page.getByText("2023-05-06 00:00:00 UTC").waitFor();
    expect(page.url()).toMatch(/\/https:\/\/other\.example\/frames$/);
    await root.frameLocator("frame >> nth=0").getByText("B", { exact: true }).click();
    await root.frameLocator("[name=main]").getByText("b", { exact: true }).waitFor();
    await root.frameLocator("frame >> nth=0").getByText("Gone").click();
    await root.getByRole("heading", { name: "Not archived" }).waitFor();
    await root.getByRole("link", { name: "https://other.example/a" }).click();
    await root.getByRole("heading", { name: "a", exact: true }).waitFor();
  },
);

test("browse opens Chromium on the proxy, and leaves no profile", async (context) => {
  chromiumPath(context);
  const live = await liveSite();
  live.stop();
  const page = `<img src="${live.origin}/img"><script>fetch("/seen?" + location.origin)</script>`;
  const store = newStore();
  const seen = warcFile([
    capture("https://example.com/seen?https://example.com", "", { type: "text/plain" }),
  ]);
  await store.ingest("c", [warcFile([capture("https://example.com/", page)]), seen], { inPlace: true });
  // Asking for that capture now gives an error, which shows that the page ran under its own URL.
  rmSync(seen);
  const TMPDIR = folder();
  const child = spawn(process.execPath, [BIN, "browse", "--store", store.location], {
    env: { ...process.env, TMPDIR, DISPLAY: await display(context) },
  });
  onTestFinished(() => child.kill());
  expect(String(await once(child.stderr, "data"))).toContain("is gone");
  child.kill("SIGINT");
  await once(child, "exit");
  expect(live.contacts).toEqual([]);
  expect(readdirSync(TMPDIR).filter((name) => name.startsWith("warcsmith"))).toEqual([]);
});

test("screenshot writes a picture of each page, at its own time", async (context) => {
  chromiumPath(context);
  const page = (date) => capture("https://example.com/", "<link rel=stylesheet href=/a.css>", { date });
  const style = (date, colour) =>
    capture("https://example.com/a.css", `body { background: ${colour} }`, { date, type: "text/css" });
  const archive = warcFile([
    page("2020"),
    style("2020", "red"),
    page("2024"),
    style("2024", "blue"),
    capture("https://example.com/no", "", { status: 404 }),
  ]);
  const cwd = folder();
  expect(
    (await warcsmith(["screenshot", archive, "-o", "shots.warc.gz", "--png", "png"], { cwd })).status,
  ).toBe(0);
  const shots = (await captured(join(cwd, "shots.warc.gz"))).records.filter(
    ({ type }) => type === "resource",
  );
  expect(shots.map(({ url, record }) => [url, record.date.getUTCFullYear()])).toEqual(
    [2020, 2024].map((year) => ["urn:screenshot:https://example.com/", year]),
  );
  expect(shots[0].block).not.toBe(shots[1].block);
  expect(readdirSync(join(cwd, "png")).map((name) => readFileSync(join(cwd, "png", name), "latin1"))).toEqual(
    shots.map(({ block }) => block),
  );
});
