// The heads of archived HTTP messages, and the lengths that they state.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { httpBlock, join, record, request, response, revisit } from "../support/archives.js";
import { failure, readHttp, text } from "../support/read.js";

describe("an HTTP head", () => {
  test("of a response gives its status line and its fields", async () => {
    const headers = ["Set-Cookie: a=1", "set-cookie: b=2", "Content-Type: Text/HTML; charset=x"];
    const { http, codes } = await readHttp(response(httpBlock("hi", headers)));
    expect(http).toMatchObject({
      version: "HTTP/1.1",
      status: 200,
      reason: "OK",
      contentType: { essence: "text/html" },
    });
    expect(http.headers.all("SET-COOKIE")).toEqual(["a=1", "b=2"]);
    expect(codes).toEqual([]);
  });

  test("of a request gives its method, target and version", async () => {
    expect(await readHttp(request(httpBlock("a=1", [], "POST /form?x HTTP/1.0")))).toMatchObject({
      http: { method: "POST", target: "/form?x", version: "HTTP/1.0" },
      payload: "a=1",
      codes: [],
    });
  });

  test.each([
    { line: "HTTP/2 200", version: "HTTP/2", status: 200 },
    { line: "HTTP/2.0 404 Not Found", version: "HTTP/2.0", status: 404 },
    { line: "HTTP 200 OK", version: "HTTP/1.0", status: 200 },
    { line: "HTTP/1.1 0", version: "HTTP/1.1", status: 0 },
    { line: "HTTP/1.1 200", version: "HTTP/1.1", status: 200 },
    { line: "http/1.0  301  Moved", version: "HTTP/1.0", status: 301 },
    { line: "\r\nHTTP/1.1 200 OK", version: "HTTP/1.1", status: 200 },
    { line: "ICY 200 OK", version: "HTTP/1.0", status: 200 },
  ])(
    "with the status line $line is read with a warning, and refused when strict",
    async ({ line, version, status }) => {
      const archive = response(httpBlock("hi", ["A: 1"], line));
      expect(await readHttp(archive)).toMatchObject({
        http: { version, status },
        payload: "hi",
        codes: ["http-start-line"],
      });
      expect(await failure(archive, { strict: true })).toMatchObject({ code: "http-start-line" });
    },
  );

  test.each([
    {
      quirk: "a folded reason",
      head: "HTTP/1.1 200 Quite\r\n fine\r\nA: 1\r\n\r\n",
      code: "http-malformed-field",
    },
    { quirk: "space before a colon", head: "HTTP/1.1 200 OK\r\nA : 1\r\n\r\n", code: "http-malformed-field" },
    { quirk: "no colon", head: "HTTP/1.1 200 OK\r\nstray\r\nA: 1\r\n\r\n", code: "http-malformed-field" },
    { quirk: "an empty name", head: "HTTP/1.1 200 OK\r\n: x\r\nA: 1\r\n\r\n", code: "http-malformed-field" },
    { quirk: "LF line ends", head: "HTTP/1.1 200 OK\nA: 1\n\n", code: "http-line-ends" },
    { quirk: "CR CR LF line ends", head: "HTTP/1.1 200 OK\r\r\nA: 1\r\r\n\r\r\n", code: "http-line-ends" },
    { quirk: "no final blank line", head: "HTTP/1.1 200 OK\r\nA: 1\r\n", code: "http-unterminated-head" },
    { quirk: "no final line end", head: "HTTP/1.1 200 OK\r\nA: 1", code: "http-unterminated-head" },
  ])("with $quirk is read, and keeps its bytes", async ({ head, code }) => {
    const { http, payload, codes } = await readHttp(response(head));
    expect(http.headers.first("a")).toBe("1");
    expect(text(http.headers.raw)).toBe(head);
    expect(payload).toBe("");
    expect(codes).toEqual([code]);
  });

  test("keeps the control characters and non-ASCII bytes in its values", async () => {
    const headers = ["Utf: caf\xc3\xa9", "Latin: caf\xe9", "Control: a\0\x01b"];
    const { http } = await readHttp(response(httpBlock("", headers)));
    expect(http.headers.first("utf")).toBe("café");
    expect(text(http.headers.rawValue("latin"))).toBe("caf\xe9");
    expect(http.headers.first("control")).toBe("a\0\x01b");
  });

  test("is that of the final response when interim responses come first", async () => {
    const interim = "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: x\r\n\r\n";
    const block = join(interim, httpBlock("hi"));
    const result = await readHttp(response(block));
    expect(result.http.status).toBe(200);
    expect(result.http.headers.has("link")).toBe(false);
    expect(result.payload).toBe("hi");
    expect(result.block).toBe(text(block));
  });

  test("with the status 101 is final, even if its body looks like a response", async () => {
    const { http } = await readHttp(response(httpBlock(httpBlock(), [], "HTTP/1.1 101 Switching")));
    expect(http.status).toBe(101);
  });

  test("and its body add up to the block, whatever the block holds", async () => {
    const fragment = fc.constantFrom(
      "HTTP/1.1 200 OK",
      "HTTP/1.1 100 x",
      "\r\n",
      "\n",
      "\r",
      " ",
      ":",
      "a",
      "\xff",
      "\0",
    );
    const property = fc.asyncProperty(
      fc.array(fragment, { minLength: 1, maxLength: 30, size: "max" }),
      async (fragments) => {
        const { http, payload } = await readHttp(response(join(fragments)));
        expect(text(http.headers.raw) + payload).toBe(fragments.join(""));
      },
    );
    await fc.assert(property, { numRuns: 500 });
  });
});

describe("a block", () => {
  test.each([
    "application/http;msgtype=response",
    "application/http; msgtype=response",
    "Application/HTTP",
    "message/http",
  ])("of the type %s is read as HTTP", async (type) => {
    const archive = response(httpBlock("hi"), { fields: { "Content-Type": type } });
    expect(await readHttp(archive)).toMatchObject({ payload: "hi", codes: [] });
  });

  test("of a response that has no type is read as HTTP, with a warning", async () => {
    const archive = response(httpBlock("hi"), { fields: { "Content-Type": null } });
    expect(await readHttp(archive)).toMatchObject({ payload: "hi", codes: ["http-undeclared"] });
  });

  test("of a DNS response is not HTTP, and is its own payload", async () => {
    const archive = record({
      type: "response",
      url: "dns:example.com",
      block: "answer",
      fields: { "Content-Type": "text/dns" },
    });
    expect(await readHttp(archive)).toMatchObject({
      http: undefined,
      payload: "answer",
      content: "answer",
      codes: [],
    });
  });

  test("that is empty is not HTTP", async () => {
    expect(await readHttp(response(""))).toMatchObject({ http: undefined, payload: "", codes: [] });
  });

  test("of a resource record is not HTTP, even if it looks like it", async () => {
    const { http } = await readHttp(record({ block: httpBlock("hi") }));
    expect(http).toBeUndefined();
  });
});

describe("an HTTP body", () => {
  test.each([
    { fault: "too small", headers: ["Content-Length: 1"], code: "http-length" },
    { fault: "too small by two", headers: ["Content-Length: 3"], code: "http-length" },
    { fault: "too large", headers: ["Content-Length: 50"], code: "http-truncated" },
    { fault: "not a number", headers: ["Content-Length: five"], code: "http-length" },
    { fault: "repeated", headers: ["Content-Length: 5", "Content-Length: 9"], code: "http-length" },
  ])("ends with its block when its Content-Length is $fault", async ({ headers, code }) => {
    expect(await readHttp(response(httpBlock("hello", headers)))).toMatchObject({
      payload: "hello",
      codes: [code],
    });
  });

  test("may be short without a warning if its record is marked as truncated", async () => {
    const block = httpBlock("hello", ["Content-Length: 50"]);
    const { codes } = await readHttp(response(block, { fields: { "WARC-Truncated": "length" } }));
    expect(codes).toEqual([]);
  });

  test("may be missing from a revisit without a warning", async () => {
    const block = httpBlock("", [
      "Content-Length: 50",
      "Content-Encoding: gzip",
      "Transfer-Encoding: chunked",
    ]);
    expect(await readHttp(revisit(block))).toMatchObject({
      http: { status: 200 },
      payload: "",
      content: "",
      codes: [],
    });
  });

  test("loses a leading blank line that its Content-Length does not count", async () => {
    const block = httpBlock("\r\nhello", ["Content-Length: 5"]);
    expect(await readHttp(response(block))).toMatchObject({ payload: "hello", codes: ["http-extra-line"] });
  });

  test("keeps a leading blank line that its Content-Length counts", async () => {
    const block = httpBlock("\r\nhello", ["Content-Length: 7"]);
    expect(await readHttp(response(block))).toMatchObject({ payload: "\r\nhello", codes: [] });
  });
});
