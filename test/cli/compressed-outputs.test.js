// A name that ends in .gz or .zst means that compression, and what is written that way can be read back.
import { readdirSync, readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { gzip, join, record } from "../support/archives.js";
import { newBucket } from "../support/services.js";
import { folder, PEAK_MB, script, serve, tool, warcsmith } from "../support/system.js";
import { COMMANDS, GOOD, JOB } from "./output-commands.js";

const workspace = () => folder({ "in.warc.gz": GOOD, "job.mjs": JOB });

async function succeed(args, cwd) {
  const result = await warcsmith(args, { cwd });
  expect(result.status, result.stderr).toBe(0);
  return result;
}

const isCompressible = ({ isFolder, output }) => !isFolder && !/\.(?:parquet|map)$/.test(output);
const COMPRESSIBLE = [
  ...COMMANDS.filter(isCompressible),
  { title: "validate", args: ["validate", "--verbose"], output: "report.txt" },
  { title: "cdx -o index.cdxj", args: ["cdx"], output: "index.cdxj" },
];

test.for(COMPRESSIBLE)("$title has the same content with .gz and .zst", async ({ args, output }, context) => {
  const cwd = workspace();
  for (const suffix of ["", ".gz", ".zst"])
    await succeed([...args, "in.warc.gz", "-o", output + suffix], cwd);
  const plain = readFileSync(`${cwd}/${output}`, "utf8");
  expect(plain).not.toBe("");
  expect(String(tool(context, "gzip")(["-dc", `${cwd}/${output}.gz`]))).toBe(plain);
  expect(String(tool(context, "zstd")(["-dc", `${cwd}/${output}.zst`]))).toBe(plain);
});

test.each([
  ...COMMANDS.filter((command) => !isCompressible(command)).map(({ args, output }) => ({
    args,
    output: `${output}.gz`,
  })),
  { args: ["export", "links", "--format", "parquet"], output: "links.zst" },
  { args: ["export", "links"], output: "links.gz" },
  { args: ["export", "links"], output: "links.csv.xz" },
  { args: ["cdx"], output: "index.cdx.bz2" },
])("$output is refused", async ({ args, output }) => {
  const cwd = workspace();
  const { status, stderr } = await warcsmith([...args, "in.warc.gz", "-o", output], { cwd });
  expect(status).toBe(2);
  expect(stderr).toMatch(/cannot end in|cannot write a|must end in/);
  expect(readdirSync(cwd)).toEqual(["in.warc.gz", "job.mjs"]);
});

describe.each([
  { suffix: "gz", program: "gzip" },
  { suffix: "zst", program: "zstd" },
])(".$suffix", ({ suffix, program }) => {
  test("with no content is still valid", async (context) => {
    const cwd = workspace();
    await succeed(["ls", "in.warc.gz", "--filter", ":status == 500", "-o", `none.${suffix}`], cwd);
    expect(readFileSync(`${cwd}/none.${suffix}`)).not.toHaveLength(0);
    expect(tool(context, program)(["-dc", `${cwd}/none.${suffix}`])).toHaveLength(0);
  });

  test("from extract is an archive whose records have offsets of their own", async () => {
    const cwd = workspace();
    const [first, second] = (await succeed(["ls", "--json", "in.warc.gz"], cwd)).lines.map((line) =>
      JSON.parse(line),
    );
    await succeed(["extract", "in.warc.gz", first.offset, second.offset, "-o", `two.warc.${suffix}`], cwd);
    const { lines, stderr } = await succeed(["cdxj", `two.warc.${suffix}`], cwd);
    expect(stderr).toBe("");
    expect(lines).toHaveLength(2);
  });

  test("is read back by stats", async () => {
    const cwd = workspace();
    await succeed(["cdx", "in.warc.gz", "-o", `index.cdx.${suffix}`], cwd);
    const { stdout } = await succeed(["stats", "--json", `index.cdx.${suffix}`], cwd);
    expect(JSON.parse(stdout).records).toBe(3);
  });

  test("is read back by urlmap", async () => {
    const cwd = workspace();
    await succeed(["export", "pages", "in.warc.gz", "-o", `pages.csv.${suffix}`], cwd);
    await succeed(["urlmap", "build", `pages.csv.${suffix}`, "-o", "urls.map"], cwd);
    const { lines } = await succeed(["urlmap", "get-prefix", "urls.map", "http"], cwd);
    expect(lines).toEqual([0, 1, 2].map((page) => `http://good.example/${page}`));
  });

  test.each(["csv", "jsonl"])("of many megabytes of %s is read back by sql", async (format) => {
    const cwd = folder();
    const name = `rows.${format}.${suffix}`;
    await succeed(["sql", "SELECT i, repeat('x', 500) AS text FROM range(10000) t(i)", "-o", name], cwd);
    const byName = await succeed(["sql", "--csv", `SELECT sum(i) FROM '${name}'`], cwd);
    expect(byName.lines[1]).toBe("49995000");
    const asInput = await succeed(["sql", "--csv", "SELECT sum(i) FROM rows", name], cwd);
    expect(asInput.lines[1]).toBe("49995000");
  });

  test("is read and written by graph sites", async (context) => {
    const cwd = workspace();
    await succeed(["graph", "pages", "in.warc.gz", "-o", "graph"], cwd);
    await succeed(
      ["sql", "SELECT 1 AS id, 'http://good.example/' AS prefix", "-o", `sites.csv.${suffix}`],
      cwd,
    );
    await succeed(
      [
        "graph",
        "sites",
        "--graph",
        "graph",
        "--prefixes",
        `sites.csv.${suffix}`,
        "-o",
        `edges.csv.${suffix}`,
      ],
      cwd,
    );
    expect(String(tool(context, program)(["-dc", `${cwd}/edges.csv.${suffix}`]))).toMatch(
      /^Source,Target,Weight\n1,1,\d\n$/,
    );
  });
});

test.each([
  { kind: "text", payload: join("hello"), unpack: gunzipSync },
  { kind: "one byte", payload: join("h"), unpack: gunzipSync },
  { kind: "gzip", payload: gzip("a tarball"), unpack: (bytes) => bytes },
])("a payload of $kind is compressed exactly once", async ({ payload, unpack }) => {
  const cwd = folder({ "in.warc": record({ block: payload }) });
  await succeed(["extract", "--payload", "in.warc", "0", "-o", "out.gz"], cwd);
  expect(unpack(readFileSync(`${cwd}/out.gz`))).toEqual(payload);
});

test("an object in S3 is compressed", async (context) => {
  const bucket = await newBucket(context);
  await succeed(["cdx", "in.warc.gz", "-o", `${bucket.url}/index.cdx.gz`], workspace());
  expect(String(gunzipSync(await bucket.get("index.cdx.gz")))).toMatch(/^ CDX/);
});

test("a large output is compressed in bounded memory", async () => {
  const cwd = folder({
    "in.warc": join(Array.from({ length: 400 }, () => record())),
    "job.mjs": `const text = "x".repeat(1e6); export default () => ({ text });`,
  });
  const { stdout, stderr } = await script(`
    import { runJob } from "warcsmith/analysis";
    process.chdir(${JSON.stringify(cwd)});
    await runJob("job.mjs", "in.warc", "rows.jsonl.zst", { threads: 1 });
    console.log(${PEAK_MB});`);
  expect(stderr).toBe("");
  expect(Number(stdout)).toBeLessThan(400);
});

test.each(["gz", "zst"])("a list of URLs in .%s is read back by crawl", async (suffix) => {
  const cwd = folder();
  const origin = await serve((_, response) => response.end("page"));
  await succeed(["sql", `SELECT '${origin}/listed' AS url`, "-o", `urls.csv.${suffix}`], cwd);
  await succeed(["crawl", "--url-file", `urls.csv.${suffix}`, "--ignore-robots", "-o", "out.warc"], cwd);
  expect(readFileSync(`${cwd}/out.warc`, "latin1")).toContain(`WARC-Target-URI: ${origin}/listed`);
});
