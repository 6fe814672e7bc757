// Serves the documentation site from memory, and sends its port to the parent process. The path / links to every
// page, and each path under /many/ links to a thousand new ones.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { MEDIA_TYPES, SITE_HOST, sitePaths } from "../input.js";

const LINKS_PER_GENERATED_PAGE = 1000;

const root = process.argv[2];
const linkPage = (paths) => Buffer.from(paths.map((path) => `<a href="${path}">page</a>\n`).join(""));
const pagePaths = sitePaths(root).filter((path) => path.endsWith(".html"));
const bodies = new Map([["/", linkPage(pagePaths)]]);

function bodyOf(path) {
  if (path.startsWith("/many/")) {
    const linkedPath = (_, index) => `${path}-${index}-an-article-of-the-usual-length`;
    return linkPage(Array.from({ length: LINKS_PER_GENERATED_PAGE }, linkedPath));
  }
  try {
    if (!bodies.has(path)) bodies.set(path, readFileSync(join(root, decodeURIComponent(path))));
  } catch {
    return undefined;
  }
  return bodies.get(path);
}

function mediaTypeOf(path) {
  const extension = extname(path);
  if (!extension) return "text/html";
  return MEDIA_TYPES[extension] ?? "application/octet-stream";
}

const server = createServer((request, reply) => {
  const path = new URL(request.url, "http://site").pathname;
  // This server is also the crawler's proxy for other hosts. It answers those requests with 404.
  const isProxyRequest = !request.url.startsWith("/");
  const body = isProxyRequest ? undefined : bodyOf(path);
  reply.writeHead(body ? 200 : 404, {
    "Content-Type": mediaTypeOf(path),
    "Content-Length": body?.length ?? 0,
  });
  reply.end(body);
});
server.listen(0, SITE_HOST, () => process.send(server.address().port));
process.on("disconnect", () => process.exit());
