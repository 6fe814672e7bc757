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
/** Puts brackets around the parts of a snippet that match. */
const bracketed = (parts) => parts.map((part, i) => (i % 2 ? `[${part}]` : part)).join("");

/** Ingests files, each a list of records. `urls` gives the first URL of each result, without its scheme. */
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

test("a query may have words, phrases, prefixes and exclusions, and titles rank first", async () => {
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
  { text: "Le Café du Môle", words: "CAFE mole", expected: "Le [Café] du [Môle]" },
  { text: "cafe\u0301 noir", words: "café", expected: "[cafe\u0301] noir" },
  { text: "Straße in Łódź", words: "strasse lodz", expected: "[Straße] in [Łódź]" },
  { text: "ΟΔΌΣ Ёлка İzmir", words: "οδοσ елка izmir", expected: "[ΟΔΌΣ] [Ёлка] [İzmir]" },
  { text: "Donau\xaddampfer l’été", words: "donaudampfer l'ete", expected: "[Donau\xaddampfer] [l’été]" },
  { text: "我们在北京大学学习", words: "北京大学", expected: "我们在[北京大学]学习" },
  {
    text: "東京のｱｻﾞﾗｼとＷＡＲＣファイル",
    words: "アザラシ warc",
    expected: "東京の[ｱｻﾞﾗｼ]と[ＷＡＲＣ]ファイル",
  },
  { text: "<ruby>漢<rt>かん</rt>字<rt>じ</ruby>です", words: "漢字", expected: "[漢字]です" },
  { text: "서울에서 만나요", words: "서울", expected: "[서울]에서 만나요" },
])("$text is found by $words", async ({ text, words, expected }) => {
  const { search } = await searching([
    page("http://a/", text),
    page("http://a/other", "大学 京北 アサラシ warc"),
  ]);
  expect((await search(words)).hits.map(({ snippet }) => bracketed(snippet))).toEqual([expected]);
});

test("no punctuation in a query causes an error", async () => {
  const { search, urls } = await searching([page("http://a/", "c++ and NOT (near) e-mail title:x")]);
  for (const words of ["c++", "AND NOT", "NEAR(", "e-mail", "title:x", '"and', "^c {x}"])
    expect(await urls(words)).toEqual(["a/"]);
  const unit = fc.oneof(
    fc.constantFrom(...`"'*-+^:(){}\\\0 ,.`, "OR", "site:", "\ud800"),
    fc.string({ unit: "binary", maxLength: 1 }),
  );
  await fc.assert(
    fc.asyncProperty(fc.string({ unit }), async (words) => {
      expect((await search(words)).total).toBeLessThanOrEqual(1);
    }),
    { numRuns: 300 },
  );
});

test("a snippet shows where the words stand together in a long page", async () => {
  const filler = "<p>Some other sentence about a storm.".repeat(3000);
  const { search } = await searching([
    page("http://a/", `${filler}<p>At last the storm broke the pier.${filler}`),
  ]);
  expect(bracketed((await search("pier storm")).hits[0].snippet)).toMatch(
    /^At last the \[storm\] broke the \[pier\]\. · Some/,
  );
});

test("identical captures and revisits are one result, which filters narrow", async () => {
  const digest = { "WARC-Payload-Digest": "sha1:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA" };
  const revisitIn = (url, date, fields, block = httpBlock()) =>
    revisit(block, { url, fields: { "WARC-Date": `${date}-01-01T00:00:00Z`, ...fields } });
  const { search } = await searching(
    [
      revisitIn("http://www.b.org/", 2023, digest),
      revisitIn("http://a.org/", 2024, {}, httpBlock("", [], "HTTP/1.1 304 X")),
    ],
    [
      page("http://a.org/", "<p id=1>tide", { date: "2020", fields: digest }),
      page("http://x.a.org/", "<p id=2>tide", { date: "2021" }),
    ],
  );
  /** For each result, the years of its captures. */
  const years = async (...args) =>
    (await search(...args)).hits.map(({ captures }) =>
      captures.map(({ timestamp }) => Number(timestamp.slice(0, 4))),
    );
  expect(await search("tide")).toMatchObject({
    total: 1,
    hits: [{ count: 4, first: "20200101000000", last: "20240101000000" }],
  });
  expect(await years("tide", { host: "a.org" })).toEqual([[2024, 2021, 2020]]);
  expect(await years("tide site:B.org")).toEqual([[2023]]);
  expect(await years("tide -site:a.org")).toEqual([[2023]]);
  expect(await years("tide", { from: "2021", to: "2023" })).toEqual([[2023, 2021]]);
  expect(await years("tide", { host: "b.org", to: "2022" })).toEqual([]);
});

test("results are paged, and are the same for any number of threads", async () => {
  const input = warcFile(generatedSite(700, 30_000).records);
  async function urlsWith(threads) {
    const store = newStore();
    await store.ingest("c", input, { threads });
    const collection = await store.collection("c");
    const urls = [];
    for (const offset of [0, 300, 600]) {
      const { total, hits } = await collection.search("page", { offset, limit: 300 });
      expect(total).toBe(700);
      urls.push(...hits.map(({ captures }) => captures[0].url));
    }
    return urls;
  }
  const urls = await urlsWith(1);
  expect(new Set(urls).size).toBe(700);
  expect(await urlsWith(3)).toEqual(urls);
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
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    { snippet: ["", "Low", " water"], captures: [{ url: "http://b/" }] },
  ]);
  expect(stderr).toBe("");
});

test("a newer text index is refused, and reindex rebuilds a damaged one", async () => {
  const store = folder();
  const run = (...args) => warcsmith([...args, "--store", store]);
  await run(
    "ingest",
    "--name",
    "c",
    warcFile([page("http://a/", "High water"), page("http://b/", "Low water")]),
  );
  const path = join(store, "c/text-1.sqlite");
  const database = new Database(path);
  database.exec("PRAGMA user_version = 3");
  database.close();
  expect((await run("search", "--name", "c", "water")).stderr).toContain("needs a newer warcsmith");
  writeFileSync(path, flipped(readFileSync(path), 0));
  expect((await run("search", "--name", "c", "water")).stderr).toContain("reindex rebuilds it");
  await run("reindex", "c");
  expect((await run("search", "--name", "c", "water")).stderr).toBe("2 results\n");
});

test("of very many results, those that match in the title come first, and paging gives each once", async () => {
  // Every thousandth page has the word in its title, and the very first of those is excluded by "ebb".
  const html = (i) => {
    if (i % 1000 !== 0) return `tide ${i}`;
    return `<title>tide</title>${"filler ".repeat(300)}${i}${i === 0 ? " ebb" : ""}`;
  };
  const { search, urls } = await searching(
    Array.from({ length: 20_500 }, (_, i) => page(`http://a/${i}`, html(i))),
  );
  const pages = await Promise.all(
    [0, 15, 30].map((offset) => urls("tide -ebb", { host: "a", offset, limit: 15 })),
  );
  const found = pages.flat();
  const matchingInTitle = found.filter((url) => url.endsWith("000"));
  expect(found).toHaveLength(45);
  expect(new Set(found).size).toBe(45);
  expect(matchingInTitle).toHaveLength(20);
  expect(found.slice(0, 20)).toEqual(matchingInTitle);
  const lastPage = await search("tide", { offset: 20_499 });
  expect(lastPage.total).toBe(20_500);
  expect(lastPage.hits).toHaveLength(1);
});
