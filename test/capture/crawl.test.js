import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test, vi } from "vitest";
import { file, folder, need, onPath, run, warcsmith } from "../support/system.js";
import { captured, crawled, expectValid, fakeNetwork, redirect, site } from "../support/web.js";

const links = (...paths) => paths.map((path) => `<a href="${path}">x</a>`).join("");
const gaps = (log) => log.slice(1).map(({ time }, i) => time - log[i].time);

const RICH = {
  "/": `<!doctype html><LINK REL="Stylesheet" href=main.css><link rel="shortcut icon" href="icon.png">
    <style>p { background: url( 'style-tag.png' ) } /* url(comment.png) */</style>
    <script type=module src="app.js"></script><script type=module>import "./inline.js"</script>
    <img src="a.png?x=1&amp;y=2" srcset="one.png 1x, two,2.png 2x"><picture><source srcset="wide.png 900w"></picture>
    <svg><title/><style/></svg><video src=film.mp4 poster=poster.png><track src=words.vtt></video><iframe src="frame.html"></iframe>
    <p style="background: url('inline.png')"><!-- <img src=comment.png> -->${links("page.html#top", "mailto:a@b", "dir/")}`,
  "/main.css": `@import "more.css"; @font-face { src: url(font.woff2) format("woff2") }`,
  "/more.css": "a { background: url(deep.png) }",
  "/app.js": `import { a } from "./lib.js"; import("./lazy.js"); const text = "import './string.js'";`,
  "/frame.html": `<meta http-equiv=Refresh content="0; URL=refreshed.html">`,
  "/page.html": `<base href="/base/"><img src=based.png>`,
  "/dir/": links("../page.html", "leaf.html"),
  "*": (request, reply) => reply.end(request.url),
};

test("saves a seed and all its assets, and follows no link", async (context) => {
  const { origin } = await site(RICH);
  const { paths, path } = await crawled({ seeds: [origin] });
  const assets = `a.png?x=1&y=2 app.js deep.png film.mp4 font.woff2 frame.html icon.png inline.js inline.png lazy.js lib.js
    main.css more.css one.png poster.png refreshed.html style-tag.png two,2.png wide.png words.vtt`;
  expect(paths).toEqual(["", ...assets.split(/\s+/)].map((name) => `/${name}`));
  await expectValid(context, path);
});

test("a mirror holds every URL that wget gets", async (context) => {
  need(context, onPath("wget"), "wget");
  const { origin, paths } = await site(RICH);
  const cwd = folder();
  await run("wget", ["--quiet", "--mirror", "--page-requisites", origin], { cwd });
  const wanted = paths();
  expect(wanted).toEqual(expect.arrayContaining(["/dir/leaf.html", "/base/based.png", "/robots.txt"]));
  expect((await warcsmith(["crawl", "--mirror", "--delay", 0, origin], { cwd })).status).toBe(0);
  expect((await captured(join(cwd, "out.warc.gz"))).paths).toEqual(expect.arrayContaining(wanted));
});

test("references are read in the page's charset", async () => {
  const { origin } = await site({
    "/": Buffer.from('<meta charset="windows-1252"><img src="é.png?é">', "latin1"),
  });
  expect((await crawled({ seeds: [origin] })).paths).toEqual(["/", "/%C3%A9.png?%E9"]);
});

describe("scope", () => {
  async function hostsOf(options) {
    const page = `${links("http://sub.a.test/1", "http://b.test/2", "/skip/3", "http://nota.test/4")}<img src="http://cdn.test/skip/5.png">`;
    const { origin } = await site({ "/": page });
    const { urls } = await crawled({
      seeds: ["http://www.a.test/"],
      network: fakeNetwork(origin, {}),
      ...options,
    });
    return urls.join().replace(/\D/g, "").split("").sort().join("");
  }

  test.for([
    [{}, "5"],
    [{ mirror: true }, "135"],
    [{ mirror: true, domains: ["B.test"] }, "25"],
    [{ mirror: true, reject: ["/skip/"] }, "15"],
    [{ mirror: true, accept: ["3$"] }, "35"],
  ])("%o", async ([options, expected]) => expect(await hostsOf(options)).toBe(expected));

  test("a comma inside a pattern is part of it", async () => {
    const { origin, paths } = await site({ "/": links("aa", "b", "c") });
    await warcsmith(["crawl", "--mirror", "--ignore-robots", "--reject", "/a{1,2}$, /b$", origin], {
      cwd: folder(),
    });
    expect(paths()).toEqual(["/", "/c"]);
  });

  test("no link, asset, redirect or sitemap entry reaches a private address", async () => {
    const { origin } = await site({
      "/": `${links("http://inner.a.test/")}<img src=/away><img src="http://169.254.169.254/a.png"><img src="http://[::1]/b.png">`,
      "/away": redirect("http://0x7f.1/"),
      "/map.xml": "<urlset><url><loc>http://10.9.9.9/</loc></url></urlset>",
    });
    const network = fakeNetwork(origin, { "inner.a.test": "192.168.1.1" });
    const options = {
      seeds: ["http://a.test/"],
      sitemaps: ["http://a.test/map.xml"],
      mirror: true,
      network,
      ignoreRobots: false,
    };
    const { reasons } = await crawled(options);
    expect(new Set(network.dialled)).toEqual(new Set(["93.184.216.34"]));
    expect(reasons.filter((reason) => reason.includes("private address")).length).toBe(5);
    await crawled({ ...options, domains: ["a.test", "inner.a.test"] });
    expect(new Set(network.dialled)).toEqual(new Set(["93.184.216.34", "192.168.1.1"]));
  });
});

describe("manners", () => {
  test("robots.txt is stored and obeyed, with its Crawl-delay", async () => {
    const { origin, log } = await site({
      "/robots.txt":
        "User-agent: *\nDisallow: /\n\nUser-agent: WarcSmith\nDisallow: /no\nAllow: /no/yes\nCrawl-delay: 0.3",
      "/": links("/no/a", "/%6eo/b", "/no/yes", "/ok"),
    });
    const { paths, reasons } = await crawled({ seeds: [origin], mirror: true, ignoreRobots: false });
    expect(paths).toEqual(["/", "/no/yes", "/ok", "/robots.txt"]);
    expect(reasons).toContain("robots.txt forbids it");
    expect(log.at(-1).time - log[0].time).toBeGreaterThan(600);
  });

  test("by default, no more than two requests are at a host at once", async () => {
    let active = 0;
    let most = 0;
    const slow = (_, reply) => {
      most = Math.max(most, ++active);
      setTimeout(() => reply.end(String(active--)), 200);
    };
    const { origin } = await site({ "/": links(..."abcdef".split("")), "*": slow });
    await crawled({ seeds: [origin], mirror: true });
    expect(most).toBe(2);
  });

  test("it waits as Retry-After says, and tries again after a dropped connection", async () => {
    const answers = [
      (_, reply) => reply.writeHead(429, { "Retry-After": 2, Connection: "close" }).end(),
      (request) => request.socket.destroy(),
      (_, reply) => reply.end("at last"),
    ];
    const { origin, log } = await site({ "/": (...args) => answers.shift()(...args) });
    const { summary, text } = await crawled({ seeds: [origin] });
    expect(gaps(log)[0]).toBeGreaterThan(1900);
    expect(summary).toMatchObject({ captured: 1, failed: 0 });
    expect(text).toContain("at last");
  });

  test("cookies are kept, and stored as they are in an anonymous crawl", async () => {
    const gate = (request, reply) =>
      request.headers.cookie
        ? reply.end("inside")
        : redirect("/", { "Set-Cookie": "seen=yes" })(request, reply);
    const { text } = await crawled({ seeds: [(await site({ "/": gate })).origin] });
    expect(text).toMatch(/Set-Cookie: seen=yes.*inside.*Cookie: seen=yes/s);
  });

  test("a password in a seed's query is masked, with the cookie that it earns", async () => {
    const { origin } = await site({ "/?password=hunter2": redirect("/in", { "Set-Cookie": "sid=hunter2" }) });
    const { text, paths } = await crawled({ seeds: [`${origin}/?password=hunter2`] });
    expect(paths).toEqual(["/?password=masked", "/in"]);
    expect(text).not.toContain("hunter2");
  });

  test("a user's credentials go to the seed's origin alone, and are masked", async () => {
    const other = await site();
    const { origin, log } = await site({ "/": `<img src="${other.origin}/a.png">` });
    const { text } = await crawled({ seeds: [origin], headers: { Authorization: "hunter2", From: "me" } });
    expect(log[0].headers.authorization).toBe("hunter2");
    expect(other.log[0].headers.authorization).toBeUndefined();
    expect(other.log[0].headers.from).toBe("me");
    expect(text).not.toContain("hunter2");
  });
});

describe("traps and limits", () => {
  test.for([
    [{ "*": links("a/b/") }, "the path repeats itself"],
    [{ "*": ({ url }, reply) => reply.end(links(url + "x".repeat(500))) }, "the URL is over 4096 characters"],
    [{ "/": redirect("/a"), "/a": redirect("/") }, "the redirects form a loop"],
    [{ "*": (request, reply) => redirect(`${request.url}x`)(request, reply) }, "more than 20 redirects"],
  ])("trap %#", async ([pages, reason]) => {
    expect((await crawled({ seeds: [(await site(pages)).origin], mirror: true })).reasons).toEqual([reason]);
  });

  test("the depth is that of the shortest way, even if that is found last", async () => {
    const { origin, pages, paths } = await site({
      "/": links("slow", "a"),
      "/a": links("b"),
      "/b": links("c"),
      "/c": links("leaf"),
    });
    pages["/slow"] = async (_, reply) => {
      await vi.waitFor(() => expect(paths()).toContain("/c"), 30_000);
      setTimeout(() => reply.end(links("c")), 200);
    };
    expect((await crawled({ seeds: [origin], mirror: true, maxDepth: 3 })).paths).toContain("/leaf");
  });

  test("an asset that was first seen as a link escapes the page limit", async () => {
    const { origin } = await site({ "/": links("two", "big.png"), "/two": "<img src=big.png>" });
    expect((await crawled({ seeds: [origin], mirror: true, maxPages: 2 })).paths).toEqual([
      "/",
      "/big.png",
      "/two",
    ]);
  });

  test("the byte limit cuts a response that never ends", async () => {
    const { origin } = await site({ "/": (_, reply) => reply.write("x".repeat(5000)) });
    expect((await crawled({ seeds: [origin], maxBytes: 1000 })).responses[0].block.length).toBe(1000);
  });

  const endless = ({ url }, reply) =>
    reply.end(url.endsWith("png") ? "" : `${links(`/${Number(url.slice(1)) + 1}`)}<img src="${url}.png">`);

  test.for([{ maxDepth: 1 }, { maxPages: 2 }])("%o keeps the last page's assets", async (limit) => {
    const { paths } = await crawled({
      seeds: [`${(await site({ "*": endless })).origin}/0`],
      mirror: true,
      ...limit,
    });
    expect(paths).toEqual(["/0", "/0.png", "/1", "/1.png"]);
  });

  test.for([
    [{ maxBytes: 2000 }, "the byte limit was reached"],
    [{ maxDuration: 1000 }, "the time limit was reached"],
  ])("%o", async ([limit, reason]) => {
    const { reasons, summary } = await crawled({
      seeds: [`${(await site({ "*": endless })).origin}/0`],
      mirror: true,
      ...limit,
    });
    expect(reasons).toEqual([reason]);
    expect(summary.failedSeeds).toBe(0);
  });
});

test("sitemaps: an index, gzip and a file", async () => {
  const { origin, pages } = await site();
  const urlset = (name) => `<?xml version="1.0"?><urlset><url><loc> ${origin}/${name} </loc></url></urlset>`;
  pages["/index.xml"] =
    `<sitemapindex><sitemap><loc><![CDATA[${origin}/map.xml.gz]]></loc></sitemap></sitemapindex>`;
  pages["/map.xml.gz"] = gzipSync(urlset("a?b&amp;c"));
  const { paths } = await crawled({ sitemaps: [`${origin}/index.xml`, file(urlset("local"))] });
  expect(paths).toEqual(["/a?b&c", "/index.xml", "/local", "/map.xml.gz"]);
});

test("payloads of an earlier crawl become revisits", async () => {
  const { origin, pages } = await site({ "/": "<img src=a.png>", "/a.png": "picture" });
  const first = await crawled({ seeds: [origin] });
  pages["/"] += "changed";
  const { responses } = await crawled({ seeds: [origin], dedupeAgainst: first.path });
  expect(responses.map(({ type }) => type)).toEqual(["response", "revisit"]);
});

test("the summary names what failed and was skipped, a lost seed exits 1, and an output is not replaced", async () => {
  const { origin } = await site({
    "/": links("/gone", "http://elsewhere.test/"),
    "/drop": (request) => request.socket.destroy(),
  });
  const cwd = folder();
  const args = [
    "crawl",
    "--mirror",
    "--retries",
    0,
    "--delay",
    0,
    origin,
    "--url",
    `${origin}/drop`,
    "-o",
    "site.wacz",
  ];
  const { status, stderr } = await warcsmith(args, { cwd });
  expect(status).toBe(1);
  expect(stderr).toMatch(/another domain\n.*elsewhere\.test/);
  expect(stderr).toMatch(/answered 404\n.*\/gone/);
  expect(stderr).toMatch(/without answering\n.*\/drop/);
  expect((await captured(join(cwd, "site.wacz"))).paths).toEqual(["/", "/gone", "/robots.txt"]);
  expect((await warcsmith(args, { cwd })).stderr).toMatch(/site\.wacz.*exists/);
});
