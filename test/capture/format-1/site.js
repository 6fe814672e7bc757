// The site and the options of the interrupted crawl in this folder.
//
// out.warc.gz.frontier and out.warc.gz.open were written by commit c9db575, whose frontier has format 1. It ran `crawl`
// with `OPTIONS` against `PAGES`, through a fake network with `ADDRESSES`, and was interrupted when it requested /stop.
const redirect = (location, headers) => (_, reply) =>
  reply.writeHead(302, { Location: location, ...headers }).end();

export const ADDRESSES = { "inner.test": "10.0.0.1" };

export const OPTIONS = {
  seeds: ["http://a.test/", "http://a.test/private/seed"],
  sitemaps: ["http://a.test/map.xml", "http://a.test/missing.xml"],
  mirror: true,
  reject: ["/rejected"],
  ignoreRobots: false,
  proxy: false,
  concurrency: 1,
  delay: 0,
  retries: 0,
  // This is just enough for every page, as long as sitemaps, redirect targets and requeued URLs do not count.
  maxPages: 11,
};

export const PAGES = {
  "/robots.txt": "User-agent: *\nDisallow: /private/",
  "/map.xml": "<urlset><url><loc>http://a.test/mapped</loc></url></urlset>",
  "/": `<img src=first.png><img src="http://inner.test/x.png">
    <a href=gone></a><a href=dropped></a><a href=loop-a></a><a href=gate></a><a href=gallery></a><a href=moved></a>
    <a href=stop></a><a href=large.png></a><a href=last></a>
    <a href=rejected></a><a href="http://elsewhere.test/"></a><a href=x/x/x/x/x></a>`,
  "/mapped": "a page from the sitemap",
  "/first.png": "the same picture",
  "/dropped": (request) => request.socket.destroy(),
  // These three have been fetched at the interruption, and their targets are queued.
  "/loop-a": redirect("/loop-b"),
  "/moved": redirect("/target"),
  "/gate": redirect("/set-cookie", { "Set-Cookie": "seen=yes" }),
  "/loop-b": redirect("/loop-a"),
  "/target": "the target of a redirect",
  // It returns to /gate, which is allowed once because a cookie was set on the way.
  "/set-cookie": redirect("/gate"),
  // It makes the link to large.png an asset, which is queued again.
  "/gallery": "<img src=large.png>",
  "/large.png": "a large picture",
  "/stop": "<img src=second.png><a href=extra></a>",
  "/second.png": "the same picture",
  "/last": "the last page that the seed links to",
  "/extra": "a page that is found after the interruption",
};
