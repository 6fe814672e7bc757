import { spawn } from "node:child_process";
import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";
import { onTestFinished } from "vitest";
import { openStore } from "warcsmith/archive";
import { serve } from "warcsmith/replay";
import { gzip, httpBlock, join, response } from "./archives.js";
import { BIN, file, folder, need, onPath } from "./system.js";

/** A response record. `date` is as much of an ISO date as matters. */
export const capture = (
  url,
  body = url,
  { date = "2024", type = "text/html", status = 200, headers = [], fields } = {},
) =>
  response(
    httpBlock(body, [...(type ? [`Content-Type: ${type}`] : []), ...headers], `HTTP/1.1 ${status} X`),
    {
      url,
      fields: { "WARC-Date": date + "0000-01-01T00:00:00Z".slice(date.length), ...fields },
    },
  );

export const warcFile = (records, name = "a.warc.gz") =>
  file(join(records.flat().map((one) => (name.endsWith(".gz") ? gzip(one) : one))), name);

export function newStore() {
  const store = openStore(folder());
  onTestFinished(() => store.close());
  return store;
}

/** An HTTP request with any Host and any target, which `fetch` does not allow. Text is one character a byte. */
export function ask(origin, path, { body, ...options } = {}) {
  return new Promise((resolve, reject) => {
    const sent = httpRequest(origin, { path, agent: false, ...options }, (reply) =>
      reply.toArray().then((chunks) => {
        const bytes = Buffer.concat(chunks);
        resolve({ status: reply.statusCode, headers: reply.headers, bytes, text: bytes.toString("latin1") });
      }, reject),
    );
    sent.on("error", reject).end(body);
  });
}

/** Serves a store, or files as the collection `c`. A file is a path or a list of records. */
export async function replaying(files, options) {
  const store = Array.isArray(files) ? newStore() : files;
  if (store !== files)
    await store.ingest(
      "c",
      files.map((one) => (typeof one === "string" ? one : warcFile(one))),
    );
  const errors = [];
  const server = await serve(store, { port: 0, onError: (error) => errors.push(error), ...options });
  onTestFinished(() => server.close());
  return {
    store,
    server,
    errors,
    url: server.url,
    port: new URL(server.url).port,
    get: (path, more) => ask(server.url, path, more),
  };
}

/** Starts `warcsmith serve`, and waits for the URL that it prints. */
export async function serveCommand(args, options) {
  const child = spawn(process.execPath, [BIN, "serve", "--port", "0", ...args], options);
  onTestFinished(() => child.kill());
  const [line] = await once(createInterface({ input: child.stdout }), "line");
  return { child, url: line.replace(/\/$/, "") };
}

export function chromiumPath(context) {
  const path = process.env.BROWSER ?? onPath("chromium");
  need(context, path, "Chromium");
  return path;
}

/** A tab of a Chromium that can reach loopback alone. Without `subdomains`, it resolves names as Safari does. */
export async function openTab(context, { subdomains = true, args = [], launch, ...options } = {}) {
  const rules = `MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost${subdomains ? ", EXCLUDE *.localhost" : ""}`;
  const browser = await chromium.launch({
    executablePath: chromiumPath(context),
    args: [`--host-resolver-rules=${rules}`, ...args],
    ...launch,
  });
  onTestFinished(() => browser.close());
  const page = await (await browser.newContext(options)).newPage();
  page.setDefaultTimeout(20_000);
  const errors = [];
  page.on(
    "console",
    (message) => message.type() === "error" && errors.push(`${message.text()} ${message.location().url}`),
  );
  page.on("pageerror", (error) => errors.push(error.message));
  return { page, errors };
}

/** A tab behind a proxy. */
export const openProxiedTab = (context, proxy) =>
  openTab(context, { launch: { proxy: { server: proxy, bypass: "<-loopback>" } }, ignoreHTTPSErrors: true });
