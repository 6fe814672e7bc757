// Reading from servers that are busy, silent or behind a proxy. Time passes on a fake clock.
import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { setTimeout as realSleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { onServerBusy, readWarc } from "warcsmith";
import { page } from "../support/archives.js";
import { fakeS3, serveTls, setVariables } from "../support/fake-s3.js";
import { failure, read } from "../support/read.js";
import { largeArchive } from "../support/s3-archives.js";
import { ranges, serve, warcsmith } from "../support/system.js";

const ARCHIVE = Buffer.from(page("a"));
const MINUTE_MS = 60_000;

function useFakeClock() {
  // The clock starts in the past, so that no wait that a test leaves behind affects another.
  vi.useFakeTimers({ toFake: ["Date", "setTimeout", "clearTimeout"], now: Date.now() - 60 * MINUTE_MS });
  onTestFinished(() => vi.useRealTimers());
}

/** Moves the clock on in steps until a promise settles. Sockets get a turn after each step. */
async function runClock(promise, stepMs) {
  const progress = { isSettled: false };
  const settling = promise.finally(() => Object.assign(progress, { isSettled: true }));
  settling.catch(() => undefined);
  while (!progress.isSettled) {
    await realSleep(1);
    await vi.advanceTimersByTimeAsync(stepMs);
  }
  return settling;
}

/** Returns the growing list of refusals, each with its time. */
function watchRefusals() {
  const refusals = [];
  onTestFinished(onServerBusy((event) => refusals.push({ ...event, time: Date.now() })));
  return refusals;
}

describe.for([
  { kind: "a URL", start: async (handler) => `${await serve(handler)}/a.warc` },
  {
    kind: "S3",
    start: (handler) =>
      fakeS3((request, response) => [handler(request, response)]).then(() => "s3://b/a.warc"),
  },
])("reading from $kind", ({ start }) => {
  test.for([503, 429])("outlasts five minutes of %i, with concurrent reads taking turns", async (status) => {
    useFakeClock();
    const refusals = watchRefusals();
    const busyUntil = Date.now() + 5 * MINUTE_MS;
    const url = await start((request, response) =>
      Date.now() < busyUntil ? response.writeHead(status).end() : ranges(ARCHIVE)(request, response),
    );
    const results = await runClock(Promise.all([read(url), read(url), read(url), read(url)]), 500);
    for (const { records } of results) expect(records).toHaveLength(1);
    expect(refusals[0].status).toBe(status);
    expect(refusals.length).toBeGreaterThan(30);
    // Each read's first try is made before the server is known to be busy.
    expect(refusals.length).toBeLessThanOrEqual(4 + 5 * 60);
  });

  test.for(["seconds", "a date"])("waits as long as Retry-After asks in %s", async (form) => {
    useFakeClock();
    const times = [];
    const url = await start((request, response) => {
      times.push(Date.now());
      if (times.length > 1) return ranges(ARCHIVE)(request, response);
      const retryAfter = form === "seconds" ? 120 : new Date(Date.now() + 121_000).toUTCString();
      return response.writeHead(503, { "Retry-After": retryAfter }).end();
    });
    await runClock(read(url), 1000);
    expect(times[1] - times[0]).toBeGreaterThanOrEqual(120_000);
  });

  test("gives up on a server that stays busy", async () => {
    useFakeClock();
    const url = await start((_, response) => response.writeHead(503, { "Retry-After": 100 }).end());
    const { message } = await runClock(failure(url), 2000);
    expect(message).toContain("stayed busy for 15 minutes");
  });

  test("stops waiting when its signal is aborted", async () => {
    useFakeClock();
    const controller = new AbortController();
    onTestFinished(onServerBusy(() => controller.abort()));
    const url = await start((_, response) => response.writeHead(503).end());
    await expect(readWarc(url, { signal: controller.signal }).next()).rejects.toMatchObject({
      name: "AbortError",
    });
  });

  test.for(["head", "body"])("times out if the server is silent before the %s", async (part) => {
    useFakeClock();
    const url = await start(
      (_, response) => part === "body" && response.writeHead(200, { ETag: '"1"' }).flushHeaders(),
    );
    const { message } = await runClock(failure(url), 2000);
    expect(message).toContain("timed out");
  });
});

test("threads take turns at a busy server, and the command says once that it is waiting", async () => {
  const firstTries = [];
  const retryTimes = [];
  const { objects } = await fakeS3(({ headers: { range = "bytes=0-" } }, response) => {
    // The calling thread reads the first range, and each of two other threads reads another.
    if (range.startsWith("bytes=0-") || retryTimes.length === 4) return false;
    if (firstTries.length === 2) {
      retryTimes.push(Date.now());
      return response.writeHead(503).end();
    }
    firstTries.push(response);
    if (firstTries.length === 2) for (const waiting of firstTries) waiting.writeHead(503).end();
    return true;
  });
  objects.set("a.warc.gz", Buffer.from(largeArchive()));
  const { status, stderr } = await warcsmith(["stats", "-j", 3, "s3://b/a.warc.gz"]);
  expect(status, stderr).toBe(0);
  expect(stderr.match(/is busy and answered 503; retrying/g)).toHaveLength(1);
  // Four turns span three seconds. Threads that did not share them would need only one.
  expect(retryTimes[3] - retryTimes[0]).toBeGreaterThan(2500);
});

test("when a server asks for a wait of an hour, its other files fail at once and are not requested", async () => {
  const paths = [];
  const origin = await serve((request, response) => {
    paths.push(request.url);
    response.writeHead(503, { "Retry-After": 3600 }).end();
  });
  const { status, stderr } = await warcsmith(["ls", `${origin}/a.warc`, `${origin}/b.warc`]);
  expect(status).toBe(1);
  expect(stderr).toMatch(/b\.warc: .*busy for more than 15 minutes/);
  expect(paths).toEqual(["/a.warc"]);
});

/** Starts a proxy that serves the archive itself, and tunnels to `tunnelPort` on loopback. */
async function startProxy(tunnelPort) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request);
    ranges(ARCHIVE)(request, response);
  });
  server.on("connect", (request, socket) => {
    requests.push(request);
    const tunnel = connect(tunnelPort, "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
    socket.on("error", () => tunnel.destroy());
    tunnel.on("error", () => socket.destroy());
    socket.pipe(tunnel).pipe(socket);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { address: `127.0.0.1:${server.address().port}`, requests };
}

test.for(["http_proxy", "HTTP_PROXY", "all_proxy"])("%s is used, with its password", async (name) => {
  const { address, requests } = await startProxy();
  setVariables({ [name]: `http://me:p%40ss@${address}` });
  await read("http://files.test/a.warc?x=1");
  expect(requests[0].url).toBe("http://files.test/a.warc?x=1");
  expect(requests[0].headers["proxy-authorization"]).toBe(`Basic ${btoa("me:p@ss")}`);
});

test("https_proxy, even without a scheme, gives a tunnel in which the certificate is checked", async (context) => {
  const { port, certificatePath } = await serveTls(context, ranges(ARCHIVE));
  const { address, requests } = await startProxy(port);
  setVariables({ https_proxy: address, NODE_EXTRA_CA_CERTS: certificatePath });
  const rightName = await warcsmith(["ls", "https://files.test/a.warc"]);
  expect(rightName.lines, rightName.stderr).toHaveLength(1);
  expect(requests[0].url).toBe("files.test:443");
  const wrongName = await warcsmith(["ls", "https://other.test/a.warc"]);
  expect(wrongName.stderr).toContain("does not match certificate");
});

test.for([
  ["example.org", "http://data.example.org:8080/", false],
  [".example.org", "http://data.example.org/", false],
  ["localhost, 127.0.0.1", "http://127.0.0.1:9000/", false],
  ["localhost,10.0.0.0/8", "http://10.1.2.3:9000/", false],
  ["localhost,::1", "http://[::1]:9000/", false],
  ["10.0.0.0/8,10.0.0.0/99,::1", "http://192.0.2.1/", true],
  ["example.org", "http://notexample.org/", true],
  ["example.org", "http://[::1]:9000/", true],
])("with no_proxy=%s, whether %s goes through the proxy is %s", async ([noProxy, url, isProxied]) => {
  const { proxyFromEnvironment } = await import("../../src/storage/node/proxy-setting.ts");
  setVariables({ http_proxy: "http://proxy.test", no_proxy: noProxy });
  expect(proxyFromEnvironment(new URL(url)) !== undefined).toBe(isProxied);
});

test("a proxy of an unsupported kind is refused, and not bypassed", async () => {
  const url = `${await serve(ranges(ARCHIVE))}/a.warc`;
  setVariables({ all_proxy: "socks5://me:hunter2@127.0.0.1:1080" });
  const { message } = await failure(url);
  expect(message).toContain("the proxy setting must be an http(s) URL");
});
