// Builds small collections, serves them, and sends requests to the server.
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

/** A response record. `date` is the start of an ISO date, such as "2024-03". The body is the URL by default. */
export function capture(url, body = url, options = {}) {
  const { date = "2024", type = "text/html", status = 200, headers = [], fields } = options;
  const allHeaders = type ? [`Content-Type: ${type}`, ...headers] : headers;
  const fullDate = date + "0000-01-01T00:00:00Z".slice(date.length);
  return response(httpBlock(body, allHeaders, `HTTP/1.1 ${status} X`), {
    url,
    fields: { "WARC-Date": fullDate, ...fields },
  });
}

/** Writes records to a temporary file, which is compressed if its name ends in `.gz`. Returns its path. */
export function warcFile(records, name = "a.warc.gz") {
  const members = records.flat().map((record) => (name.endsWith(".gz") ? gzip(record) : record));
  return file(join(members), name);
}

/** An empty store, which is closed when the test ends. */
export function newStore() {
  const store = openStore(folder());
  onTestFinished(() => store.close());
  return store;
}

/** Sends a request with any Host header and any target, which `fetch` does not allow. `text` is decoded as Latin-1. */
export async function ask(origin, path, { body, ...options } = {}) {
  const reply = await new Promise((resolve, reject) => {
    httpRequest(origin, { path, agent: false, ...options }, resolve)
      .on("error", reject)
      .end(body);
  });
  const bytes = Buffer.concat(await reply.toArray());
  return { status: reply.statusCode, headers: reply.headers, bytes, text: bytes.toString("latin1") };
}

async function storeWith(files) {
  const store = newStore();
  const paths = files.map((pathOrRecords) =>
    typeof pathOrRecords === "string" ? pathOrRecords : warcFile(pathOrRecords),
  );
  await store.ingest("c", paths);
  return store;
}

/** Serves a store, or a list of files as the collection `c`. Each file is a path or a list of records. */
export async function replaying(storeOrFiles, options) {
  const store = Array.isArray(storeOrFiles) ? await storeWith(storeOrFiles) : storeOrFiles;
  const errors = [];
  const server = await serve(store, { port: 0, onError: (error) => errors.push(error), ...options });
  onTestFinished(() => server.close());
  return {
    store,
    server,
    errors,
    url: server.url,
    port: new URL(server.url).port,
    get: (path, requestOptions) => ask(server.url, path, requestOptions),
  };
}

/** Like `replaying`, with functions that call the JSON API of the collection `c`. */
export async function servingApi(files) {
  const served = await replaying(files);
  const call = (name, parameters) => served.get(`/_/api/c/${name}?${new URLSearchParams(parameters)}`);
  const api = async (name, parameters) => JSON.parse((await call(name, parameters)).bytes);
  const idsOf = async (url) => (await api("history", { url })).captures.map(({ id }) => id);
  return { ...served, call, api, idsOf };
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

/** Opens a tab in a Chromium that can only reach loopback. Without `subdomains`, it resolves names as Safari does. */
export async function openTab(context, { subdomains = true, args = [], launch, ...options } = {}) {
  const rules = ["MAP * ~NOTFOUND", "EXCLUDE 127.0.0.1", "EXCLUDE localhost"];
  if (subdomains) rules.push("EXCLUDE *.localhost");
  const browser = await chromium.launch({
    executablePath: chromiumPath(context),
    args: [`--host-resolver-rules=${rules.join(", ")}`, ...args],
    ...launch,
  });
  onTestFinished(() => browser.close());
  const browserContext = await browser.newContext(options);
  const page = await browserContext.newPage();
  page.setDefaultTimeout(20_000);
  const errors = [];
  page.on("console", (message) => {
    if (message.type() === "error") errors.push(`${message.text()} ${message.location().url}`);
  });
  page.on("pageerror", (error) => errors.push(error.message));
  return { page, errors };
}

/** Opens a tab that sends every request through a proxy. */
export const openProxiedTab = (context, proxy) =>
  openTab(context, { launch: { proxy: { server: proxy, bypass: "<-loopback>" } }, ignoreHTTPSErrors: true });
