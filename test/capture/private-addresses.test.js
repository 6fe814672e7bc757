// The address guard. Every test uses a fake network, which connects only to the test's own server.
import { expect, test } from "vitest";
import { crawled, fakeNetwork, redirect, site } from "../support/web.js";
import { failedFetch, fetched, links, PUBLIC_ADDRESS } from "./capturing.js";

test.for([
  { range: "loopback", address: "127.0.0.1" },
  { range: "private", address: "10.1.2.3" },
  { range: "link-local", address: "169.254.7.7" },
  { range: "carrier-grade NAT", address: "100.64.0.1" },
  { range: "unspecified", address: "0.0.0.0" },
  { range: "IPv6 loopback", address: "::1" },
  { range: "IPv6 unique local", address: "fd00::1" },
  { range: "IPv4-mapped private", address: "::ffff:192.168.0.1" },
  { range: "NAT64 private", address: "64:ff9b::a00:1" },
])("a redirect is not followed to a host that has a $range address", async ({ address }) => {
  const { origin } = await site({ "/": redirect("http://inner.test/x") });
  const network = fakeNetwork(origin, { "inner.test": ["93.184.216.35", address] });
  const { error, urls } = await failedFetch("http://outer.test/", { network });
  expect(error.code).toBe("address-refused");
  expect(error.cause.name).toBe("AddressRefused");
  expect(network.dialled).toEqual([PUBLIC_ADDRESS]);
  expect(urls).toEqual(["http://outer.test/"]);
});

test.for([
  { option: "allowPrivate", value: true },
  { option: "allowHosts", value: ["inner.test"] },
])("with $option, a redirect is followed to a private address", async ({ option, value }) => {
  const { origin } = await site({ "/": redirect("http://inner.test/x") });
  const network = fakeNetwork(origin, { "inner.test": "10.0.0.1" });
  const { urls } = await fetched("http://outer.test/", { network, [option]: value });
  expect(urls).toContain("http://inner.test/x");
});

test("a host that the user names may have a private address", async () => {
  const { origin } = await site();
  const network = fakeNetwork(origin, { "inner.test": "10.0.0.1" });
  const { urls } = await fetched("http://inner.test/x", { network });
  expect(urls).toEqual(["http://inner.test/x"]);
});

test("no link, asset, redirect or sitemap entry of a crawl reaches a private host that is not listed", async () => {
  const { origin } = await site({
    "/": `${links("http://inner.a.test/")}<img src=/away><img src="http://169.254.7.7/a.png"><img src="http://[::1]/b.png">`,
    "/away": redirect("http://0x7f.1/"),
    "/map.xml": "<urlset><url><loc>http://10.9.9.9/</loc></url></urlset>",
  });
  const network = fakeNetwork(origin, { "inner.a.test": "192.168.1.1" });
  const options = {
    seeds: ["http://a.test/"],
    sitemaps: ["http://a.test/map.xml"],
    mirror: true,
    network,
    ignoreRobots: false,
  };
  const { summary, reasons } = await crawled(options);
  expect(new Set(network.dialled)).toEqual(new Set([PUBLIC_ADDRESS]));
  expect(reasons.filter((reason) => reason.includes("private address"))).toHaveLength(5);
  expect(summary.skipped.filter(({ code }) => code === "address-refused")).toHaveLength(5);

  await crawled({ ...options, domains: ["a.test", "inner.a.test"] });
  expect(new Set(network.dialled)).toEqual(new Set([PUBLIC_ADDRESS, "192.168.1.1"]));
});
