import fc from "fast-check";
import { expect, test } from "vitest";
import { indexWarc, surt } from "warcsmith";
import { chunked, httpBlock, join, request, response } from "../support/archives.js";
import { collect } from "../support/read.js";
import { pythonPeer } from "../support/system.js";

const HEX32 = "0123456789abcdef".repeat(2);
const KEYS_BY_URL = {
  "http://www.example.com/a/": "com,example)/a",
  "http://WWW.Example.com/A?b=2&a=1#frag": "com,example)/a?a=1&b=2",
  "http://example.com/%7Euser/%2541": "com,example)/~user/a",
  "http://example.com/a//b/../c": "com,example)/a/c",
  [`http://example.com/?jsessionid=${HEX32}&x=1`]: "com,example)/?x=1",
  "http://example.com/?a-b=1&a=2": "com,example)/?a=2&a-b=1",
  "http://bücher.example/ü": "example,xn--bcher-kva)/%c3%bc",
  "http://example.com./a b": "com,example)/a%20b",
  "http://www3288.com/": "com)/",
  "https://user:secret@example.com:443": "com,example)/",
  "dns:www.example.com": "dns:www.example.com",
};

test.each(Object.entries(KEYS_BY_URL))("%s has the key %s", (url, key) => expect(surt(url)).toBe(key));

test("a hostile URL gets a key too", () => {
  for (const url of [
    `http://x/%${"25".repeat(400_000)}`,
    `http://x/?${"cfid=".repeat(200_000)}`,
    "http://x:port/",
    "http://[/",
  ]) {
    expect(surt(url)).toMatch(/^[!-~]+$/);
  }
});

/** Applies the function `convert`, which a Python program defines, to each input. */
async function inPython(context, program, inputs) {
  const { stdout, stderr } = await pythonPeer(context)(
    ["-c", `import json, sys\n${program}\nprint(json.dumps([convert(x) for x in json.load(sys.stdin)]))`],
    {
      input: JSON.stringify(inputs),
    },
  );
  expect(stdout, stderr).not.toBe("");
  return JSON.parse(stdout);
}

test("keys equal those of the Python surt package", async (context) => {
  const sequenceOf = (maxLength, ...choices) =>
    fc.array(fc.constantFrom(...choices), { maxLength }).map((parts) => parts.join(""));
  // Numeric hosts here are all valid addresses: for others, the package asks the DNS.
  const urls = fc.tuple(
    fc.constantFrom(
      "http://",
      "http://",
      "https://",
      "HTTP://",
      "ftp://",
      "",
      " http://https://",
      "http:/",
      "dns:",
      "urn:x:",
      "file:///",
      "filedesc://",
    ),
    fc.constantFrom("", "", "user:pass@", "a@b@"),
    fc.constantFrom(
      "example.com",
      "WWW.Example.COM",
      "www2.www.a.b",
      "a..b.",
      "%41%2ecom",
      "bücher.example",
      "straße.de",
      "例え。jp",
      "[2001:DB8::1]",
      "192.0.2.1",
      "3221225985",
      "0300.0.2.1",
      "192.513",
      "a_b",
      "www.",
    ),
    fc.constantFrom("", "", ":", ":80", ":443", ":0", ":0081"),
    sequenceOf(
      7,
      "/",
      "/",
      "/a",
      "/B.html",
      "/.",
      "/..",
      "/%2e%2E",
      "/%252F",
      "/%zz",
      "/ü",
      "/a b",
      "/\t",
      "/%23",
      "/;x",
      `/(S(${"a".repeat(24)}))`,
      `/(${"b".repeat(24)})`,
      "/p.aspx",
    ),
    sequenceOf(
      6,
      "?",
      "?a=1",
      "&",
      "&B=%26",
      "&a",
      "&a=",
      "&a-b=2",
      "&é=%e9",
      "=",
      "+",
      `&PHPSESSID=${HEX32}`,
      `&sid=${HEX32}`,
      "&CFID=1&CFTOKEN=2",
      `&ASPSESSIONIDabcdefgh=${"z".repeat(24)}`,
      "#f",
    ),
  );
  const inputs = [...Object.keys(KEYS_BY_URL), ...fc.sample(urls, 5000).map((parts) => parts.join(""))];
  const program =
    "from surt import surt\ndef convert(url):\n  try: return surt(url)\n  except ValueError: return None";
  const expected = await inPython(context, program, inputs);
  expect(expected.filter((key) => key !== null).length).toBeGreaterThan(4000);
  const differing = inputs
    .map((url, i) => ({ url, ours: surt(url), theirs: expected[i] }))
    .filter(({ ours, theirs }) => theirs !== null && ours !== theirs);
  expect(differing.slice(0, 5)).toEqual([]);
});

const URL = "http://example.com/api";
/** A request and the response that it names. */
const exchange = (method, type, body, n = 1) => [
  request(httpBlock(body, [`Content-Type: ${type}`], `${method} /api HTTP/1.1`), {
    url: URL,
    fields: { "WARC-Concurrent-To": `<urn:x:${n}>` },
  }),
  response(httpBlock("ok"), { url: URL, fields: { "WARC-Record-ID": `<urn:x:${n}>` } }),
];
const keysOf = async (...records) =>
  (await collect(indexWarc(join(...records), { postAppend: true }))).map((entry) => entry.key);
const FORM = "application/x-www-form-urlencoded";

test("POST keys equal pywb's", async (context) => {
  const part = (name, value) => `--b\r\nContent-Disposition: form-data; name="${name}"\r\n\r\n${value}\r\n`;
  const requests = [
    { method: "POST", type: FORM, body: "b=x+y&a=%C3%A9%26&c" },
    { method: "POST", type: FORM, body: "a=\xff" },
    { method: "POST", type: FORM, body: `a=${"%C3%A9".repeat(5000)}` },
    {
      method: "PUT",
      type: "application/json; charset=utf-8",
      body: '{"a": [true, null, 44.0, 0.5, 1e-7, 1e22, -0.0], "b": {"a": "x y/\\u00e9", "2": 12345678901234567890}, "c": [{"d": 1}, 2]}',
    },
    { method: "POST", type: "application/json", body: "[1, 2]" },
    { method: "POST", type: "application/json", body: `{"a": "${'\\"'.repeat(4_000_000)}"}` },
    { method: "POST", type: "application/json", body: "{broken" },
    { method: "POST", type: "text/plain", body: '{"a": 1}' },
    { method: "POST", type: "text/plain", body: "just text" },
    {
      method: "POST",
      type: "multipart/form-data; boundary=b",
      body: `${part("one", "1 2")}${part("two", "\xc3\xa9")}--b--\r\n`,
    },
    { method: "POST", type: "application/octet-stream", body: "\0\xfe".repeat(5000) },
    { method: "POST", type: FORM, body: "" },
    { method: "DELETE", type: FORM, body: "a=1" },
    { method: "GET", type: FORM, body: "" },
  ];
  const program = `
import io
from pywb.warcserver.inputrequest import MethodQueryCanonicalizer as Query
from surt import surt
def convert(x):
  return surt(Query(x["method"], x["type"], len(x["body"]), io.BytesIO(x["body"].encode("latin1"))).append_query("${URL}"))`;
  expect(
    await keysOf(...requests.map(({ method, type, body }, i) => exchange(method, type, body, i))),
  ).toEqual(await inPython(context, program, requests));
});

const [firstRequest, firstResponse] = exchange("POST", FORM, "n=1", 1);
const [secondRequest, secondResponse] = exchange("POST", FORM, "n=2", 2);
const unlinkedExchange = (body) => [
  request(
    httpBlock(chunked(body), [`Content-Type: ${FORM}`, "Transfer-Encoding: chunked"], "POST /api HTTP/1.1"),
    { url: URL },
  ),
  response(httpBlock(), { url: URL }),
];

test.for([
  { layout: "comes first", records: [firstRequest, firstResponse, secondRequest, secondResponse] },
  { layout: "comes second", records: [firstResponse, firstRequest, secondResponse, secondRequest] },
  { layout: "is further away", records: [firstResponse, secondRequest, secondResponse, firstRequest] },
  { layout: "has no link to it", records: [...unlinkedExchange("n=1"), ...unlinkedExchange("n=2")] },
])("a response is paired with a request that $layout", async ({ records }) => {
  expect(await keysOf(...records)).toEqual([
    "com,example)/api?__wb_method=post&n=1",
    "com,example)/api?__wb_method=post&n=2",
  ]);
});

test("a response without a request has the key of its URL", async () => {
  expect(await keysOf(firstResponse)).toEqual(["com,example)/api"]);
});
