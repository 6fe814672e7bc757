import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { createWarc } from "warcsmith";
import { Database } from "../../src/storage/sqlite/database.js";
import { flipped, gzip, httpBlock, noise, record, revisit } from "../support/archives.js";
import { capture, newStore, warcFile } from "../support/replay.js";
import { generatedSite } from "../support/site.js";
import { folder, warcsmith } from "../support/system.js";

const page = (url, html, options) => capture(url, Buffer.from(html), options);
const shown = (parts) => parts.map((part, i) => (i % 2 ? `[${part}]` : part)).join("");

async function searching(...files) {
  const store = newStore();
  await store.ingest(
    "c",
    files.map((records) => warcFile(records)),
  );
  const search = async (words, options) => (await store.collection("c")).search(words, options);
  const urls = async (...args) =>
    (await search(...args)).hits.map(({ captures }) => captures[0].url.slice("http://".length));
  return { store, search, urls };
}

test("words, phrases, prefixes and exclusions, ranked with titles first", async () => {
  const { urls } = await searching([
    page("http://a/body", "<title>Other</title>The water was high in the harbour"),
    page("http://a/title", "<title>High water</title>A long page about many other things than that"),
    page("http://a/hidden", "<script>high water</script><!-- high water --><a title='high water'>low</a>"),
    page("http://a/plain", "high\r\nwater, in plain text", { type: "text/plain" }),
    page("http://a/404", "high water", { status: 404 }),
    page("http://a/css", "high water", { type: "text/css" }),
    ...Array.from({ length: 9 }, (_, i) => page(`http://a/${i}`, `filler number ${i}`)),
  ]);
  expect(await urls("water high")).toEqual(["a/title", "a/plain", "a/body"]);
  expect(await urls("“high water”")).toEqual(["a/title", "a/plain"]);
  expect(await urls('water -plain -"other things"')).toEqual(["a/body"]);
  expect(await urls("number,filler -1 -2 -3 -4 -5 -6 -7 -8")).toEqual(["a/0"]);
  expect(await urls("harb*")).toEqual(["a/body"]);
  expect(await urls("harb")).toEqual([]);
});

test.for([
  ["Le Café du Môle", "CAFE mole", "Le [Café] du [Môle]"],
  ["cafe\u0301 noir", "café", "[cafe\u0301] noir"],
  ["Straße in Łódź", "strasse lodz", "[Straße] in [Łódź]"],
  ["ΟΔΌΣ Ёлка İzmir", "οδοσ елка izmir", "[ΟΔΌΣ] [Ёлка] [İzmir]"],
  ["Donau\xaddampfer l’été", "donaudampfer l'ete", "[Donau\xaddampfer] [l’été]"],
  ["我们在北京大学学习", "北京大学", "我们在[北京大学]学习"],
  ["東京のｱｻﾞﾗｼとＷＡＲＣファイル", "アザラシ warc", "東京の[ｱｻﾞﾗｼ]と[ＷＡＲＣ]ファイル"],
  ["<ruby>漢<rt>かん</rt>字<rt>じ</ruby>です", "漢字", "[漢字]です"],
  ["서울에서 만나요", "서울", "[서울]에서 만나요"],
])("%s is found by %s", async ([text, words, expected]) => {
  const { search } = await searching([
    page("http://a/", text),
    page("http://a/other", "大学 京北 アサラシ warc"),
  ]);
  expect((await search(words)).hits.map(({ snippet }) => shown(snippet))).toEqual([expected]);
});

test("no punctuation gives an error", async () => {
  const { search, urls } = await searching([page("http://a/", "c++ and NOT (near) e-mail title:x")]);
  for (const words of ["c++", "AND NOT", "NEAR(", "e-mail", "title:x", '"and', "^c {x}"])
    expect(await urls(words)).toEqual(["a/"]);
  const unit = fc.oneof(
    fc.constantFrom(...`"'*-+^:(){}\\\0 ,.`, "OR", "site:", "\ud800"),
    fc.string({ unit: "binary", maxLength: 1 }),
  );
  await fc.assert(
    fc.asyncProperty(fc.string({ unit }), async (words) => (await search(words)).total <= 1),
    { numRuns: 300 },
  );
});

test("a snippet shows where the words stand together in a long page", async () => {
  const filler = "<p>Some other sentence about a storm.".repeat(3000);
  const { search } = await searching([
    page("http://a/", `${filler}<p>At last the storm broke the pier.${filler}`),
  ]);
  expect(shown((await search("pier storm")).hits[0].snippet)).toMatch(
    /^At last the \[storm\] broke the \[pier\]\. · Some/,
  );
});

test("identical captures and revisits are one result, which filters narrow", async () => {
  const digest = { "WARC-Payload-Digest": "sha1:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA" };
  const again = (url, date, fields, block = httpBlock()) =>
    revisit(block, { url, fields: { "WARC-Date": `${date}-01-01T00:00:00Z`, ...fields } });
  const { search } = await searching(
    [
      again("http://www.b.org/", 2023, digest),
      again("http://a.org/", 2024, {}, httpBlock("", [], "HTTP/1.1 304 X")),
    ],
    [
      page("http://a.org/", "<p id=1>tide", { date: "2020", fields: digest }),
      page("http://x.a.org/", "<p id=2>tide", { date: "2021" }),
    ],
  );
  const years = async (...args) =>
    (await search(...args)).hits.map(({ captures }) =>
      captures.map(({ timestamp }) => timestamp.slice(2, 4)).join(),
    );
  expect(await search("tide")).toMatchObject({
    total: 1,
    hits: [{ count: 4, first: "20200101000000", last: "20240101000000" }],
  });
  expect(await years("tide", { host: "a.org" })).toEqual(["24,21,20"]);
  expect(await years("tide site:B.org")).toEqual(["23"]);
  expect(await years("tide -site:a.org")).toEqual(["23"]);
  expect(await years("tide", { from: "2021", to: "2023" })).toEqual(["23,21"]);
  expect(await years("tide", { host: "b.org", to: "2022" })).toEqual([]);
});

test("results are paged, and are the same for any number of threads", async () => {
  const input = warcFile(generatedSite(700, 30_000).records);
  const all = [];
  for (const threads of [1, 3]) {
    const store = newStore();
    await store.ingest("c", input, { threads });
    const collection = await store.collection("c");
    const pages = await Promise.all(
      [0, 300, 600].map((offset) => collection.search("page", { offset, limit: 300 })),
    );
    expect(pages.map(({ total }) => total)).toEqual([700, 700, 700]);
    all.push(pages.flatMap(({ hits }) => hits.map(({ captures }) => captures[0].url)));
  }
  expect(new Set(all[0]).size).toBe(700);
  expect(all[1]).toEqual(all[0]);
});

test("a file that is dropped or replaced leaves no text behind", async () => {
  const store = newStore();
  const first = warcFile([page("http://a/1", "secret"), page("http://a/2", "shared")]);
  const second = warcFile([page("http://b/", "shared")], "b.warc");
  await store.ingest("c", [first, second], { inPlace: true });
  const counts = async (words) =>
    (await (await store.collection("c")).search(words)).hits.map(({ count }) => count);
  await store.dropFile("c", first);
  expect(await counts("secret")).toEqual([]);
  expect(await counts("shared")).toEqual([1]);
  appendFileSync(second, page("http://b/2", "later"));
  await store.ingest("c", second, { inPlace: true });
  expect(await counts("later")).toEqual([1]);
  expect(await counts("shared")).toEqual([1]);
});

test("a record in segments is searched whole, and a page that cannot be decoded is reported", async () => {
  const store = newStore();
  const path = join(folder(), "a.warc");
  const warnings = [];
  const writer = createWarc(path, { segmentSize: 1000 });
  await writer.write({
    type: "resource",
    url: "http://a/",
    contentType: "text/plain",
    body: `${"early ".repeat(900)}late`,
  });
  await writer.close();
  appendFileSync(
    path,
    capture("http://a/bad", flipped(gzip(noise(500)), 12), { headers: ["Content-Encoding: gzip"] }),
  );
  appendFileSync(path, record({ url: "metadata://crawler/log", block: "late" }));
  await store.ingest("c", path, { onWarning: ({ detail }) => warnings.push(detail) });
  expect((await (await store.collection("c")).search("late")).total).toBe(1);
  expect(warnings).toEqual([expect.stringContaining("text search misses")]);
});

test("the commands skip, complete, rebuild and search the text", async () => {
  const store = folder();
  const run = (...args) => warcsmith([...args, "--store", store]);
  await run(
    "ingest",
    "--name",
    "c",
    "--no-text",
    warcFile([page("http://a/", "<title>Tides\x1b[2J</title>High water")]),
  );
  expect(await run("search", "--name", "c", "water")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("reindex c"),
  });
  await run("reindex", "c");
  expect((await run("search", "--name", "c", "high water", "tides")).stdout).toBe(
    "2024-01-01 http://a/\n  [Tides]%1B[2J\n  [High water]\n",
  );
  await run("ingest", "--name", "c", "--no-text", warcFile([page("http://b/", "Low water")]));
  expect((await run("search", "--name", "c", "water")).stderr).toContain("lacks 1 file");
  await run("reindex", "--text-only", "c");
  const { lines, stderr } = await run("search", "--name", "c", "--json", "low");
  expect([lines.map(JSON.parse), stderr]).toMatchObject([
    [{ snippet: ["", "Low", " water"], captures: [{ url: "http://b/" }] }],
    "",
  ]);

  const path = join(store, "c/text-2.sqlite");
  const database = new Database(path);
  database.exec("PRAGMA user_version = 2");
  database.close();
  expect((await run("search", "--name", "c", "water")).stderr).toContain("needs a newer warcsmith");
  writeFileSync(path, flipped(readFileSync(path), 0));
  expect((await run("search", "--name", "c", "water")).stderr).toContain("reindex rebuilds it");
  await run("reindex", "c");
  expect((await run("search", "--name", "c", "water")).stderr).toBe("2 results\n");
});

test("of very many results, those that match in the title come first, and paging gives each once", async () => {
  const html = (i) =>
    i % 1000 ? `tide ${i}` : `<title>tide</title>${"filler ".repeat(300)}${i}${i ? "" : " ebb"}`;
  const { search, urls } = await searching(
    Array.from({ length: 20_500 }, (_, i) => page(`http://a/${i}`, html(i))),
  );
  const pages = await Promise.all(
    [0, 15, 30].map((offset) => urls("tide -ebb", { host: "a", offset, limit: 15 })),
  );
  expect(pages.flat().map((url) => url.endsWith("000"))).toEqual([
    ...Array(20).fill(true),
    ...Array(25).fill(false),
  ]);
  expect([new Set(pages.flat()).size, await search("tide", { offset: 20_499 })]).toMatchObject([
    45,
    { total: 20_500, hits: [{}] },
  ]);
});
