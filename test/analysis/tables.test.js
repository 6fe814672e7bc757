import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse as parseCsv } from "csv-parse/sync";
import { parse } from "parse5";
import { describe, expect, test } from "vitest";
import { convertWarc, createWarc, readResponses, readWarc } from "warcsmith";
import { exportTable, queryArchives } from "warcsmith/analysis";
import { flipped, gzip, httpBlock, join as joinBytes, noise, record, revisit } from "../support/archives.js";
import { collect } from "../support/read.js";
import { capture, warcFile } from "../support/replay.js";
import { generatedSite } from "../support/site.js";
import { corpus, file, folder, PEAK_MB, pythonPeer, script, warcsmith } from "../support/system.js";

async function rowsOf(table, input, options) {
  const chunks = [];
  await exportTable(table, input, (bytes) => void chunks.push(Buffer.from(bytes)), {
    format: "jsonl",
    ...options,
  });
  return Buffer.concat(chunks).toString().split("\n").slice(0, -1).map(JSON.parse);
}

const GIF = Buffer.from("R0lGODlhAwACAIAAAAAAAP///yH5BAEAAAAALAAAAAADAAIAAAICjF8AOw==", "base64");
const PROSE =
  "Die Flut kommt heute spät, und die Fischer warten am Hafen auf das Wasser, das ihre Boote hebt.";
const URL_A = "https://www.news.example.co.uk:8443/a/b.html?x=1";
const mixed = () =>
  warcFile([
    capture(
      URL_A,
      Buffer.from(
        `<title> Ebbe &amp; Flut </title><style>p{}</style><p>${PROSE}<div>Zw<b>ei</b></div><img src=i.gif alt="Ein &lt;Boot">`,
      ),
      {
        type: "text/html; charset=utf-8",
        headers: ["Last-Modified: Tue, 02 Jan 2024 03:04:05 GMT"],
      },
    ),
    capture("http://a.example/my%20dot.GIF", gzip(GIF), {
      type: "text/plain",
      headers: ["Content-Encoding: gzip"],
    }),
    capture("http://a.example/old", "", { status: 301, headers: ["Location: /new"] }),
  ]);

test("links has every link of a generated site, with its anchor text", async () => {
  const { pages, records } = generatedSite(200);
  expect(await rowsOf("links", warcFile(records))).toEqual(
    pages.flatMap(({ url, year, links }) =>
      links.map(({ to, text }) => ({ crawl_date: `${year}0101000000`, src: url, dest: to, anchor: text })),
    ),
  );
});

test("pages, images and files have the Archives Unleashed columns", async () => {
  const input = mixed();
  const crawl_date = "20240101000000";
  expect(await rowsOf("pages", input)).toEqual([
    {
      crawl_date,
      last_modified_date: "20240102030405",
      domain: "example.co.uk",
      url: URL_A,
      mime_type_web_server: "text/html",
      mime_type_tika: "text/html",
      language: "de",
      title: "Ebbe & Flut",
      content: `${PROSE}\nZwei`,
    },
  ]);
  expect(await rowsOf("images", input)).toEqual([
    { crawl_date, src: URL_A, image_url: new URL("i.gif", URL_A).href, alt_text: "Ein <Boot" },
  ]);
  const hex = (algorithm) => createHash(algorithm).update(GIF).digest("hex");
  expect(await rowsOf("files", input)).toEqual([
    {
      crawl_date,
      last_modified_date: null,
      url: "http://a.example/my%20dot.GIF",
      filename: "my dot.GIF",
      extension: "gif",
      mime_type_web_server: "text/plain",
      mime_type_tika: "image/gif",
      size: GIF.length,
      md5: hex("md5"),
      sha1: hex("sha1"),
      width: 3,
      height: 2,
    },
  ]);
});

test("captures has Common Crawl's columns, and its offsets lead to the records", async () => {
  const input = mixed();
  const rows = await rowsOf("captures", input);
  expect(rows[0]).toMatchObject({
    url_surtkey: "uk,co,example,news:8443)/a/b.html?x=1",
    url_host_tld: "uk",
    url_host_3rd_last_part: "example",
    url_host_registry_suffix: "co.uk",
    url_host_registered_domain: "example.co.uk",
    url_host_name_reversed: "uk.co.example.news.www",
    url_port: 8443,
    url_query: "x=1",
    fetch_time: "2024-01-01T00:00:00Z",
    content_charset: "UTF-8",
    content_languages: "deu",
  });
  expect(rows[2]).toMatchObject({ fetch_status: 301, fetch_redirect: "http://a.example/new" });
  for (const { url, warc_record_offset: at, warc_record_length: length } of rows)
    expect(
      (await collect(readResponses(readFileSync(input).subarray(at, at + length)))).map((one) => one.url),
    ).toEqual([url]);
  expect(await rowsOf("captures", input, { filter: ":status == 301" })).toEqual([rows[2]]);
});

test("pyarrow reads each table's Parquet as the rows of its JSON Lines", async (context) => {
  const python = pythonPeer(context);
  const out = folder();
  const input = [mixed(), warcFile(generatedSite(50).records)];
  for (const table of ["captures", "pages", "links", "images", "files"]) {
    await exportTable(table, input, join(out, `${table}.parquet`));
    const dump = `import json, pyarrow.parquet as pq
table = pq.read_table("${table}.parquet")
print(json.dumps([table.to_pylist(), {f.name: str(f.type) for f in table.schema}], default=lambda t: t.strftime("%Y-%m-%dT%H:%M:%SZ")))`;
    const [rows, types] = JSON.parse((await python(["-c", dump], { cwd: out })).stdout);
    expect(rows).toEqual(await rowsOf(table, input));
    if (table === "captures")
      expect(types).toMatchObject({ warc_record_offset: "int64", warc_record_length: "int64" });
  }
});

test("no CSV cell can run as a formula", async () => {
  const anchors = ["=1+1", "+1", "-1", "@SUM(A1)", 'a,"b";=c'];
  const input = warcFile([
    capture("http://a.example/", anchors.map((text) => `<a href=/>${text}</a>`).join("")),
  ]);
  const safe = ["'=1+1", "'+1", "'-1", "'@SUM(A1)", 'a,"b";=c'];
  for (const args of [
    ["export", "links"],
    ["sql", "--csv", "SELECT anchor FROM links"],
  ])
    expect(
      parseCsv((await warcsmith([...args, input])).stdout, { columns: true }).map(({ anchor }) => anchor),
    ).toEqual(safe);
});

describe("revisits", () => {
  const digest = "sha1:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA";
  const original = capture("http://a.example/x/", "<title>Old</title><a href=next>on</a>", {
    fields: { "WARC-Payload-Digest": digest, "WARC-Record-ID": "<urn:original>" },
  });
  const again = (url, fields, block = httpBlock()) =>
    revisit(block, { url, fields: { "WARC-Date": "2025-01-01T00:00:00Z", ...fields } });
  const revisits = [
    again("http://b.example/y/", { "WARC-Payload-Digest": digest }),
    again("http://c.example/", { "WARC-Refers-To": "<urn:original>" }, ""),
    again(
      "http://a.example/x/",
      { "WARC-Profile": "http://netpreserve.org/warc/1.1/revisit/server-not-modified" },
      httpBlock("", [], "HTTP/1.1 304 Not Modified"),
    ),
  ];

  test("count as captures of their original's content, from any file and outside the period", async () => {
    const rows = await rowsOf("links", [warcFile(revisits), warcFile([original])], { from: "2025" });
    expect(rows.map(({ crawl_date, dest }) => `${crawl_date} ${dest}`)).toEqual(
      ["b.example/y", "c.example", "a.example/x"].map((place) => `20250101000000 http://${place}/next`),
    );
  });

  test("pass a filter by their own HTTP headers", async () => {
    expect(
      await rowsOf("links", warcFile([original, revisits[0]]), { filter: ":status == 200" }),
    ).toHaveLength(2);
  });

  test("without their original are captures, with a warning", async () => {
    const { status, lines, stderr } = await warcsmith(["export", "captures", warcFile(revisits)]);
    expect(status).toBe(0);
    expect(lines).toHaveLength(4);
    expect(stderr).toContain("[missing-original]");
  });
});

test("a record in segments is one capture", async () => {
  const path = join(folder(), "parts.warc");
  const body = `<!--${noise(9000).toString("hex")}--><a href=/end>end</a>`;
  const writer = createWarc(path, { segmentSize: 5000 });
  await writer.write({
    type: "response",
    url: "http://a.example/",
    http: { status: 200, headers: { "Content-Type": "text/html" } },
    body,
  });
  await writer.close();
  expect((await collect(readWarc(path, { types: ["continuation"] }))).length).toBeGreaterThan(2);
  expect(await rowsOf("links", path)).toMatchObject([{ dest: "http://a.example/end" }]);
});

test("a damaged record is reported and skipped, with exit status 1", async () => {
  const members = ["1", "2", "3"].map((n) => gzip(capture(`http://a.example/${n}`, "<a href=/>x</a>")));
  const badCoding = gzip(
    capture("http://a.example/4", flipped(gzip(noise(500)), 12), { headers: ["Content-Encoding: gzip"] }),
  );
  const input = file(joinBytes(members[0], flipped(members[1], 60), members[2], badCoding), "bad.warc.gz");
  const { status, lines, stderr } = await warcsmith(["export", "links", input]);
  expect(status).toBe(1);
  expect(lines.slice(1).map((line) => line.split(",")[1].at(-1))).toEqual(["1", "3"]);
  expect(stderr.match(/bad\.warc\.gz: offset \d+/g)).toEqual(
    [members[0].length, joinBytes(members).length].map((at) => `bad.warc.gz: offset ${at}`),
  );
});

test("huge and absurdly nested pages take bounded memory", async () => {
  const pages = [
    "<div><b><svg><template>".repeat(300_000),
    `${"<div>".repeat(1_000_000)}<a href=/deep>x`,
    `<base href="/${"b".repeat(60_000)}/">${Array.from({ length: 100_000 }, (_, i) => `<a href=${i}>`).join("")}`,
  ].map((html, i) => capture(`http://a.example/${i}`, html));
  const bomb = capture("http://a.example/bomb", gzip(Buffer.alloc(400e6, " ")), {
    headers: ["Content-Encoding: gzip"],
  });
  const input = warcFile([
    ...pages,
    bomb,
    record({ block: "<a href=/last>", fields: { "Content-Type": "text/html" } }),
  ]);
  const { stdout, stderr } = await script(`
    import { exportTable } from "warcsmith/analysis";
    const codes = [];
    for (const table of ["pages", "links"])
      await exportTable(table, ${JSON.stringify(input)}, () => {}, { format: "parquet", onDamage: ({ code }) => codes.push(code) });
    console.log(JSON.stringify([codes, ${PEAK_MB} < 900]));`);
  expect(stdout.trim(), stderr).toBe(JSON.stringify([Array(3).fill("limit-exceeded"), true]));
});

test("the thread count changes no byte of any output", async () => {
  const input = warcFile(generatedSite(700, 30_000).records);
  const outputs = [];
  for (const threads of [1, 3]) {
    const out = folder();
    for (const [args, name] of [
      [["export", "links"], "links.parquet"],
      [["export", "captures"], "captures.csv"],
      [["graph", "pages", "--format", "gexf"], "."],
    ])
      expect((await warcsmith([...args, input, "-j", threads, "-o", join(out, name)])).status).toBe(0);
    outputs.push(
      readdirSync(out).map((name) => [
        name,
        createHash("sha1")
          .update(readFileSync(join(out, name)))
          .digest("hex"),
      ]),
    );
  }
  expect(outputs[0]).toHaveLength(5);
  expect(outputs[1]).toEqual(outputs[0]);
});

test("on the corpus, links agree with parse5", async (context) => {
  const root = corpus(context);
  const files = readFileSync(join(root, "expected.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map((line) => join(root, JSON.parse(line).file));
  let count = 0;
  for (const path of files) {
    const expected = [];
    const sources = new Set();
    for await (const { url, status, contentType, content, record: one } of readResponses(path, {
      onDamage() {},
    })) {
      if (!URL.canParse(url) || status !== 200 || contentType?.essence !== "text/html" || one.segmentNumber)
        continue;
      const html = await content.text().catch(() => undefined);
      if (html === undefined) continue;
      const elements = [];
      const walk = (node) => (elements.push(node), node.childNodes?.forEach(walk));
      walk(parse(html, { scriptingEnabled: false }));
      const hrefs = (...names) =>
        elements
          .filter(({ tagName }) => names.includes(tagName))
          .flatMap(({ attrs }) => attrs.find(({ name }) => name === "href")?.value ?? []);
      const base = new URL(hrefs("base")[0] ?? "", url);
      sources.add(url);
      for (const href of hrefs("a", "area").filter((each) => URL.canParse(each, base)))
        if (/^https?:/.test(new URL(href, base).href))
          expected.push(`${url} ${new URL(href, base).href.split("#")[0]}`);
    }
    const found = (await rowsOf("links", path, { onDamage() {} })).filter(({ src }) => sources.has(src));
    // A tree builder repeats an anchor that other tags overlap, so only the sets are equal.
    expect(new Set(found.map(({ src, dest }) => `${src} ${dest}`)), path).toEqual(new Set(expected));
    count += expected.length;
  }
  expect(count).toBeGreaterThan(40_000);
});

describe("sql", () => {
  test("joins tables, and prints a table, CSV or JSON", async () => {
    const query = "SELECT title, count(*) AS n FROM pages JOIN images ON src = url GROUP BY 1";
    const print = async (...flags) => (await warcsmith(["sql", query, mixed(), ...flags])).stdout;
    expect(await print()).toBe("title        n\nEbbe & Flut  1\n");
    expect(await print("--csv")).toBe("title,n\nEbbe & Flut,1\n");
    expect(await print("--json")).toBe('{"title":"Ebbe & Flut","n":1}\n');
    expect(await collect(queryArchives(query, mixed()))).toEqual([{ title: "Ebbe & Flut", n: 1 }]);
  });

  test("writes Parquet, and reads it", async () => {
    const cwd = folder();
    await warcsmith(["sql", "SELECT title FROM pages;", mixed(), "-o", "a.parquet"], { cwd });
    expect((await warcsmith(["sql", "--csv", "FROM 'a.parquet'", mixed()], { cwd })).stdout).toBe(
      "title\nEbbe & Flut\n",
    );
  });

  test("builds only the tables that it names", async () => {
    const input = warcFile([
      capture("http://a.example/", flipped(gzip(noise(500)), 12), { headers: ["Content-Encoding: gzip"] }),
    ]);
    expect((await warcsmith(["sql", "SELECT count(*) AS links FROM files", input])).status).toBe(0);
    expect((await warcsmith(["sql", "SELECT count(*) FROM LINKS", input])).status).toBe(1);
  });

  test("refuses a wrong query before it reads anything", async () => {
    const { status, stderr } = await warcsmith(["sql", "SELECT * FROM page", "absent.warc"]);
    expect(status).toBe(2);
    expect(stderr).toContain("The tables are captures, pages");
  });
});

test("an archive that cannot be sought gives the same rows from standard input", async () => {
  const plain = join(folder(), "a.warc");
  await convertWarc(mixed(), plain);
  const piped = await warcsmith(["export", "pages", "-"], { input: gzip(readFileSync(plain)) });
  expect(piped.stdout).toBe((await warcsmith(["export", "pages", plain])).stdout);
  expect(piped.stdout).toContain("Ebbe");
});

test("markup that is left open ends where a browser ends it", async () => {
  const html = `<div><svg><title>Icon</title></div><script src="x"/>"<a href=/script>"</script><title>Page</title>
    <a href=/0><table><tr><td>all<td>cells</table></a><table><td><a href=/1>one<td>two</table><area href=/2 alt="a&copy=2&amp;lt;">`;
  const input = warcFile([capture("http://a/", html)]);
  expect((await rowsOf("links", input)).map(({ anchor }) => anchor)).toEqual([
    "all cells",
    "one",
    "a&copy=2&lt;",
  ]);
  expect(await rowsOf("pages", input)).toMatchObject([{ title: "Page" }]);
});
