// Web servers on loopback for the tests of capturing and crawling, and ways to inspect the archives that result.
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

const TYPES_BY_EXTENSION = {
  css: "text/css",
  js: "text/javascript",
  png: "image/png",
  txt: "text/plain",
  xml: "text/xml",
};

/**
 * Makes a request handler from an object that maps each path to a body or to a handler. The key "*" stands for any
 * other path. Each request is added to `log`.
 */
export const pages =
  (byPath, log = []) =>
  (request, response) => {
    log.push({ url: request.url, headers: request.headers, time: Date.now() });
    const page = byPath[request.url] ?? byPath["*"];
    if (typeof page === "function") return page(request, response);
    if (page === undefined) return response.writeHead(404).end();
    const type = TYPES_BY_EXTENSION[request.url.split(".").at(-1)] ?? "text/html";
    return response.writeHead(200, { "Content-Type": type }).end(page);
  };

/** Makes a request handler that responds with a 302 to `location`. */
export const redirect = (location, headers) => (_, response) =>
  response.writeHead(302, { Location: location, ...headers }).end();

/** Serves `pages(byPath)` on loopback. A test can add to the result's `pages` while the server runs. */
export async function site(byPath = {}) {
  const log = [];
  const origin = await serve(pages(byPath, log));
  return { origin, log, pages: byPath, paths: () => log.map(({ url }) => url).sort() };
}

/** Starts a server on loopback, and closes it and its connections when the test ends. */
async function listen(server) {
  const sockets = [];
  server.on("connection", (socket) => {
    socket.on("error", () => {});
    sockets.push(socket);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return { port: server.address().port, sockets };
}

/** Starts a TCP server that calls `respond(socket, text)` for each chunk it receives, so a test can send any bytes. */
export async function rawServer(respond) {
  const requests = [];
  const server = createServer({ noDelay: true }, (socket) => {
    socket.on("data", (bytes) => {
      const request = bytes.toString("latin1");
      requests.push(request);
      respond(socket, request);
    });
  });
  const { port, sockets } = await listen(server);
  return { origin: `http://127.0.0.1:${port}`, requests, sockets };
}

/** Starts an HTTPS server with a certificate for `host`. The result's `ca` is what a client has to trust. */
export async function secureServer(handler, host = "127.0.0.1") {
  const authority = await Authority.temporary();
  const server = createHttpsServer(await authority.credentialsFor(host), handler);
  const { port } = await listen(server);
  return { origin: `https://127.0.0.1:${port}`, ca: authority.certificate, server };
}

const PUBLIC_ADDRESS = "93.184.216.34";

/**
 * Makes a fake `network` option. A host resolves to its entry in `addressesByHost`, or else to a public address.
 * Whatever address is dialled is noted in `dialled`, and the connection goes to the loopback server at `origin`.
 */
export function fakeNetwork(origin, addressesByHost) {
  const dialled = [];
  return {
    dialled,
    resolve: async (host) => [addressesByHost[host] ?? PUBLIC_ADDRESS].flat(),
    connect(addresses) {
      dialled.push(...addresses);
      return connect(Number(new URL(origin).port), "127.0.0.1");
    },
  };
}

/** Reads one archive or several, and expects no damage. The result's `text` has every header and block, for searching. */
export async function captured(path) {
  const files = [path].flat();
  const results = await Promise.all(files.map((file) => read(file)));
  expect(results.flatMap(({ damage }) => damage)).toEqual([]);
  const records = results.flatMap((result) => result.records);
  const ofTypes = (...types) => records.filter(({ type }) => types.includes(type));
  const responses = ofTypes("response", "revisit");
  const urls = responses.map(({ url }) => url).sort();
  const paths = urls.map((url) => url.slice(new URL(url).origin.length));
  const text = records.map(({ record, block }) => [...record.headers].join("\n") + block).join("\n");
  return { path, records, responses, requests: ofTypes("request"), urls, paths, text };
}

/** Passes the writer of a new archive to `work`, and returns what was captured in it. */
export async function recording(work) {
  const path = join(folder(), "out.warc.gz");
  const writer = createWarc(path);
  await work(writer);
  await writer.close();
  return captured(path);
}

/** Runs a crawl without delays or robots.txt, and returns its summary together with what it captured. */
export async function crawled(options) {
  const output = join(folder(), "out.warc.gz");
  const summary = await crawl({ output, delay: 0, ignoreRobots: true, ...options });
  const reasons = [...summary.failures, ...summary.skipped].map(({ reason }) => reason);
  return { summary, reasons, ...(await captured(summary.files)), path: summary.files[0] };
}

/** Expects jwarc to find the archives valid. */
export async function expectValid(context, ...paths) {
  const { status, stderr, stdout } = await jwarc(context)(["validate", ...paths]);
  expect(status, stdout + stderr).toBe(0);
}
