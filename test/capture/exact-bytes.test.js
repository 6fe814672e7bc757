// The archive holds exactly the bytes that were sent and received.
import { createHash, randomBytes } from "node:crypto";
import { setImmediate as nextTurn } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { createRecordingFetch } from "warcsmith/capture";
import { serve } from "../support/system.js";
import { expectValid, rawServer, recording } from "../support/web.js";
import { fetched } from "./capturing.js";

const GZIPPED_HELLO = gzipSync("hello").toString("latin1");

/** The client runs in this process, so a turn of the event loop after each write lets it read that write alone. */
async function writeSeparately(socket, writes) {
  for (const text of writes) {
    await new Promise((resolve) => socket.write(text, "latin1", resolve));
    await nextTurn();
  }
  socket.end();
}

describe.for([
  {
    name: "odd case and spacing",
    sent: "HTTP/1.1 200 Fine\r\nx-b:1\r\nX-A:   2 \r\nx-b: 3\r\ncontent-LENGTH: 5\r\n\r\nhello",
  },
  {
    name: "chunk extensions and a trailer",
    sent: "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2;x=y\r\nhe\r\n003\r\nllo\r\n0\r\nSum: 1\r\n\r\n",
  },
  {
    name: "gzip",
    sent: `HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: ${GZIPPED_HELLO.length}\r\n\r\n${GZIPPED_HELLO}`,
  },
  { name: "bare line feeds", sent: "HTTP/1.1 200 OK\nContent-Length: 5\n\nhello" },
  {
    name: "no reason phrase, a folded header and a line without a colon",
    sent: "HTTP/1.0 200\r\nA: b\r\n c\r\nrubbish\r\nName: \xe9\r\n\r\nhello",
  },
  { name: "no headers at all", sent: "hello" },
])("a response with $name", ({ sent }) => {
  test.for([
    { arrival: "at once", writes: [sent] },
    { arrival: "a byte at a time", writes: sent.split("") },
  ])("is stored exactly when it arrives $arrival", async ({ writes }) => {
    const { origin, requests } = await rawServer((socket) => writeSeparately(socket, writes));
    const archive = await recording(async (writer) => {
      const response = await createRecordingFetch(writer)(`${origin}/a?b#c`);
      expect(response.status).toBe(200);
      expect(await response.text()).toBe("hello");
    });
    const [response] = archive.responses;
    const [request] = archive.requests;
    expect(response.url).toBe(`${origin}/a?b`);
    expect(response.block).toBe(sent);
    expect(request.block).toBe(requests[0]);
    expect(response.record.headers.first("WARC-IP-Address")).toBe("127.0.0.1");
    expect(response.record.headers.has("WARC-Truncated")).toBe(false);
    expect(request.record.headers.first("WARC-Concurrent-To")).toBe(`<${response.record.id}>`);
  });
});

test.for([
  { fault: "bytes beyond its stated length", sent: "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhello" },
  { fault: "broken chunking", sent: "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nhello there\r\n" },
])("a response with $fault is stored whole", async ({ sent }) => {
  const { origin } = await rawServer((socket) => socket.end(sent));
  const { responses } = await fetched(origin);
  expect(responses[0].block).toBe(sent);
});

test("an interim response has a record of its own", async (context) => {
  const interim = "HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n";
  const final = "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello";
  const { origin } = await rawServer((socket) => socket.end(interim + final));
  const { records, path } = await fetched(origin);
  expect(records[0]).toMatchObject({ type: "metadata", block: interim });
  expect(records[1]).toMatchObject({ type: "response", block: final });
  await expectValid(context, path);
});

test("a response that is cut at any byte is kept, and marked as truncated", async () => {
  const whole = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n";
  const { origin } = await rawServer((socket, request) => {
    const lengthInPath = Number(/\d+/.exec(request)[0]);
    socket.end(whole.slice(0, lengthInPath));
  });
  const shortest = "HTTP/1.1 200".length;
  const longest = whole.indexOf("\n0\r\n");
  const lengths = Array.from({ length: longest - shortest + 1 }, (_, index) => shortest + index);
  const { responses } = await recording(async (writer) => {
    for (const length of lengths) await createRecordingFetch(writer)(`${origin}/${length}`);
  });
  const stored = responses.map(({ block, record }) => ({
    block,
    truncated: record.headers.first("WARC-Truncated"),
  }));
  expect(stored).toEqual(
    lengths.map((length) => ({ block: whole.slice(0, length), truncated: "disconnect" })),
  );
});

test("a POST and its large response are stored whole, in records that jwarc finds valid", async (context) => {
  const body = randomBytes(20 * 1024 * 1024);
  const origin = await serve((request, reply) => request.resume().on("end", () => reply.end(body)));
  const sha1 = (bytes) => createHash("sha1").update(bytes).digest("hex");
  const archive = await recording(async (writer) => {
    const response = await createRecordingFetch(writer)(origin, { method: "POST", body: "a=b" });
    expect(sha1(await response.bytes())).toBe(sha1(body));
  });
  const storedBody = Buffer.from(archive.responses[0].block.slice(-body.length), "latin1");
  expect(sha1(storedBody)).toBe(sha1(body));
  expect(archive.requests[0].block).toMatch(/^POST \/ .*\r\n\r\na=b$/s);
  await expectValid(context, archive.path);
});
