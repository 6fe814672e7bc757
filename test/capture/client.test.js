// The recording client's connections, limits, revisits and errors.
import { connect } from "node:net";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createRecordingFetch } from "warcsmith/capture";
import { file, folder, warcsmith } from "../support/system.js";
import { captured, expectValid, rawServer, recording, redirect, secureServer, site } from "../support/web.js";
import { failedFetch, fetched } from "./capturing.js";

/** The time limits under test. The response's first bytes must arrive within this, even on a busy machine. */
const TIME_LIMIT_MS = 1500;

test("a connection is reused, and a new one is made if the server has dropped it", async () => {
  let requestCount = 0;
  const { origin, sockets } = await rawServer((socket) => {
    requestCount++;
    const body = `answer ${requestCount}`;
    if (requestCount === 3) socket.destroy();
    else socket.write(`HTTP/1.1 200 OK\r\nContent-Length: ${body.length}\r\n\r\n${body}`);
  });
  await recording(async (writer) => {
    const fetch = createRecordingFetch(writer);
    for (const expected of ["answer 1", "answer 2", "answer 4"]) {
      const response = await fetch(origin);
      expect(await response.text()).toBe(expected);
    }
  });
  expect(sockets).toHaveLength(2);
});

test.for([
  { option: "maxLength", limit: 60, truncation: "length" },
  { option: "maxTime", limit: TIME_LIMIT_MS, truncation: "time" },
  { option: "readTimeout", limit: TIME_LIMIT_MS, truncation: "time" },
])("$option truncates a response, and reading its body says so", async ({ option, limit, truncation }) => {
  const options = { [option]: limit };
  const sent = `HTTP/1.1 200 OK\r\nContent-Length: 1000\r\n\r\n${"x".repeat(100)}`;
  const { origin } = await rawServer((socket) => socket.write(sent));
  const { responses } = await recording(async (writer) => {
    const response = await createRecordingFetch(writer, options)(origin);
    await expect(response.text()).rejects.toThrow(/truncated/);
  });
  expect(responses[0].block).toBe(sent.slice(0, options.maxLength));
  expect(responses[0].record.headers.first("WARC-Truncated")).toBe(truncation);
});

test("a repeated payload becomes a revisit, and the caller still gets the body", async (context) => {
  const { origin } = await site({ "*": "the same" });
  const { responses, path } = await recording(async (writer) => {
    const fetch = createRecordingFetch(writer);
    for (const page of ["/a", "/b"]) {
      const response = await fetch(origin + page);
      expect(await response.text()).toBe("the same");
    }
  });
  expect(responses.map(({ type }) => type)).toEqual(["response", "revisit"]);
  expect(responses[1].record.headers.first("WARC-Refers-To-Target-URI")).toBe(`${origin}/a`);
  await expectValid(context, path);
});

test.for([
  { fault: "a malformed URL", urlOf: () => "no URL", code: "invalid-argument" },
  { fault: "another scheme", urlOf: () => "data:,text", code: "invalid-argument" },
  { fault: "a dropped connection", urlOf: (origin) => `${origin}/drop`, code: "network-failed" },
  { fault: "endless redirects", urlOf: (origin) => `${origin}/loop`, code: "too-many-redirects" },
])("for $fault, the recording fetch rejects with a TypeError that has a code", async ({ urlOf, code }) => {
  const { origin } = await site({
    "/drop": (request) => request.socket.destroy(),
    "/loop": redirect("/loop"),
  });
  const { error } = await failedFetch(urlOf(origin));
  expect(error).toBeInstanceOf(TypeError);
  expect(error.code).toBe(code);
});

test("a certificate from an unknown CA is refused, unless that CA is given or nothing is verified", async () => {
  const { origin, ca } = await secureServer((_, reply) => reply.end("secure"));
  expect((await failedFetch(origin)).error.cause.message).toMatch(/certificate/);
  expect((await fetched(origin, { ca })).text).toContain("secure");
  expect((await fetched(origin, { insecure: true })).text).toContain("secure");
});

test("a certificate for another host is refused", async () => {
  const { origin, ca } = await secureServer((_, reply) => reply.end(), "elsewhere.test");
  const { error } = await failedFetch(origin, { ca });
  expect(error.cause.message).toMatch(/does not match/);
});

test("the proxy variables are obeyed, and the proxy's password is not stored", async () => {
  const plain = await site();
  const secure = await secureServer((_, reply) => reply.end("tunnelled"));
  const proxy = await rawServer((socket, request) => {
    if (request.startsWith("CONNECT")) {
      socket.removeAllListeners("data").write("HTTP/1.1 200 OK\r\n\r\n");
      socket.pipe(connect(Number(new URL(secure.origin).port), "127.0.0.1")).pipe(socket);
    } else {
      socket.end("HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\nproxied");
    }
  });
  const proxyUrl = proxy.origin.replace("//", "//me:hunter2@");
  const env = { ...process.env, http_proxy: proxyUrl, https_proxy: proxyUrl };
  const output = join(folder(), "out.warc");
  const args = ["fetch", "--ca", file(secure.ca), "-o", output, plain.origin, secure.origin];
  const { status, stderr } = await warcsmith(args, { env });
  expect(status, stderr).toBe(0);
  const { text } = await captured(output);
  expect(text).toMatch(/proxied.*tunnelled/s);
  expect(text).not.toMatch(/Proxy-Auth|hunter2/);
  expect(proxy.requests[0]).toContain(
    `GET ${plain.origin}/ HTTP/1.1\r\nProxy-Authorization: Basic ${btoa("me:hunter2")}`,
  );
});

test("the fetch command writes to a pipe, and exits 1 if one URL fails, keeping the others", async (context) => {
  const { origin, log } = await site({
    "/": redirect("/b"),
    "/b": "page",
    "/drop": (request) => request.socket.destroy(),
  });
  const { status, stderr, bytes } = await warcsmith(["fetch", "-A", "tester", `${origin}/drop`, origin]);
  expect(status).toBe(1);
  expect(log[0].headers["user-agent"]).toBe("tester");
  expect(stderr).toContain(`${origin}/drop: the server closed the connection`);
  expect((await captured(bytes)).paths).toEqual(["/", "/b"]);
  await expectValid(context, file(bytes));
});
