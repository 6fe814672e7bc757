import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { convertWarc, createWacz, readRecord, readWarc } from "warcsmith";
import { gzip, join as bytes, noise, page } from "../support/archives.js";
import { collect, failure, read } from "../support/read.js";
import { meddling, newBucket } from "../support/services.js";
import { generatedSite } from "../support/site.js";
import { file, folder, ROOT, warcsmith } from "../support/system.js";

const SAMPLE = readFileSync(join(ROOT, "samples/sample.warc.gz"));
const ODD = `ü "x"\t+%41&'#?.warc.gz`;
const large = (seed = 0) =>
  bytes(Array.from({ length: 40 }, (_, i) => gzip(page(String(i), noise(500_000, seed + i)), 0)));

test("every reading command gives from S3 what it gives from a file", async (context) => {
  const bucket = await newBucket(context);
  const path = file(SAMPLE, ODD);
  const url = await bucket.put(`in/${ODD}`, SAMPLE);
  await bucket.put("in/notes.txt", "not an archive");
  for (const args of [
    ["ls"],
    ["cdxj"],
    ["stats"],
    ["validate"],
    ["filter", ":status == 404"],
    ["export", "links"],
    ["sql", "SELECT title FROM pages"],
  ]) {
    const [local, object, prefix] = await Promise.all(
      [path, url, `${bucket.url}/in/`].map((input) => warcsmith([...args, input])),
    );
    expect(object.status, object.stderr).toBe(0);
    expect(object.stdout, object.stderr).toEqual(local.stdout);
    expect(prefix.stdout, object.stderr).toEqual(local.stdout);
  }
  expect((await warcsmith(["extract", "--payload", url, 246])).stdout).toContain("Tide tables");
  expect((await read(`${bucket.url}/in/`)).records).toHaveLength(13);
});

test("one record, or one archive of a WACZ, is read by ranges", async (context) => {
  const bucket = await newBucket(context);
  const wacz = join(folder(), "a.wacz");
  await createWacz(file(SAMPLE, "a.warc.gz"), wacz);
  const url = await bucket.put("a.warc.gz", SAMPLE);
  const packed = await bucket.put("a.wacz", readFileSync(wacz));
  const requests = await meddling();
  expect((await readRecord(url, { offset: 246, length: 447 })).url).toBe("https://example.org/");
  expect(requests.map(({ headers }) => headers.range)).toEqual(["bytes=246-692"]);
  expect((await read(`${packed}#archive/a.warc.gz`)).records).toHaveLength(13);
});

test("a large object is divided among threads, and a long listing is paged", async (context) => {
  const bucket = await newBucket(context);
  const archive = bytes(generatedSite(700, 30_000).records.map((one) => gzip(one, 1)));
  const url = await bucket.put("big.warc.gz", archive);
  expect((await warcsmith(["export", "links", "-j", 3, url])).stdout).toBe(
    (await warcsmith(["export", "links", file(archive)])).stdout,
  );

  const names = Array.from({ length: 1010 }, (_, i) => String(i).padStart(4, "0"));
  for (let at = 0; at < names.length; at += 10)
    await Promise.all(names.slice(at, at + 10).map((name) => bucket.put(`many/${name}.warc`, page(name))));
  expect((await collect(readWarc(`${bucket.url}/many/`))).map((record) => record.url.slice(-4))).toEqual(
    names,
  );
});

test("a read that is throttled and cut resumes at its offset, but only in the same object", async (context) => {
  const bucket = await newBucket(context);
  const archive = large();
  const digests = async (source) => (await read(source)).records.map(({ block }) => block.slice(-99));
  const url = await bucket.put("a.warc.gz", archive);
  let change = () => undefined;
  const requests = await meddling(
    async (_, n) => (await change(), n % 3 === 2 ? { status: 503 } : { cutAfter: 3_000_000 }),
  );
  expect(await digests(url)).toEqual(await digests(archive));
  expect(new Set(requests.map(({ headers }) => headers.range)).size).toBeGreaterThan(6);

  const before = requests.length;
  change = () => requests.length === before + 4 && bucket.put("a.warc.gz", large(99));
  expect(await failure(url, { onDamage() {} })).toMatchObject({
    code: "unreadable",
    detail: expect.stringContaining("changed"),
  });
});

test("outputs are uploaded in parts, whole or not at all, through lost answers", async (context) => {
  const bucket = await newBucket(context);
  const input = file(large(), "in.warc.gz");
  const out = `${bucket.url}/out/${ODD}`;
  const seen = new Set();
  const requests = await meddling(({ method, url }) =>
    method !== "HEAD" && !url.endsWith("uploads=") && seen.size < seen.add(url).size
      ? { cutAfter: 0 }
      : undefined,
  );
  expect(await warcsmith(["convert", input, "-o", out])).toMatchObject({ status: 0 });
  expect((await bucket.get(`out/${ODD}`)).equals(readFileSync(input))).toBe(true);
  expect(requests.filter(({ url }) => url.includes("partNumber=3"))).toHaveLength(2);
  expect(await warcsmith(["convert", input, "-o", out])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("--force"),
  });
  expect(await warcsmith(["convert", out, "--force", "-o", out])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("also an input"),
  });

  const cut = file(large().subarray(0, -9), "cut.warc.gz");
  await expect(convertWarc(cut, `${bucket.url}/failed.warc`)).rejects.toMatchObject({ file: cut });
  expect(await bucket.keys()).toHaveLength(1);
  expect(String(await bucket.send("?uploads"))).not.toContain("<Upload>");
});

test("tables, graphs, indexes and packages go to S3 too", async (context) => {
  const bucket = await newBucket(context);
  const input = file(SAMPLE, "a.warc.gz");
  const local = folder();
  for (const [args, name, ...written] of [
    [["cdx"], "a.cdx"],
    [["export", "pages"], "a.parquet"],
    [["graph", "pages"], "graph", "graph/urls.map", "graph/links.tsv"],
  ]) {
    for (const place of [local, bucket.url])
      expect((await warcsmith([...args, input, "-o", `${place}/${name}`])).status).toBe(0);
    for (const key of written.length > 0 ? written : [name])
      expect(await bucket.get(key)).toEqual(readFileSync(join(local, key)));
  }
  expect((await warcsmith(["urlmap", "get-url", `${bucket.url}/graph/urls.map`, 0])).stdout).toBe(
    "https://example.org/\n",
  );
  await warcsmith(["wacz", input, "-o", `${bucket.url}/a.wacz`]);
  expect((await warcsmith(["validate", `${bucket.url}/a.wacz`])).stderr).toContain(
    "valid: 13 records, 0 errors",
  );
  expect(await warcsmith(["unpack", input, "-o", `${bucket.url}/tree`], { cwd: local })).toMatchObject({
    status: 2,
  });
});

test("keys come from variables or a profile, or are left out, and are never shown", async (context) => {
  const bucket = await newBucket(context);
  const secret = await bucket.put("secret.warc.gz", SAMPLE);
  const open = await bucket.put("open.warc.gz", SAMPLE, { "x-amz-acl": "public-read" });
  const { AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: key, AWS_ENDPOINT_URL: endpoint } = process.env;
  const home = folder({
    config: `[profile a.b]\r\nendpoint_url = ${endpoint}\r\n`,
    credentials: `[a.b]\r\naws_access_key_id = ${id}\r\naws_secret_access_key = ${key}\r\n`,
  });
  const bare = {
    PATH: process.env.PATH,
    HOME: home,
    AWS_CONFIG_FILE: join(home, "config"),
    AWS_SHARED_CREDENTIALS_FILE: join(home, "credentials"),
  };
  const ls = async (env, ...args) => {
    const { lines, stderr } = await warcsmith(["ls", ...args], { env: { ...bare, ...env } });
    return stderr || lines.length;
  };
  expect(await ls({ AWS_PROFILE: "a.b" }, secret)).toBe(13);
  expect(await ls({ AWS_ENDPOINT_URL: endpoint }, "--no-sign-request", open)).toBe(13);
  expect(await ls({ AWS_ENDPOINT_URL: endpoint }, "--no-sign-request", secret)).toContain("403 AccessDenied");
  expect(await ls({ AWS_ENDPOINT_URL: endpoint }, open)).toContain("there are no keys");
  expect(await ls({ AWS_ENDPOINT_URL: endpoint, AWS_PROFILE: "c" }, open)).toContain("no such profile");
  expect(await ls({ AWS_PROFILE: "a.b" }, `${bucket.url}/absent`)).toContain("no such object");
  expect(await ls({ AWS_PROFILE: "a.b" }, `${bucket.url}/absent/`)).toContain("holds no archives");

  const requests = await meddling();
  vi.stubEnv("AWS_SESSION_TOKEN", "a-token");
  vi.stubEnv("AWS_SECRET_ACCESS_KEY", "a-wrong-secret");
  const { status, stderr } = await warcsmith(["ls", secret]);
  expect(status).toBe(1);
  expect(requests[0].headers["x-amz-security-token"]).toBe("a-token");
  expect(stderr).toEqual(expect.not.stringMatching(/a-token|a-wrong/));
});
