import { createHash, randomBytes } from "node:crypto";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { createRecordingFetch } from "warcsmith/capture";
import { file, folder, serve, warcsmith } from "../support/system.js";
import {
  captured,
  expectValid,
  fakeNetwork,
  rawServer,
  recording,
  redirect,
  secureServer,
  site,
} from "../support/web.js";

const fetched = (url, options, init) =>
  recording((writer) => createRecordingFetch(writer, options)(url, init));
const failure = async (url, options) => {
  let error;
  const archive = await recording(async (writer) => {
    error = await createRecordingFetch(
      writer,
      options,
    )(url).then(
      () => undefined,
      (caught) => caught,
    );
  });
  return { ...archive, cause: error?.cause };
};
const zipped = gzipSync("hello").toString("latin1");

describe("exact bytes", () => {
  const RESPONSES = {
    "odd case and spacing":
      "HTTP/1.1 200 Fine\r\nx-b:1\r\nX-A:   2 \r\nx-b: 3\r\ncontent-LENGTH: 5\r\n\r\nhello",
    "chunks with extensions and a trailer":
      "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2;x=y\r\nhe\r\n003\r\nllo\r\n0\r\nSum: 1\r\n\r\n",
    gzip: `HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: ${zipped.length}\r\n\r\n${zipped}`,
    "bare line feeds": "HTTP/1.1 200 OK\nContent-Length: 5\n\nhello",
    "no reason, folding and a line without a colon":
      "HTTP/1.0 200\r\nA: b\r\n c\r\nrubbish\r\nName: \xe9\r\n\r\nhello",
    "no header at all": "hello",
  };

  test.for(Object.entries(RESPONSES))("%s, whole and a byte at a time", async ([, sent]) => {
    for (const pieces of [[sent], sent.split("")]) {
      const { origin, requests } = await rawServer(async (socket) => {
        for (const piece of pieces) await sleep(1, socket.write(piece, "latin1"));
        socket.end();
      });
      const archive = await recording(async (writer) => {
        const response = await createRecordingFetch(writer)(`${origin}/a?b#c`);
        expect(response.status).toBe(200);
        expect(await response.text()).toBe("hello");
      });
      const [response] = archive.responses;
      const [request] = archive.requests;
      expect(response.url).toBe(`${origin}/a?b`);
      expect(response.block).toEqual(sent);
      expect(request.block).toEqual(requests[0]);
      expect(response.record.headers.first("WARC-IP-Address")).toBe("127.0.0.1");
      expect(response.record.headers.has("WARC-Truncated")).toBe(false);
      expect(request.record.headers.first("WARC-Concurrent-To")).toBe(`<${response.record.id}>`);
    }
  });

  test.for([
    ["bytes beyond the stated length", "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhello"],
    ["broken chunking", "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nhello there\r\n"],
  ])("%s", async ([, sent]) => {
    const { origin } = await rawServer((socket) => socket.end(sent));
    expect((await fetched(origin)).responses[0].block).toBe(sent);
  });

  test("an interim response has a record of its own", async (context) => {
    const sent = [
      "HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n",
      "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello",
    ];
    const { records, path } = await fetched((await rawServer((socket) => socket.end(sent.join("")))).origin);
    expect(records.slice(0, 2).map(({ type, block }) => [type, block])).toEqual([
      ["metadata", sent[0]],
      ["response", sent[1]],
    ]);
    await expectValid(context, path);
  });

  test("a response cut at any byte is kept, and marked as truncated", async () => {
    const whole = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n";
    const { origin } = await rawServer((socket, request) =>
      socket.end(whole.slice(0, /\d+/.exec(request)[0])),
    );
    const cuts = Array.from({ length: whole.indexOf("\r\n0\r\n") - 10 }, (_, i) => i + 12);
    const { responses } = await recording(async (writer) => {
      for (const cut of cuts) await createRecordingFetch(writer)(`${origin}/${cut}`);
    });
    expect(responses.map(({ block, record }) => [block, record.headers.first("WARC-Truncated")])).toEqual(
      cuts.map((cut) => [whole.slice(0, cut), "disconnect"]),
    );
  });

  test("a large body and a POST, valid to jwarc", async (context) => {
    const body = randomBytes(20 << 20);
    const origin = await serve((request, reply) => request.resume().on("end", () => reply.end(body)));
    const sum = (bytes) => createHash("sha1").update(bytes).digest("hex");
    const archive = await recording(async (writer) => {
      const response = await createRecordingFetch(writer)(origin, { method: "POST", body: "a=b" });
      expect(sum(await response.bytes())).toBe(sum(body));
    });
    expect(sum(Buffer.from(archive.responses[0].block.slice(-body.length), "latin1"))).toBe(sum(body));
    expect(archive.requests[0].block).toMatch(/^POST \/ .*\r\n\r\na=b$/s);
    await expectValid(context, archive.path);
  });
});

test("reuses a connection, and dials again if the server has dropped it", async () => {
  let count = 0;
  const { origin, sockets } = await rawServer((socket) =>
    ++count === 3 ? socket.destroy() : socket.write(`HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\n${count}`),
  );
  await recording(async (writer) => {
    const fetch = createRecordingFetch(writer);
    for (const expected of "124") expect(await (await fetch(origin)).text()).toBe(expected);
  });
  expect(sockets.length).toBe(2);
});

test.for([
  [{ maxLength: 60 }, "length"],
  [{ maxTime: 500 }, "time"],
  [{ readTimeout: 500 }, "time"],
])("%o truncates, and reading the body says so", async ([options, reason]) => {
  const sent = `HTTP/1.1 200 OK\r\nContent-Length: 1000\r\n\r\n${"x".repeat(100)}`;
  const { origin } = await rawServer((socket) => socket.write(sent));
  const { responses } = await recording(async (writer) => {
    const response = await createRecordingFetch(writer, options)(origin);
    await expect(response.text()).rejects.toThrow(/truncated/);
  });
  expect(responses[0].block).toBe(sent.slice(0, options.maxLength));
  expect(responses[0].record.headers.first("WARC-Truncated")).toBe(reason);
});

test("a repeated payload becomes a revisit, and the caller still gets the body", async (context) => {
  const { origin } = await site({ "*": "the same" });
  const { responses, path } = await recording(async (writer) => {
    const fetch = createRecordingFetch(writer);
    for (const name of "ab") expect(await (await fetch(`${origin}/${name}`)).text()).toBe("the same");
  });
  expect(responses.map(({ type }) => type)).toEqual(["response", "revisit"]);
  expect(responses[1].record.headers.first("WARC-Refers-To-Target-URI")).toBe(`${origin}/a`);
  await expectValid(context, path);
});

test("certificates are verified", async () => {
  const { origin, ca } = await secureServer((_, reply) => reply.end("secure"));
  expect((await failure(origin)).cause.message).toMatch(/certificate/);
  for (const options of [{ ca }, { insecure: true }])
    expect((await fetched(origin, options)).text).toContain("secure");
  const other = await secureServer((_, reply) => reply.end(), "elsewhere.test");
  expect((await failure(other.origin, { ca: other.ca })).cause.message).toMatch(/does not match/);
});

test("proxy variables are honoured, and the proxy's password is not stored", async () => {
  const secure = await secureServer((_, reply) => reply.end("tunnelled"));
  const proxy = await rawServer((socket, request) => {
    if (!request.startsWith("CONNECT"))
      return socket.end("HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\nproxied");
    socket.removeAllListeners("data").write("HTTP/1.1 200 OK\r\n\r\n");
    return socket.pipe(connect(Number(new URL(secure.origin).port), "127.0.0.1")).pipe(socket);
  });
  const setting = proxy.origin.replace("//", "//me:hunter2@");
  const output = join(folder(), "out.warc");
  const env = { ...process.env, http_proxy: setting, https_proxy: setting };
  const plain = (await site()).origin;
  const result = await warcsmith(["fetch", "--ca", file(secure.ca), "-o", output, plain, secure.origin], {
    env,
  });
  expect(result.status, result.stderr).toBe(0);
  const { text } = await captured(output);
  expect(text).toMatch(/proxied.*tunnelled/s);
  expect(text).not.toMatch(/Proxy-Auth|hunter2/);
  expect(proxy.requests[0]).toContain(
    `GET ${plain}/ HTTP/1.1\r\nProxy-Authorization: Basic ${btoa("me:hunter2")}`,
  );
});

describe("private addresses", () => {
  const PRIVATE = [
    "127.0.0.1",
    "10.1.2.3",
    "169.254.169.254",
    "100.64.0.1",
    "0.0.0.0",
    "::1",
    "fd00::1",
    "::ffff:192.168.0.1",
    "64:ff9b::a00:1",
  ];

  test.for(PRIVATE)("a redirect to a name that resolves to %s is not dialled", async (address) => {
    const { origin } = await site({ "/": redirect("http://inner.test/x") });
    const network = fakeNetwork(origin, { "inner.test": ["93.184.216.35", address] });
    const { cause, urls } = await failure("http://outer.test/", { network });
    expect(cause.name).toBe("AddressRefused");
    expect(network.dialled).toEqual(["93.184.216.34"]);
    expect(urls).toEqual(["http://outer.test/"]);
  });

  test("a host that the user names or allows is dialled", async () => {
    const { origin } = await site({ "/": redirect("http://inner.test/x") });
    const network = fakeNetwork(origin, { "inner.test": "10.0.0.1" });
    for (const options of [{ allowPrivate: true }, { allowHosts: ["inner.test"] }])
      expect((await fetched("http://outer.test/", { network, ...options })).urls).toContain(
        "http://inner.test/x",
      );
    expect((await fetched("http://inner.test/x", { network })).urls).toEqual(["http://inner.test/x"]);
  });
});

describe("credentials", () => {
  const login = (_, reply) => reply.writeHead(200, { "Set-Cookie": "sid=hunter2; Path=/" }).end("welcome");
  const form = new FormData();
  form.set("user", "kept");
  form.set("password", "hunter2");

  test.for([
    ["Authorization", { headers: { Authorization: "Bearer hunter2", "X-Other": "kept" } }],
    ["a key", { headers: { "X-Auth-Key": "hunter2", "X-Other": "kept" } }],
    [
      "nested JSON",
      {
        method: "POST",
        body: JSON.stringify({
          userpass: { a: ["]", "hunter2"] },
          pin: 12,
          b: '{"password":"hunter2"}',
          c: "kept",
        }),
      },
    ],
    [
      "JSON in a form",
      { method: "POST", body: new URLSearchParams({ data: '{"loginpwd":"hunter2"}', c: "kept" }) },
    ],
    ["XML", { method: "POST", body: "<a><password>hunter2</password><b>kept</b></a>" }],
    ["Cookie", { headers: { Cookie: "kept=hunter2" } }],
    ["a form", { method: "POST", body: new URLSearchParams({ user: "kept", "user[password]": "hunter2" }) }],
    ["a multipart form", { method: "POST", body: form }],
    ["JSON", { method: "POST", body: JSON.stringify({ user: "kept", newPassword: 'a"hunter2' }) }],
  ])("%s is sent, but masked in the archive", async ([, init], context) => {
    let seen = "";
    const origin = await serve(async (request, reply) => {
      seen = request.rawHeaders.join() + (await request.toArray()).join("");
      login(request, reply);
    });
    const { text, requests, path } = await fetched(origin, {}, init);
    expect(seen).toContain("hunter2");
    expect(text).not.toContain("hunter2");
    expect(requests[0].block).toContain("kept");
    expect(requests[0].record.headers.has("Masked-Credentials")).toBe(true);
    await expectValid(context, path);
    expect((await fetched(origin, { keepCredentials: true }, init)).requests[0].block).toContain("hunter2");
  });

  test("a malformed URL's password is not echoed", async () => {
    const { stderr } = await warcsmith(["fetch", "http://me:hun/ter2@127.0.0.1:x/"]);
    expect(stderr).toContain('"http://127.0.0.1:x/" is not an http(s) URL');
  });

  test("an anonymous exchange is unaltered", async () => {
    const { text } = await fetched(`${await serve(login)}/?pin=1`);
    expect(text).toContain("sid=hunter2");
    expect(text).not.toContain("Masked");
  });

  test("they follow a redirect only within their origin, and reach neither archive nor messages", async () => {
    const other = await site();
    const first = await site({ "/": redirect("/next"), "/next": redirect(`${other.origin}/`) });
    const output = join(folder(), "out.warc");
    const url = first.origin.replace("//", "//me:hunter2@");
    const { stderr } = await warcsmith(["fetch", url, "-H", "Cookie: a=hunter2", "-o", output]);
    const sent = ({ headers }) => [headers.authorization, headers.cookie];
    expect(sent(first.log[1])).toEqual([`Basic ${btoa("me:hunter2")}`, "a=hunter2"]);
    expect(sent(other.log[0])).toEqual([undefined, undefined]);
    expect(stderr + (await captured(output)).text).not.toMatch(new RegExp(`hunter2|${btoa("me:hunter2")}`));
  });
});

test("fetch writes to a pipe, and exits 1 if a URL fails, keeping the rest", async (context) => {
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
