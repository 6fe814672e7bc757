// What replay sends once it has found a capture: payloads, ranges and errors.
import { once } from "node:events";
import { readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { expect, test } from "vitest";
import { chunked, flipped, gzip, noise, record } from "../support/archives.js";
import { capture, newStore, replaying, warcFile } from "../support/replay.js";

const HOME = "http://example.com/";
const rawPath = (url) => `/c/2024id_/${url}`;
const CHUNKED = { headers: ["Transfer-Encoding: chunked"] };

const SMALL_BODY = noise(1000);
/** A 206 response for a part of the small body. The stored bytes may end before the stated range does. */
const partOfSmallBody = (url, { start, end, storedEnd = end }) =>
  capture(url, SMALL_BODY.subarray(start, storedEnd), {
    status: 206,
    headers: [`Content-Range: bytes ${start}-${end - 1}/${SMALL_BODY.length}`],
  });

test("ranges are served from small bodies, large bodies and 206 responses", async () => {
  const largeBody = noise(17_000_000);
  const { get } = await replaying([
    [
      capture(`${HOME}plain`, SMALL_BODY),
      capture(`${HOME}chunked`, chunked(SMALL_BODY), CHUNKED),
      partOfSmallBody(`${HOME}parts`, { start: 600, end: 1000 }),
      partOfSmallBody(`${HOME}parts`, { start: 0, end: 1000, storedEnd: 400 }),
      partOfSmallBody(`${HOME}parts`, { start: 300, end: 700 }),
    ],
    warcFile(
      [
        capture(`${HOME}large`, largeBody),
        capture(`${HOME}large-chunked`, chunked(largeBody, 2 ** 20), CHUNKED),
      ],
      "large.warc",
    ),
  ]);
  for (const name of ["plain", "chunked", "parts", "large", "large-chunked"]) {
    const body = name.startsWith("large") ? largeBody : SMALL_BODY;
    const size = body.length;
    const getRange = (range) => get(rawPath(HOME + name), { headers: { Range: `bytes=${range}` } });
    expect((await get(rawPath(HOME + name))).bytes.equals(body), name).toBe(true);
    for (const { range, start, end } of [
      { range: "350-649", start: 350, end: 650 },
      { range: "-10", start: size - 10, end: size },
      { range: `${size - 5}-`, start: size - 5, end: size },
    ])
      expect(await getRange(range), `${name} ${range}`).toMatchObject({
        status: 206,
        bytes: body.subarray(start, end),
        headers: { "content-range": `bytes ${start}-${end - 1}/${size}` },
      });
    expect((await getRange(`${size}-`)).status, name).toBe(416);
  }
});

test("a file that was captured in part is served only in that part", async () => {
  const { get } = await replaying([[partOfSmallBody(HOME, { start: 100, end: 200 })]]);
  const getRange = (range) => get(rawPath(HOME), { headers: { Range: `bytes=${range}` } });
  expect((await getRange("150-")).bytes).toEqual(SMALL_BODY.subarray(150, 200));
  expect((await getRange("0-")).status).toBe(404);
  expect((await get(rawPath(HOME))).status).toBe(404);
});

test("id_ gives the payload as it was archived, however the URL is spelt", async () => {
  const compressed = gzip('<a href="http://example.com/">');
  const headers = ["Content-Encoding: gzip", "Transfer-Encoding: chunked", "Set-Cookie: a=b"];
  const { get, url } = await replaying([[capture(HOME, chunked(compressed), { headers })]]);
  const reply = await get(rawPath(HOME));
  expect(reply).toMatchObject({
    bytes: compressed,
    headers: { "content-encoding": "gzip", "x-archive-orig-set-cookie": "a=b" },
  });
  expect(reply.headers["set-cookie"]).toBeUndefined();
  for (const spelling of ["example.com", "http:/example.com/", "http%3A//example.com/"])
    expect((await get(rawPath(spelling))).bytes, spelling).toEqual(compressed);
  // Without the modifier, the body is decoded and rewritten.
  expect((await get(`/c/2024/${HOME}`)).text).toBe(`<a href="${url}/c/2024/${HOME}">`);
});

test("id_ corrects stale headers, keeps redirects within replay, and serves resource records", async () => {
  const { get, url } = await replaying([
    [
      capture(`${HOME}stale`, "plain", { headers: ["Content-Encoding: gzip", "Content-Length: 999"] }),
      capture(`${HOME}old`, "", { status: 301, headers: ["Location: //other.example/new"] }),
      record({ url: "urn:screenshot:x", block: "png", fields: { "Content-Type": "image/png" } }),
    ],
  ]);
  const stale = await fetch(url + rawPath(`${HOME}stale`));
  expect(await stale.text()).toBe("plain");
  expect((await get(rawPath(`${HOME}old`))).headers.location).toBe(url + rawPath("http://other.example/new"));
  expect(await get(rawPath("urn:screenshot:x"))).toMatchObject({
    text: "png",
    headers: { "content-type": "image/png" },
  });
});

test("an archived 404 has Memento-Datetime, and the server's own 404 does not", async () => {
  const { get } = await replaying([[capture(`${HOME}404`, "their words", { status: 404 })]]);
  expect(await get(rawPath(`${HOME}404`))).toMatchObject({
    status: 404,
    text: "their words",
    headers: { "memento-datetime": expect.any(String) },
  });
  expect((await get(rawPath(`${HOME}none`))).headers["memento-datetime"]).toBeUndefined();
});

test("a damaged record or an absurd archived head does not affect other captures", async () => {
  const store = newStore();
  const path = warcFile([
    capture(`${HOME}damaged`, noise(500)),
    capture(HOME, "fine", { headers: ["X-Odd: a\0b\rc", "Bad Name: 1", `X-Long: ${"x".repeat(9000)}`] }),
    capture(`${HOME}switching`, "", { status: 101 }),
  ]);
  // The modification time is kept, so that the store does not notice the damage before replay meets it.
  utimesSync(path, 1, 1);
  await store.ingest("c", path, { inPlace: true });
  writeFileSync(path, flipped(readFileSync(path), 300));
  utimesSync(path, 1, 1);
  expect(statSync(path).mtimeMs).toBe(1000);

  const { get, errors } = await replaying(store);
  const damaged = await get(rawPath(`${HOME}damaged`));
  expect(damaged.status).toBe(502);
  expect(damaged.text, "the message has no path of this machine").not.toContain("/");
  expect((await get(rawPath(`${HOME}switching`))).status).toBe(502);
  expect((await get(rawPath(HOME))).text).toBe("fine");
  expect((await get(HOME)).text).toBe("fine");
  expect(errors).toMatchObject([{ file: path, offset: 0 }]);
});

test("a malformed request does not affect later ones, and is not logged as a fault", async () => {
  const { get, errors, port } = await replaying([[capture(HOME, "fine")]]);
  for (const { target, status } of [
    { target: "/c/2024id_/http://[", status: 400 },
    { target: "/c/%", status: 400 },
    { target: "/%00/", status: 404 },
    { target: "/../c/", status: 404 },
    { target: "http://[/", status: 400 },
    { target: "/_/assets/../../package.json", status: 404 },
    { target: "*", status: 400 },
  ])
    expect((await get(target)).status, target).toBe(status);
  for (const bytes of [
    "\0\0\0",
    "CONNECT nonsense HTTP/1.1\r\n\r\n",
    "CONNECT a:443 HTTP/1.1\r\n\r\n\x16garbage",
    `POST ${HOME} HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nab`,
  ]) {
    const socket = connect(port, "127.0.0.1").end(bytes);
    // The server may answer, close the connection or reset it.
    await once(socket, "readable").catch(() => undefined);
    socket.destroy();
  }
  expect((await get(rawPath(HOME))).text).toBe("fine");
  expect((await get(HOME)).text).toBe("fine");
  expect(errors).toEqual([]);
});
