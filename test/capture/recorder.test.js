import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { CheerioCrawler, Configuration, log } from "@crawlee/cheerio";
import { expect, test } from "vitest";
import { startRecorder } from "warcsmith/capture";
import { WarcHttpClient } from "warcsmith/crawlee";
import { BIN, file, folder, need, onPath, run, serve, warcsmith } from "../support/system.js";
import { captured, expectValid, rawServer, recording, redirect, secureServer, site } from "../support/web.js";

const through = (proxy, url, headers) => get(proxy, { path: url, headers, agent: false });

test.for([
  ["curl", "-sS"],
  ["wget", "-qO-"],
  ["python3", "-c", "import sys, urllib.request as u; print(u.urlopen(sys.argv[1]).read().decode(), end='')"],
])("%s works through the recorder over HTTPS", async (command, context) => {
  need(context, onPath(command[0]), command[0]);
  const { origin, ca } = await secureServer((_, reply) => reply.end("secure"));
  const cwd = folder();
  const { status, stdout, stderr } = await warcsmith(
    ["recorder", "--ca", file(ca), ...command, `${origin}/a`],
    { cwd },
  );
  expect(status, stderr).toBe(0);
  expect(stdout, stderr).toBe("secure");
  const { urls, path } = await captured(join(cwd, "out.warc.gz"));
  expect(urls).toEqual([`${origin}/a`]);
  await expectValid(context, path);
});

test("it exits with the command's status, and does not trust a bad certificate for it", async (context) => {
  need(context, onPath("curl"), "curl");
  const { origin } = await secureServer((_, reply) => reply.end("secure"));
  const { status, stderr } = await warcsmith(["recorder", "curl", "-sf", origin], { cwd: folder() });
  expect(status).toBe(22);
  expect(stderr).toMatch(/certificate/);
});

test("alone, it serves on PORT until Ctrl-C, masks a login, and keeps its key private", async (context) => {
  need(context, onPath("curl"), "curl");
  const { origin, ca } = await secureServer((request, reply) =>
    request.pipe(reply.setHeader("Set-Cookie", "sid=hunter3")),
  );
  const cwd = folder();
  const env = { ...process.env, PORT: "0", WARCSMITH_HOME: join(cwd, "home") };
  const args = ["recorder", "--ca", file(ca), "--save-ca-certificate", "ca.crt", "-o", "a.warc"];
  const child = spawn(process.execPath, [BIN, ...args], { cwd, env });
  context.onTestFinished(() => child.kill("SIGKILL"));
  const [proxy] = /http:\/\/127\.0\.0\.1:\d+/.exec((await once(child.stderr, "data"))[0]);
  const { stdout } = await run(
    "curl",
    ["-six", proxy, "--cacert", "ca.crt", "-u", "me:hunter3", "-d", "q=1", origin],
    { cwd },
  );
  expect(stdout).toMatch(/sid=hunter3.*q=1$/s);
  child.kill("SIGINT");
  expect((await once(child, "exit"))[0]).toBe(0);
  const { text } = await captured(join(cwd, "a.warc"));
  expect(text).toMatch(/Set-Cookie: sid=masked.*Authorization: masked/s);
  expect(statSync(join(cwd, "home/ca.pem")).mode & 0o777).toBe(0o600);
  expect(readFileSync(join(cwd, "ca.crt"), "utf8")).not.toContain("PRIVATE");
});

test("a response streams to the client before it ends", async () => {
  let finish;
  const origin = await serve((_, reply) => {
    reply.write("first");
    finish = () => reply.end("last");
  });
  const { text } = await recording(async (writer) => {
    const recorder = await startRecorder(writer);
    const [response] = await once(through(recorder.url, origin), "response");
    expect(String((await once(response, "data"))[0])).toBe("first");
    finish();
    await once(response, "end");
    await recorder.close();
  });
  expect(text).toContain("5\r\nfirst\r\n4\r\nlast\r\n0\r\n\r\n");
});

test("a WebSocket passes through, and its handshake is recorded", async () => {
  const handshake = "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n";
  const { origin } = await rawServer((socket, bytes) =>
    socket.write(bytes.startsWith("GET") ? handshake : bytes.toUpperCase()),
  );
  const { responses } = await recording(async (writer) => {
    const recorder = await startRecorder(writer);
    const [, socket] = await once(
      through(recorder.url, origin, { Upgrade: "websocket", Connection: "Upgrade" }),
      "upgrade",
    );
    socket.write("frame");
    expect(String((await once(socket, "data"))[0])).toBe("FRAME");
    socket.destroy();
    await recorder.close();
  });
  expect(responses.map(({ block }) => block)).toEqual([handshake]);
});

test("a Crawlee crawler saves its traffic, and keeps its cookies across a redirect", async (context) => {
  const { origin, log: requests } = await site({
    "/": `<title>one</title><a href="/moved">`,
    "/moved": redirect("/two", { "Set-Cookie": "a=b" }),
    "/two": "<title>two</title>",
    "/api": '{"n":1}',
  });
  log.setLevel(log.LEVELS.OFF);
  const seen = [];
  const { paths, path } = await recording(async (writer) => {
    const requestHandler = async ({ $, enqueueLinks, sendRequest }) => {
      seen.push($("title").text());
      if (seen.length === 1)
        seen.push((await sendRequest({ url: `${origin}/api`, responseType: "json" })).body);
      await enqueueLinks();
    };
    const options = { httpClient: new WarcHttpClient(writer), requestHandler };
    await new CheerioCrawler(options, new Configuration({ persistStorage: false })).run([origin]);
  });
  expect(seen).toEqual(["one", { n: 1 }, "two"]);
  expect(paths).toEqual(["/", "/api", "/moved", "/two"]);
  expect(requests.at(-1).headers.cookie).toBe("a=b");
  await expectValid(context, path);
});
