// The recording proxy, with real clients.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { get } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startRecorder } from "warcsmith/capture";
import { BIN, file, folder, need, onPath, run, serve, warcsmith } from "../support/system.js";
import { captured, expectValid, rawServer, recording, secureServer } from "../support/web.js";

const getThroughProxy = (proxyUrl, url, headers) => get(proxyUrl, { path: url, headers, agent: false });

async function nextText(stream) {
  const [bytes] = await once(stream, "data");
  return String(bytes);
}

test.for([
  { program: "curl", args: ["-sS"] },
  { program: "wget", args: ["-qO-"] },
  {
    program: "python3",
    args: ["-c", "import sys, urllib.request as u; print(u.urlopen(sys.argv[1]).read().decode(), end='')"],
  },
])("$program works through the recorder over HTTPS", async ({ program, args }, context) => {
  need(context, onPath(program), program);
  const { origin, ca } = await secureServer((_, reply) => reply.end("secure"));
  const cwd = folder();
  const commandLine = [program, ...args, `${origin}/a`];
  const { status, stdout, stderr } = await warcsmith(["recorder", "--ca", file(ca), ...commandLine], { cwd });
  expect(status, stderr).toBe(0);
  expect(stdout, stderr).toBe("secure");
  const { urls, path } = await captured(join(cwd, "out.warc.gz"));
  expect(urls).toEqual([`${origin}/a`]);
  await expectValid(context, path);
});

test("the recorder refuses a server's untrusted certificate, and exits with its command's status", async (context) => {
  need(context, onPath("curl"), "curl");
  const curlHttpErrorStatus = 22;
  const { origin } = await secureServer((_, reply) => reply.end("secure"));
  const { status, stderr } = await warcsmith(["recorder", "curl", "-sf", origin], { cwd: folder() });
  expect(status).toBe(curlHttpErrorStatus);
  expect(stderr).toMatch(/certificate/);
});

test("without a command, the recorder serves on PORT until Ctrl-C, masks a login, and keeps its key private", async (context) => {
  need(context, onPath("curl"), "curl");
  const { origin, ca } = await secureServer((request, reply) =>
    request.pipe(reply.setHeader("Set-Cookie", "sid=hunter3")),
  );
  const cwd = folder();
  const env = { ...process.env, PORT: "0", WARCSMITH_HOME: join(cwd, "home") };
  const args = ["recorder", "--ca", file(ca), "--save-ca-certificate", "ca.crt", "-o", "a.warc"];
  const child = spawn(process.execPath, [BIN, ...args], { cwd, env });
  context.onTestFinished(() => child.kill("SIGKILL"));
  const [proxyUrl] = /http:\/\/127\.0\.0\.1:\d+/.exec(await nextText(child.stderr));

  const proxyArgs = ["--proxy", proxyUrl, "--cacert", "ca.crt"];
  const requestArgs = ["--user", "me:hunter3", "--data", "q=1", origin];
  const { stdout } = await run("curl", ["--silent", "--include", ...proxyArgs, ...requestArgs], { cwd });
  expect(stdout).toMatch(/sid=hunter3.*q=1$/s);

  child.kill("SIGINT");
  const [status] = await once(child, "exit");
  expect(status).toBe(0);
  const { text } = await captured(join(cwd, "a.warc"));
  expect(text).toMatch(/Set-Cookie: sid=masked.*Authorization: masked/s);
  expect(statSync(join(cwd, "home/ca.pem")).mode & 0o777).toBe(0o600);
  expect(readFileSync(join(cwd, "ca.crt"), "utf8")).not.toContain("PRIVATE");
});

test("a client's request is forwarded and stored in its own bytes, without what was meant for the proxy", async () => {
  const server = await rawServer((socket) =>
    socket.end("HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n"),
  );
  const oddHeaders = "hOsT:a.test\nX-Name:   \xe9 \r\n";
  const { requests } = await recording(async (writer) => {
    const recorder = await startRecorder(writer);
    const socket = connect(Number(new URL(recorder.url).port), "127.0.0.1");
    socket.write(
      `GET ${server.origin}/a/../b?c HTTP/1.1\r\nProxy-Connection: close\r\n${oddHeaders}\r\n`,
      "latin1",
    );
    await once(socket.resume(), "close");
    await recorder.close();
  });
  const forwarded = `GET /a/../b?c HTTP/1.1\r\n${oddHeaders}\r\n`;
  expect(server.requests).toEqual([forwarded]);
  expect(requests).toMatchObject([{ url: `${server.origin}/a/../b?c`, block: forwarded }]);
});

test("a response streams to the client before it ends", async () => {
  let finishResponse;
  const origin = await serve((_, reply) => {
    reply.write("first");
    finishResponse = () => reply.end("last");
  });
  const { text } = await recording(async (writer) => {
    const recorder = await startRecorder(writer);
    const [response] = await once(getThroughProxy(recorder.url, origin), "response");
    expect(await nextText(response)).toBe("first");
    finishResponse();
    await once(response, "end");
    await recorder.close();
  });
  expect(text).toContain("5\r\nfirst\r\n4\r\nlast\r\n0\r\n\r\n");
});

test("a WebSocket passes through, and its handshake is recorded", async () => {
  const handshake = "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n";
  const { origin } = await rawServer((socket, received) =>
    socket.write(received.startsWith("GET") ? handshake : received.toUpperCase()),
  );
  const { responses } = await recording(async (writer) => {
    const recorder = await startRecorder(writer);
    const request = getThroughProxy(recorder.url, origin, { Upgrade: "websocket", Connection: "Upgrade" });
    const [, socket] = await once(request, "upgrade");
    socket.write("frame");
    expect(await nextText(socket)).toBe("FRAME");
    socket.destroy();
    await recorder.close();
  });
  expect(responses.map(({ block }) => block)).toEqual([handshake]);
});
