import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Digest } from "warcsmith";
import { PEERS } from "../../scripts/peers.js";
import { httpBlock, revisit } from "../support/archives.js";
import { ask, capture, replaying } from "../support/replay.js";
import { corpus, folder, pythonPeer } from "../support/system.js";

const HOME = "http://example.com/";
const HISTORY = [
  capture(HOME, "one", { date: "2020" }),
  capture(HOME, "one", { date: "2020-06" }),
  capture(HOME, "gone", { date: "2021", status: 404 }),
  revisit(httpBlock(""), {
    url: HOME,
    fields: {
      "WARC-Date": "2022-01-01T00:00:00Z",
      "WARC-Payload-Digest": "sha1:fe05bcdcdc4928012781a5f1a2a77cbb5398e106",
    },
  }),
  capture(`${HOME}a b?x=1`, "css", { type: "text/css" }),
];
const many = (count) =>
  Array.from({ length: count }, (_, i) => capture(`http://many.example/${i}`, `page ${i}`));

test("the Internet Archive's dialect", async () => {
  const { get } = await replaying([HISTORY]);
  const cdx = async (query) => (await get(`/c/cdx/search/cdx?${query}`)).text;
  const years = async (query) =>
    (await cdx(`url=example.com&fl=timestamp&${query}`)).match(/^\d{6}/gm)?.join() ?? "";
  expect(await cdx("url=example.com&limit=1")).toMatch(
    /^com,example\)\/ 20200101000000 http:\/\/example.com\/ text\/html 200 \w{32} \d+\n$/,
  );
  expect(await years("from=202002&to=2021")).toBe("202006,202101");
  expect(await years("filter=statuscode:2..")).toBe("202001,202006");
  expect(await years("filter=!statuscode:2")).toBe("202001,202006,202101,202201");
  expect(await years("filter=statuscode:200&resolveRevisits=true")).toBe("202001,202006,202201");
  expect(await years("collapse=digest")).toBe("202001,202101,202201");
  expect(await years("limit=-2")).toBe("202101,202201");
  expect(await years("limit=-2&collapse=timestamp:4&to=2021")).toBe("202001,202101");
  expect(await years("offset=1&limit=1")).toBe("202006");
  expect(
    JSON.parse(
      await cdx(
        "url=example.com&output=json&fl=statuscode&collapse=digest&showSkipCount=true&showDupeCount=true",
      ),
    ),
  ).toEqual([
    ["statuscode", "dupecount", "skipcount"],
    ["200", "0", "1"],
    ["404", "0", "0"],
    ["-", "2", "0"],
  ]);
  expect(await cdx("url=none.example&output=json")).toBe("[]\n");
  for (const query of [
    "",
    "url=a&limit=x",
    "url=a&filter=original:(",
    "url=a&fl=nope",
    "url=a&resumeKey=x",
    "url=a&from=May",
  ])
    expect((await get(`/c/cdx/search/cdx?${query}`)).status, query).toBe(400);
});

test("pages and resume keys give every capture once", async () => {
  const { get } = await replaying([many(6001)]);
  const cdx = (query) => get(`/c/cdx/search/cdx?url=many.example/*&${query}`);
  const all = (await cdx("")).text;
  expect(all.split("\n")).toHaveLength(6002);
  expect((await cdx("showNumPages=true&pageSize=1")).text).toBe("3\n");
  expect(
    (await Promise.all([0, 1, 2, 3].map((page) => cdx(`pageSize=1&page=${page}`))))
      .map(({ text }) => text)
      .join(""),
  ).toBe(all);
  expect((await get("/c/cdx?url=many.example/*&page=1")).status).toBe(400);
  let resumed = "";
  for (let key = ""; key !== undefined;) {
    const [lines, next] = (await cdx(`limit=1100&showResumeKey=true&resumeKey=${key}`)).text.split(
      /(?<=\n)\n/,
    );
    [resumed, key] = [resumed + lines, next?.trim()];
  }
  expect(resumed).toBe(all);
});

test("the TimeGate and the TimeMap", async () => {
  const { get, url } = await replaying([HISTORY]);
  const gate = (date) => get(`/c/${HOME}`, { headers: date && { "Accept-Datetime": date } });
  expect(await gate("Wed, 01 Jul 2020 00:00:00 GMT")).toMatchObject({
    status: 302,
    headers: {
      location: `${url}/c/20200601000000/${HOME}`,
      vary: "accept-datetime",
      link: expect.stringContaining(`<${HOME}>; rel="original"`),
    },
  });
  expect((await gate()).headers.location).toContain("/20220101000000/");
  expect((await gate()).headers["memento-datetime"]).toBeUndefined();
  expect((await gate("yesterday")).status).toBe(400);
  const map = await get(`/c/timemap/link/${HOME}`);
  expect(map.headers["content-type"]).toBe("application/link-format");
  expect(map.text.split(",\n").map((link) => /^<[^>]+>; rel="([^"]+)"/.exec(link)[1])).toEqual([
    "original",
    "self",
    "timegate",
    "first memento",
    "memento",
    "memento",
    "last memento",
  ]);
  expect((await get(`/c/timemap/link/${HOME}none`)).status).toBe(404);
});

test("cdx_toolkit lists captures over several pages, and fetches them", async (context) => {
  const python = pythonPeer(context);
  const { url } = await replaying([HISTORY, many(15_010)]);
  const program = `
import cdx_toolkit, json, sys
for api in ("cdx", "cdx/search/cdx"):
    cdx = cdx_toolkit.CDXFetcher(source=sys.argv[1] + "/c/" + api, wb=sys.argv[1] + "/c")
    print(len({capture["url"] for capture in cdx.iter("many.example/*")}), [capture.text for capture in cdx.iter("example.com/*")])`;
  const { stdout, stderr } = await python(["-c", program, url], {
    env: { ...process.env, CDXT_DEFAULT_MIN_RETRY_INTERVAL: "0" },
  });
  expect(stdout, stderr).toBe("15010 ['one', 'one', 'gone', 'one', 'css']\n".repeat(2));
});

async function startPywb(context, files) {
  const cwd = folder();
  await pythonPeer(context, "wb-manager")(["init", "c"], { cwd });
  await pythonPeer(context, "wb-manager")(["add", "c", ...files], { cwd });
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  const child = spawn(join(PEERS.python, "wayback"), ["-b", "127.0.0.1", "-p", port], {
    cwd,
    stdio: "ignore",
  });
  onTestFinished(() => child.kill());
  await vi.waitFor(() => ask(`http://127.0.0.1:${port}`, "/"), 60_000);
  // pywb repeats an archived Content-Length that is too small, so its answers are read until it hangs up.
  return async (path) => {
    const socket = connect(port, "127.0.0.1");
    socket.write(`GET ${path} HTTP/1.0\r\nHost: 127.0.0.1:${port}\r\n\r\n`);
    const whole = Buffer.concat(await socket.toArray());
    const bytes = whole.subarray(whole.indexOf("\r\n\r\n") + 4);
    return { status: Number(whole.toString("latin1", 9, 12)), bytes, text: bytes.toString("latin1") };
  };
}

test("answers match pywb's on the same files", async (context) => {
  const files = [
    "webrecorder+py-wacz/example-iana.warc",
    "harvard-lil+js-wacz/lil-projects.warc.gz",
    "webrecorder+warcio/post-test.warc.gz",
    "netarchivesuite+jwat/IAH-20080430204825-00000-blackbook.warc.gz",
  ].map((name) => join(corpus(context), name));
  const [theirs, { get: ours }] = await Promise.all([startPywb(context, files), replaying(files)]);
  // pywb leaves each digest as its file spells it.
  const lines = ({ text }) =>
    text
      .replaceAll("sha-256:", "sha256:")
      .replace(/"([\da-f]{40})"/g, (_, hex) => `"${Digest.parse(hex).base32}"`)
      .split("\n");
  const fl = "fl=urlkey,timestamp,url,mime,status,digest,length,offset,filename";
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
    const [expected, actual] = await Promise.all(
      [theirs, ours].map(async (get) => lines(await get(`/c/cdx?${query}&${fl}`))),
    );
    expect(expected.length, query).toBeGreaterThan(1);
    expect(actual, query).toEqual(expected);
  }
  for (const line of lines(await ours("/c/cdx?url=*.iana.org&output=text&fl=timestamp,url")).filter(
    Boolean,
  )) {
    const [expected, actual] = await Promise.all(
      [theirs, ours].map((get) => get(`/c/${line.replace(" ", "id_/")}`)),
    );
    // pywb passes over a redirect from http to https, where ours is served as it was archived.
    const { status, bytes } =
      expected.status === 200 && actual.headers.location
        ? await ours(actual.headers.location.replace(/^.*?(?=\/c\/)/, ""))
        : actual;
    expect(status, line).toEqual(expected.status);
    expect(bytes.equals(expected.bytes), line).toBe(true);
  }
});
