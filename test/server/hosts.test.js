// Which requests the server refuses because of where they come from or which name they use.
import { expect, test } from "vitest";
import { ask, capture, newStore, replaying, serveCommand, warcFile } from "../support/replay.js";

const HOME = "http://example.com/";

test("unknown host names are refused", async () => {
  const { get, port } = await replaying([[capture(HOME)]], { allowedHosts: ["archive.example"] });
  const statusFor = async (host) =>
    (await get(`/c/2024id_/${HOME}`, { headers: { Host: `${host}:${port}` } })).status;
  for (const host of ["localhost", "[::1]", "Archive.Example"]) expect(await statusFor(host), host).toBe(200);
  for (const host of ["evil.example", "localhost.evil.example", "a.localhost", "127.0.0.1.evil.example"])
    expect(await statusFor(host), host).toBe(421);
});

test("scripts of another origin cannot call the API", async () => {
  const { get } = await replaying([[capture(HOME)]]);
  const reply = await get("/_/api/collections", { headers: { "Sec-Fetch-Site": "same-site" } });
  expect(reply.status).toBe(403);
});

test("the command's error pages name its flags, and the library's do not", async () => {
  const store = newStore();
  for (const name of ["a", "b"]) await store.ingest(name, warcFile([capture(HOME)]));
  const library = await replaying(store);
  const command = await serveCommand(["--store", store.location]);
  const unknownHost = { headers: { Host: "other.example" } };
  expect((await ask(command.url, "/", unknownHost)).text).toContain("serve --allow-host");
  expect((await ask(command.url, HOME)).text).toContain("serve --name");
  expect((await library.get("/", unknownHost)).text).toBe(
    "warcsmith: this server is not known by that host name\n",
  );
  expect((await library.get(HOME)).text).toBe("warcsmith: name a collection as the proxy's user name\n");
});
