// The CDX and Memento APIs. peers.test.js checks them against other programs.
import { expect, test } from "vitest";
import { HISTORY, HOME, manyCaptures } from "./cdx-captures.js";
import { replaying } from "../support/replay.js";

async function servingWaybackCdx(records) {
  const { get } = await replaying([records]);
  return { get, cdx: (query) => get(`/c/cdx/search/cdx?${query}`) };
}

test("the Internet Archive's dialect has seven fields by default", async () => {
  const { cdx } = await servingWaybackCdx(HISTORY);
  expect((await cdx("url=example.com&limit=1")).text).toMatch(
    /^com,example\)\/ 20200101000000 http:\/\/example.com\/ text\/html 200 \w{32} \d+\n$/,
  );
});

test("the Internet Archive's dialect filters, collapses and limits its lines", async () => {
  const { cdx } = await servingWaybackCdx(HISTORY);
  for (const { query, months } of [
    { query: "from=202002&to=2021", months: ["2020-06", "2021-01"] },
    { query: "filter=statuscode:2..", months: ["2020-01", "2020-06"] },
    { query: "filter=!statuscode:2", months: ["2020-01", "2020-06", "2021-01", "2022-01"] },
    { query: "filter=statuscode:200&resolveRevisits=true", months: ["2020-01", "2020-06", "2022-01"] },
    { query: "collapse=digest", months: ["2020-01", "2021-01", "2022-01"] },
    { query: "limit=-2", months: ["2021-01", "2022-01"] },
    { query: "limit=-2&collapse=timestamp:4&to=2021", months: ["2020-01", "2021-01"] },
    { query: "offset=1&limit=1", months: ["2020-06"] },
  ]) {
    const { text } = await cdx(`url=example.com&fl=timestamp&${query}`);
    const listedMonths = [...text.matchAll(/^(\d{4})(\d\d)/gm)].map(([, year, month]) => `${year}-${month}`);
    expect(listedMonths, query).toEqual(months);
  }
});

test("the Internet Archive's JSON has a header row, and counts duplicates and collapsed lines", async () => {
  const { cdx } = await servingWaybackCdx(HISTORY);
  const query =
    "url=example.com&output=json&fl=statuscode&collapse=digest&showSkipCount=true&showDupeCount=true";
  expect(JSON.parse((await cdx(query)).text)).toEqual([
    ["statuscode", "dupecount", "skipcount"],
    ["200", "0", "1"],
    ["404", "0", "0"],
    ["-", "2", "0"],
  ]);
  expect((await cdx("url=none.example&output=json")).text).toBe("[]\n");
});

test("an invalid CDX query gets 400", async () => {
  const { cdx } = await servingWaybackCdx(HISTORY);
  for (const query of [
    "",
    "url=a&limit=x",
    "url=a&filter=original:(",
    "url=a&fl=nope",
    "url=a&resumeKey=x",
    "url=a&from=May",
  ])
    expect((await cdx(query)).status, query).toBe(400);
});

test("pages and resume keys give every capture once", async () => {
  const { get, cdx } = await servingWaybackCdx(manyCaptures(6001));
  const textOf = async (query) => (await cdx(`url=many.example/*&${query}`)).text;
  const allLines = await textOf("");
  expect(allLines.match(/\n/g)).toHaveLength(6001);

  expect(await textOf("showNumPages=true&pageSize=1")).toBe("3\n");
  const pages = await Promise.all([0, 1, 2, 3].map((page) => textOf(`pageSize=1&page=${page}`)));
  expect(pages.join("")).toBe(allLines);
  expect((await get("/c/cdx?url=many.example/*&page=1")).status).toBe(400);

  let resumedLines = "";
  let resumeKey = "";
  while (resumeKey !== undefined) {
    const text = await textOf(`limit=1100&showResumeKey=true&resumeKey=${resumeKey}`);
    // An empty line separates the resume key from the captures.
    const [lines, keyLine] = text.split(/(?<=\n)\n/);
    resumedLines += lines;
    resumeKey = keyLine?.trim();
  }
  expect(resumedLines).toBe(allLines);
});

test("the TimeGate redirects to the capture closest to Accept-Datetime, or to the latest", async () => {
  const { get, url } = await replaying([HISTORY]);
  const timeGateAt = (date) => get(`/c/${HOME}`, { headers: { "Accept-Datetime": date } });
  expect(await timeGateAt("Wed, 01 Jul 2020 00:00:00 GMT")).toMatchObject({
    status: 302,
    headers: {
      location: `${url}/c/20200601000000/${HOME}`,
      vary: "accept-datetime",
      link: expect.stringContaining(`<${HOME}>; rel="original"`),
    },
  });
  const latest = await get(`/c/${HOME}`);
  expect(latest.headers.location).toContain("/20220101000000/");
  expect(latest.headers["memento-datetime"]).toBeUndefined();
  expect((await timeGateAt("yesterday")).status).toBe(400);
});

test("the TimeMap links to every capture of a URL", async () => {
  const { get } = await replaying([HISTORY]);
  const timeMap = await get(`/c/timemap/link/${HOME}`);
  expect(timeMap.headers["content-type"]).toBe("application/link-format");
  const relations = timeMap.text.split(",\n").map((link) => /^<[^>]+>; rel="([^"]+)"/.exec(link)[1]);
  expect(relations).toEqual([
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
