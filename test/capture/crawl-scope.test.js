// Where a crawl starts, and which links it follows.
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { file, folder, warcsmith } from "../support/system.js";
import { crawled, fakeNetwork, site } from "../support/web.js";
import { links } from "./capturing.js";

const SEED = "http://www.a.test/";
const SAME_HOST = "http://www.a.test/skip/page";
const SUBDOMAIN = "http://sub.a.test/sub";
const OTHER_DOMAIN = "http://b.test/other";
const SIMILAR_DOMAIN = "http://nota.test/similar";
const IMAGE = "http://cdn.test/skip/image.png";

test.for([
  { rule: "by default no link is followed", options: {}, followed: [] },
  { rule: "mirror follows the seed's domain", options: { mirror: true }, followed: [SAME_HOST, SUBDOMAIN] },
  {
    rule: "domains replaces the seed's",
    options: { mirror: true, domains: ["B.test"] },
    followed: [OTHER_DOMAIN],
  },
  {
    rule: "reject drops matching links",
    options: { mirror: true, reject: ["/skip/"] },
    followed: [SUBDOMAIN],
  },
  {
    rule: "accept keeps matching links",
    options: { mirror: true, accept: ["page$"] },
    followed: [SAME_HOST],
  },
])("$rule, and assets are fetched from anywhere", async ({ options, followed }) => {
  const page = `${links(SUBDOMAIN, OTHER_DOMAIN, SAME_HOST, SIMILAR_DOMAIN)}<img src="${IMAGE}">`;
  const { origin } = await site({ "/": page });
  const { urls } = await crawled({ seeds: [SEED], network: fakeNetwork(origin, {}), ...options });
  expect(urls).toEqual([SEED, IMAGE, ...followed].sort());
});

test("a comma inside a pattern does not end it", async () => {
  const { origin, paths } = await site({ "/": links("aa", "b", "c") });
  await warcsmith(["crawl", "--mirror", "--ignore-robots", "--reject", "/a{1,2}$, /b$", origin], {
    cwd: folder(),
  });
  expect(paths()).toEqual(["/", "/c"]);
});

test("seeds come from a sitemap index, a gzipped sitemap and a sitemap file", async () => {
  const { origin, pages } = await site();
  const sitemapOf = (path) =>
    `<?xml version="1.0"?><urlset><url><loc> ${origin}${path} </loc></url></urlset>`;
  pages["/index.xml"] =
    `<sitemapindex><sitemap><loc><![CDATA[${origin}/map.xml.gz]]></loc></sitemap></sitemapindex>`;
  pages["/map.xml.gz"] = gzipSync(sitemapOf("/a?b&amp;c"));
  const { paths } = await crawled({ sitemaps: [`${origin}/index.xml`, file(sitemapOf("/local"))] });
  expect(paths).toEqual(["/a?b&c", "/index.xml", "/local", "/map.xml.gz"]);
});
