import { once } from "node:events";
import { createServer as createHttpsServer } from "node:https";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { createWarc } from "warcsmith";
import { crawl } from "warcsmith/capture";
import { Authority } from "../../src/net/authority.js";
import { read } from "./read.js";
import { folder, jwarc, serve } from "./system.js";

const TYPES = {
  css: "text/css",
  js: "text/javascript",
  png: "image/png",
  txt: "text/plain",
  xml: "text/xml",
};

/** A handler for some pages by path. A page is its body, or a handler. `log` gets each request. */
export const pages =
  (byPath, log = []) =>
  (request, reply) => {
    log.push({ url: request.url, headers: request.headers, time: Date.now() });
    const page = byPath[request.url] ?? byPath["*"];
    if (typeof page === "function") return page(request, reply);
    if (page === undefined) return reply.writeHead(404).end();
    const type = TYPES[request.url.split(".").at(-1)] ?? "text/html";
    return reply.writeHead(200, { "Content-Type": type }).end(page);
  };

export const redirect = (location, headers) => (_, reply) =>
  reply.writeHead(302, { Location: location, ...headers }).end();

/** A site on loopback. Its pages may be added to later. */
export async function site(byPath = {}) {
  const log = [];
  const origin = await serve(pages(byPath, log));
  return { origin, log, pages: byPath, paths: () => log.map(({ url }) => url).sort() };
}

async function listen(server) {
  const sockets = [];
  server.on("connection", (socket) => sockets.push(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return { port: server.address().port, sockets };
}

/** A server that answers each request's bytes with whatever `answer` writes. */
export async function rawServer(answer) {
  const requests = [];
  const { port, sockets } = await listen(
    createServer({ noDelay: true }, (socket) =>
      socket.on("data", (bytes) => answer(socket, requests[requests.push(bytes.toString("latin1")) - 1])),
    ),
  );
  return { origin: `http://127.0.0.1:${port}`, requests, sockets };
}

/** An HTTPS server, and the certificate of the authority that vouches for it. */
export async function secureServer(handler, name = "127.0.0.1") {
  const authority = await Authority.temporary();
  const server = createHttpsServer(await authority.credentialsFor(name), handler);
  const { port } = await listen(server);
  return { origin: `https://127.0.0.1:${port}`, ca: authority.certificate, server };
}

/** A stand-in for the network. Whatever address is dialled, the connection goes to the server at `origin`. */
export function fakeNetwork(origin, addresses) {
  const dialled = [];
  return {
    dialled,
    resolve: async (host) => [addresses[host] ?? "93.184.216.34"].flat(),
    connect(chosen) {
      dialled.push(...chosen);
      return connect(Number(new URL(origin).port), "127.0.0.1");
    },
  };
}

/** The records of archives that must be undamaged. */
export async function captured(path) {
  const results = await Promise.all((Array.isArray(path) ? path : [path]).map((one) => read(one)));
  expect(results.flatMap(({ damage }) => damage)).toEqual([]);
  const records = results.flatMap((result) => result.records);
  const of = (...types) => records.filter(({ type }) => types.includes(type));
  const responses = of("response", "revisit");
  const urls = responses.map(({ url }) => url).sort();
  const paths = urls.map((url) => url.slice(new URL(url).origin.length));
  const text = records.map(({ record, block }) => [...record.headers].join("\n") + block).join("\n");
  return { path, records, responses, requests: of("request"), urls, paths, text };
}

/** What some work writes to a new archive. */
export async function recording(work) {
  const path = join(folder(), "out.warc.gz");
  const writer = createWarc(path);
  await work(writer);
  await writer.close();
  return captured(path);
}

/** A crawl with no delay, and its archive. */
export async function crawled(options) {
  const output = join(folder(), "out.warc.gz");
  const summary = await crawl({ output, delay: 0, ignoreRobots: true, ...options });
  const reasons = [...summary.failures, ...summary.skipped].map(({ reason }) => reason);
  return { summary, reasons, ...(await captured(summary.files)), path: summary.files[0] };
}

export async function expectValid(context, ...paths) {
  const { status, stderr, stdout } = await jwarc(context)(["validate", ...paths]);
  expect(status, stdout + stderr).toBe(0);
}
