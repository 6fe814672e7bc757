// The columns and the file formats of the tables.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse as parseCsv } from "csv-parse/sync";
import { expect, test } from "vitest";
import { readResponses } from "warcsmith";
import { exportTable } from "warcsmith/analysis";
import { collect } from "../support/read.js";
import { capture, warcFile } from "../support/replay.js";
import { generatedSite } from "../support/site.js";
import { folder, pythonPeer, warcsmith } from "../support/system.js";
import { GIF, mixedArchive, PAGE_URL, PROSE, rowsOf } from "./tables.js";

test("pages, images and files have the Archives Unleashed columns", async () => {
  const input = mixedArchive();
  const crawl_date = "20240101000000";
  expect(await rowsOf("pages", input)).toEqual([
    {
      crawl_date,
      last_modified_date: "20240102030405",
      domain: "example.co.uk",
      url: PAGE_URL,
      mime_type_web_server: "text/html",
      mime_type_tika: "text/html",
      language: "de",
      title: "Ebbe & Flut",
      content: `${PROSE}\nZwei`,
    },
  ]);
  expect(await rowsOf("images", input)).toEqual([
    { crawl_date, src: PAGE_URL, image_url: new URL("i.gif", PAGE_URL).href, alt_text: "Ein <Boot" },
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
  const input = mixedArchive();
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
  for (const { url, warc_record_offset: offset, warc_record_length: length } of rows) {
    const responses = await collect(readResponses(readFileSync(input).subarray(offset, offset + length)));
    expect(responses.map((response) => response.url)).toEqual([url]);
  }
  expect(await rowsOf("captures", input, { filter: ":status == 301" })).toEqual([rows[2]]);
});

test("pyarrow reads each table's Parquet as the rows of its JSON Lines", async (context) => {
  const python = pythonPeer(context);
  const out = folder();
  const input = [mixedArchive(), warcFile(generatedSite(50).records)];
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
  ]) {
    const { stdout } = await warcsmith([...args, input]);
    expect(parseCsv(stdout, { columns: true }).map(({ anchor }) => anchor)).toEqual(safe);
  }
});

test("the thread count changes no byte of any output", async () => {
  const input = warcFile(generatedSite(700, 30_000).records);
  async function outputHashes(threads) {
    const out = folder();
    for (const { args, name } of [
      { args: ["export", "links"], name: "links.parquet" },
      { args: ["export", "captures"], name: "captures.csv" },
      { args: ["graph", "pages", "--format", "gexf"], name: "." },
    ]) {
      const { status } = await warcsmith([...args, input, "-j", threads, "-o", join(out, name)]);
      expect(status).toBe(0);
    }
    const sha1 = (name) =>
      createHash("sha1")
        .update(readFileSync(join(out, name)))
        .digest("hex");
    return readdirSync(out).map((name) => ({ name, sha1: sha1(name) }));
  }
  const withOneThread = await outputHashes(1);
  expect(withOneThread).toHaveLength(5);
  expect(await outputHashes(3)).toEqual(withOneThread);
});
