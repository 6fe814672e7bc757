// What a crawl finds in pages, stylesheets and scripts.
import { join } from "node:path";
import { expect, test } from "vitest";
import { folder, need, onPath, run, warcsmith } from "../support/system.js";
import { captured, crawled, expectValid, site } from "../support/web.js";
import { links } from "./capturing.js";

const SITE_WITH_ASSETS = {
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

test("a crawl saves a seed and all its assets, and follows no link", async (context) => {
  const { origin } = await site(SITE_WITH_ASSETS);
  const { paths, path } = await crawled({ seeds: [origin] });
  expect(paths).toEqual([
    "/",
    "/a.png?x=1&y=2",
    "/app.js",
    "/deep.png",
    "/film.mp4",
    "/font.woff2",
    "/frame.html",
    "/icon.png",
    "/inline.js",
    "/inline.png",
    "/lazy.js",
    "/lib.js",
    "/main.css",
    "/more.css",
    "/one.png",
    "/poster.png",
    "/refreshed.html",
    "/style-tag.png",
    "/two,2.png",
    "/wide.png",
    "/words.vtt",
  ]);
  await expectValid(context, path);
});

test("a mirror holds every URL that wget gets", async (context) => {
  need(context, onPath("wget"), "wget");
  const { origin, paths } = await site(SITE_WITH_ASSETS);
  const cwd = folder();
  await run("wget", ["--quiet", "--mirror", "--page-requisites", origin], { cwd });
  const wgetPaths = paths();
  expect(wgetPaths).toEqual(expect.arrayContaining(["/dir/leaf.html", "/base/based.png", "/robots.txt"]));

  const { status, stderr } = await warcsmith(["crawl", "--mirror", "--delay", 0, origin], { cwd });
  expect(status, stderr).toBe(0);
  const archive = await captured(join(cwd, "out.warc.gz"));
  expect(archive.paths).toEqual(expect.arrayContaining(wgetPaths));
});

test("references are read in the page's charset", async () => {
  const { origin } = await site({
    "/": Buffer.from('<meta charset="windows-1252"><img src="é.png?é">', "latin1"),
  });
  const { paths } = await crawled({ seeds: [origin] });
  expect(paths).toEqual(["/", "/%C3%A9.png?%E9"]);
});

test("an asset that an earlier crawl has stored becomes a revisit", async () => {
  const { origin, pages } = await site({ "/": "<img src=a.png>", "/a.png": "picture" });
  const earlier = await crawled({ seeds: [origin] });
  pages["/"] += "changed";
  const { responses } = await crawled({ seeds: [origin], dedupeAgainst: earlier.path });
  expect(responses.map(({ type }) => type)).toEqual(["response", "revisit"]);
});
