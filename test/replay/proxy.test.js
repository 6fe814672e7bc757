// Replay through the proxy, with clients that are not browsers.
import { join } from "node:path";
import { expect, test } from "vitest";
import { ask, capture, newStore, replaying, serveCommand, warcFile } from "../support/replay.js";
import { folder, need, onPath, run } from "../support/system.js";

test("curl reads HTTPS through the proxy of serve FILE, at the time that it asks for", async (context) => {
  need(context, onPath("curl"), "curl");
  const site = "https://example.com/";
  const version = (date) =>
    capture(site, `<a href="${site}${date}">`, { date, headers: ["Strict-Transport-Security: max-age=9"] });
  const certificate = join(folder(), "ca.crt");
  const archive = warcFile([version("2020"), version("2024")]);
  const { url } = await serveCommand([archive, "--save-ca-certificate", certificate]);
  const curl = async (...args) =>
    (await run("curl", ["-sSi", "--proxy", url, "--cacert", certificate, ...args, site])).stdout;

  const latest = await curl();
  expect(latest).toContain("X-Archive-Orig-Strict-Transport-Security");
  expect(latest).toMatch(/<a href="https:\/\/example.com\/2024">$/);
  const earlier = await curl("-H", "Accept-Datetime: Fri, 01 Jan 2021 00:00:00 GMT");
  expect(earlier).toContain("Memento-Datetime: Wed, 01 Jan 2020");
  expect(earlier).toMatch(/2020">$/);
  expect((await ask(url, `/files/2020id_/${site}`)).status).toBe(200);
});

test("the proxy serves the collection that the user name or its options choose", async () => {
  const site = "http://example.com/";
  const store = newStore();
  for (const name of ["a", "b"]) await store.ingest(name, warcFile([capture(site, `from ${name}`)]));
  const withoutDefault = await replaying(store);
  expect((await withoutDefault.get(site)).status).toBe(407);
  const asUserB = { headers: { "Proxy-Authorization": `Basic ${btoa("b:")}` } };
  expect((await withoutDefault.get(site, asUserB)).text).toBe("from b");
  const withDefault = await replaying(store, { proxy: { collection: "a" } });
  expect((await withDefault.get(site)).text).toBe("from a");
});
