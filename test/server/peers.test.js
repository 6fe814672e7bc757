// Checks the CDX API and replay against cdx_toolkit, which is a client, and pywb, which is another server.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Digest } from "warcsmith";
import { PEERS } from "../../scripts/peers.js";
import { ask, replaying } from "../support/replay.js";
import { corpus, folder, pythonPeer } from "../support/system.js";
import { HISTORY, manyCaptures } from "./cdx-captures.js";

test("cdx_toolkit lists captures over several pages, and fetches them", async (context) => {
  const python = pythonPeer(context);
  const { url } = await replaying([HISTORY, manyCaptures(15_010)]);
  const program = `
import cdx_toolkit, json, sys
results = {}
for api in ("cdx", "cdx/search/cdx"):
    cdx = cdx_toolkit.CDXFetcher(source=sys.argv[1] + "/c/" + api, wb=sys.argv[1] + "/c")
    results[api] = {
        "distinctUrls": len({capture["url"] for capture in cdx.iter("many.example/*")}),
        "bodies": [capture.text for capture in cdx.iter("example.com/*")],
    }
print(json.dumps(results))`;
  const { status, stdout, stderr } = await python(["-c", program, url], {
    env: { ...process.env, CDXT_DEFAULT_MIN_RETRY_INTERVAL: "0" },
  });
  expect(status, stderr).toBe(0);
  const expected = { distinctUrls: 15_010, bodies: ["one", "one", "gone", "one", "css"] };
  expect(JSON.parse(stdout)).toEqual({ cdx: expected, "cdx/search/cdx": expected });
});

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Serves files from pywb as the collection `c`, and returns a function that requests a path. */
async function startPywb(context, files) {
  const cwd = folder();
  const manager = pythonPeer(context, "wb-manager");
  await manager(["init", "c"], { cwd });
  await manager(["add", "c", ...files], { cwd });
  const port = await freePort();
  const child = spawn(join(PEERS.python, "wayback"), ["-b", "127.0.0.1", "-p", port], {
    cwd,
    stdio: "ignore",
  });
  onTestFinished(() => child.kill());
  await vi.waitFor(() => ask(`http://127.0.0.1:${port}`, "/"), 60_000);
  // pywb repeats an archived Content-Length even if it is too small, so a response is read until the connection closes.
  return async (path) => {
    const socket = connect(port, "127.0.0.1");
    socket.write(`GET ${path} HTTP/1.0\r\nHost: 127.0.0.1:${port}\r\n\r\n`);
    const response = Buffer.concat(await socket.toArray());
    const bodyStart = response.indexOf("\r\n\r\n") + 4;
    const [, status] = response.toString("latin1", 0, bodyStart).split(" ");
    const bytes = response.subarray(bodyStart);
    return { status: Number(status), bytes, text: bytes.toString("latin1") };
  };
}

/** pywb leaves each digest as its file spells it, so digests are normalized. */
function cdxLinesOf({ text }) {
  return text
    .replaceAll("sha-256:", "sha256:")
    .replace(/"([\da-f]{40})"/g, (_, hex) => `"${Digest.parse(hex).base32}"`)
    .split("\n");
}

test("CDX answers and replayed payloads match pywb's on the same files", async (context) => {
  const files = [
    "webrecorder+py-wacz/example-iana.warc",
    "harvard-lil+js-wacz/lil-projects.warc.gz",
    "webrecorder+warcio/post-test.warc.gz",
    "netarchivesuite+jwat/IAH-20080430204825-00000-blackbook.warc.gz",
  ].map((name) => join(corpus(context), name));
  const [getFromPywb, { get, url }] = await Promise.all([startPywb(context, files), replaying(files)]);

  for (const query of [
    "url=*.iana.org",
    "url=*.harvard.edu&output=json",
    "url=archive.org/*&output=text",
    "url=httpbin.org/post&matchType=prefix",
    "url=www.archive.org&matchType=host&filter=mime:text&filter=!=status:200",
    "url=*.archive.org&filter=~url:.*\\.gif$&from=200804302049&to=20080430205",
    "url=archive.org/images/*&sort=reverse&limit=7",
    "url=archive.org/images/*&collapseTime=12",
    "url=https://www.iana.org/_css/2015.1/print.css&sort=closest&closest=20210520221536",
  ]) {
    const path = `/c/cdx?${query}&fl=urlkey,timestamp,url,mime,status,digest,length,offset,filename`;
    const expected = cdxLinesOf(await getFromPywb(path));
    expect(expected.length, query).toBeGreaterThan(1);
    expect(cdxLinesOf(await get(path)), query).toEqual(expected);
  }

  const ianaCaptures = cdxLinesOf(await get("/c/cdx?url=*.iana.org&output=text&fl=timestamp,url")).filter(
    Boolean,
  );
  for (const timestampAndUrl of ianaCaptures) {
    const path = `/c/${timestampAndUrl.replace(" ", "id_/")}`;
    const expected = await getFromPywb(path);
    let actual = await get(path);
    // pywb skips a redirect from http to https, whereas warcsmith serves it as it was archived.
    if (expected.status === 200 && actual.headers.location)
      actual = await get(actual.headers.location.slice(url.length));
    expect(actual.status, path).toBe(expected.status);
    expect(actual.bytes.equals(expected.bytes), path).toBe(true);
  }
});
