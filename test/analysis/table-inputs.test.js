// How tables treat revisits, segments, damage, huge pages and pipes.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse as parseCsv } from "csv-parse/sync";
import { describe, expect, test } from "vitest";
import { convertWarc, createWarc, readWarc } from "warcsmith";
import { flipped, gzip, httpBlock, join as joinBytes, noise, record, revisit } from "../support/archives.js";
import { collect } from "../support/read.js";
import { capture, warcFile } from "../support/replay.js";
import { file, folder, PEAK_MB, script, warcsmith } from "../support/system.js";
import { mixedArchive, rowsOf } from "./tables.js";

describe("revisits", () => {
  const digest = "sha1:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA";
  const original = capture("http://a.example/x/", "<title>Old</title><a href=next>on</a>", {
    fields: { "WARC-Payload-Digest": digest, "WARC-Record-ID": "<urn:original>" },
  });
  const laterRevisit = (url, fields, block = httpBlock()) =>
    revisit(block, { url, fields: { "WARC-Date": "2025-01-01T00:00:00Z", ...fields } });
  const revisits = [
    laterRevisit("http://b.example/y/", { "WARC-Payload-Digest": digest }),
    laterRevisit("http://c.example/", { "WARC-Refers-To": "<urn:original>" }, ""),
    laterRevisit(
      "http://a.example/x/",
      { "WARC-Profile": "http://netpreserve.org/warc/1.1/revisit/server-not-modified" },
      httpBlock("", [], "HTTP/1.1 304 Not Modified"),
    ),
  ];

  test("count as captures of their original's content, from any file and outside the period", async () => {
    const rows = await rowsOf("links", [warcFile(revisits), warcFile([original])], { from: "2025" });
    expect(rows).toMatchObject([
      { crawl_date: "20250101000000", dest: "http://b.example/y/next" },
      { crawl_date: "20250101000000", dest: "http://c.example/next" },
      { crawl_date: "20250101000000", dest: "http://a.example/x/next" },
    ]);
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
  const { status, stdout, stderr } = await warcsmith(["export", "links", input]);
  expect(status).toBe(1);
  expect(parseCsv(stdout, { columns: true })).toMatchObject([
    { src: "http://a.example/1" },
    { src: "http://a.example/3" },
  ]);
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
    console.log(JSON.stringify({ codes, peakMegabytes: ${PEAK_MB} }));`);
  expect(stdout, stderr).not.toBe("");
  const { codes, peakMegabytes } = JSON.parse(stdout);
  expect(codes).toEqual(["limit-exceeded", "limit-exceeded", "limit-exceeded"]);
  expect(peakMegabytes).toBeLessThan(900);
});

test("an archive that is not seekable gives the same rows from standard input", async () => {
  const plain = join(folder(), "a.warc");
  await convertWarc(mixedArchive(), plain);
  const piped = await warcsmith(["export", "pages", "-"], { input: gzip(readFileSync(plain)) });
  expect(piped.stdout).toBe((await warcsmith(["export", "pages", plain])).stdout);
  expect(piped.stdout).toContain("Ebbe");
});
