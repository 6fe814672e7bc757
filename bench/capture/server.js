// Serves the benchmark's site from memory. / links to every page, and each /many/N links to a thousand more.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { pathsOf, SITE_HOST, TYPES } from "../input.js";

const root = process.argv[2];
const links = (paths) => Buffer.from(paths.map((path) => `<a href="${path}">page</a>\n`).join(""));
const files = new Map([["/", links(pathsOf(root).filter((path) => path.endsWith(".html")))]]);

function bodyOf(path) {
  if (path.startsWith("/many/"))
    return links(Array.from({ length: 1000 }, (_, i) => `${path}-${i}-an-article-of-the-usual-length`));
  try {
    if (!files.has(path)) files.set(path, readFileSync(join(root, decodeURIComponent(path))));
  } catch {
    return undefined;
  }
  return files.get(path);
}

const server = createServer((request, reply) => {
  const path = new URL(request.url, "http://site").pathname;
  // It is also the proxy for assets on other hosts, which it does not have.
  const body = request.url.startsWith("/") ? bodyOf(path) : undefined;
  const type = extname(path) ? (TYPES[extname(path)] ?? "application/octet-stream") : "text/html";
  reply.writeHead(body ? 200 : 404, { "Content-Type": type, "Content-Length": body?.length ?? 0 }).end(body);
}).listen(0, SITE_HOST, () => process.send(server.address().port));
process.on("disconnect", () => process.exit());
