// Other tools' files have malformed URLs, dates and lengths. Each such record is indexed, and can then be replayed.
import { describe, expect, test } from "vitest";
import { arcHeader, arcRecord, gzip, httpBlock, join, response } from "../support/archives.js";
import { capture, replaying, warcFile } from "../support/replay.js";
import { file, warcsmith } from "../support/system.js";

const arcFile = (...records) => file(join([arcHeader(), ...records].map((part) => gzip(part))), "a.arc.gz");

async function indexOf(path) {
  const { lines, status } = await warcsmith(["cdx", "--no-header", "-f", "N b a", path]);
  expect(status).toBe(0);
  return lines.map((line) => {
    const [key, timestamp, url] = line.split(" ");
    return { key, timestamp, url };
  });
}

describe("dates", () => {
  const withoutDateHeader = httpBlock("hello");
  const withDateHeader = httpBlock("hello", ["Date: Sun, 06 Nov 2005 08:49:37 GMT"]);

  test.for([
    { fields: "None 20160211000000jpg", timestamp: "20160211000000" },
    { fields: "192.0.2.1 20160211000000jpg", timestamp: "20160211000000" },
    { fields: "20031219215023 192.0.2.1", timestamp: "20031219215023" },
    { fields: "20031219215023 2001:db8::1", timestamp: "20031219215023" },
    { fields: "20031219215023", timestamp: "20031219215023" },
    { fields: "None 201512000000000", timestamp: "20151201000000" },
    { fields: "192.0.2.1 20150000000000", timestamp: "20150101000000" },
    { fields: "192.0.2.1 20150607259999", timestamp: "20150607000000" },
    { fields: "192.0.2.1 200312192150", timestamp: "20031219215000" },
    { fields: "- 2003-12-19T21:50:23Z", timestamp: "20031219215023" },
    { fields: "192.0.2.1 1071870623", timestamp: "20031219215023" },
    { fields: "192.0.2.1 unknown", block: withDateHeader, timestamp: "20051106084937" },
    { fields: "192.0.2.1 00000000000000", block: withDateHeader, timestamp: "20051106084937" },
  ])(
    "an ARC line with $fields is indexed at $timestamp, and reported",
    async ({ fields, block = withoutDateHeader, timestamp }) => {
      const path = arcFile(arcRecord("http://pier.example/a", block, `${fields} text/html`));
      expect(await indexOf(path)).toEqual([
        { key: "example,pier)/a", timestamp, url: "http://pier.example/a" },
      ]);
      expect((await warcsmith(["ls", path])).stderr).toMatch(/\[(?:bad-date|arc-field)\]/);
      const { get } = await replaying([path]);
      expect(await get(`/c/${timestamp}id_/http://pier.example/a`)).toMatchObject({
        status: 200,
        text: "hello",
      });
    },
  );

  test.for([
    { date: "2015-12-00T10:00:00Z", timestamp: "20151201000000" },
    { date: "2015/12/03 10:11:12", timestamp: "20151203101112" },
    { date: "Thu, 03 Dec 2015 10:11:12 GMT", timestamp: "20151203101112" },
    { date: null, timestamp: "20051106084937" },
  ])("a WARC-Date of $date is indexed at $timestamp", async ({ date, timestamp }) => {
    const path = warcFile([response(withDateHeader, { fields: { "WARC-Date": date } })]);
    expect(await indexOf(path)).toMatchObject([{ timestamp }]);
  });
});

test.for(["\r", "\t", "\x01", "\x0b", "\x7f"])(
  "the control character %j is dropped from a key",
  async (control) => {
    const url = `http://pier.example/ti${control}des`;
    for (const path of [arcFile(arcRecord(url, httpBlock("hello"))), warcFile([capture(url, "hello")])]) {
      const [entry] = await indexOf(path);
      expect(entry.key).toBe("example,pier)/tides");
      const { get } = await replaying([path]);
      for (const asked of ["http://pier.example/tides", entry.url])
        expect(await get(`/c/id_/${asked}`), asked).toMatchObject({ status: 200, text: "hello" });
      const { hits } = JSON.parse((await get("/_/api/c/search?q=hello")).text);
      expect(hits).toHaveLength(1);
    }
  },
);

test.for([5, 3_000_000])("a record of %i bytes with a wrong length is replayed whole", async (size) => {
  const block = httpBlock("x".repeat(size));
  const path = arcFile(arcRecord("http://pier.example/", block, undefined, block.length - 2));
  const { get } = await replaying([path]);
  expect((await get("/c/id_/http://pier.example/")).bytes).toHaveLength(size);
});

test("whatever is indexed is replayed, under the URL that the index gives", async () => {
  const urls = [
    "http://two words.example/",
    "http://caret^.example/",
    "http://per%cent.example/",
    "http://a<b>.example/",
    "http://xn--a.example/",
    "http://port.example:http/",
    "http://big-port.example:99999/",
    "http://999.999.999.999/",
    "http://ends-in-a-number.123/",
    "http://0x7f.1/",
    "http://[not-ipv6/",
    "http://double..dot.example/",
    "http://.leading.example/",
    "http:///no-host",
    "http://http://twice.example/",
    "http://slash.example/a\\b",
    "http://slash.example\\path",
    "http://user:name@auth.example/",
    "http://space.example/a b?c d",
    "ftp://files.example/readme",
  ];
  const body = (i) => `<a href=/next>page ${i}</a><img src=//cdn.example/a.png>`;
  const headers = ["Set-Cookie: a=1; Path=/; Domain=example"];
  const { get, errors } = await replaying([urls.map((url, i) => capture(url, body(i), { headers }))]);
  const rows = (await get("/c/cdx?url=*&output=json")).text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(rows).toHaveLength(urls.length);
  for (const { url, timestamp } of rows) {
    const number = urls.indexOf(url);
    const inPath = url.replaceAll(" ", "%20");
    expect
      .soft(await get(`/c/${timestamp}id_/${inPath}`), url)
      .toMatchObject({ status: 200, text: body(number) });
    expect.soft((await get(`/c/${timestamp}/${inPath}`)).text, url).toContain(`page ${number}<`);
    expect.soft((await get(`/c/timemap/link/${inPath}`)).status, url).toBe(200);
    const asBrowser = { headers: { "Sec-Fetch-Dest": "document" } };
    expect.soft((await get(`/c/${timestamp}/${inPath}`, asBrowser)).status, url).toBe(200);
  }
  expect(errors).toEqual([]);
});
