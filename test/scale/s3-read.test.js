// Reading archives from a real S3 server.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createWacz, readRecord, readWarc } from "warcsmith";
import { gzip, join as joinBytes, page } from "../support/archives.js";
import { collect, failure, read } from "../support/read.js";
import { AWKWARD_NAME, largeArchive, SAMPLE, SAMPLE_RECORD_COUNT } from "../support/s3-archives.js";
import { meddling, newBucket } from "../support/services.js";
import { generatedSite } from "../support/site.js";
import { file, folder, warcsmith } from "../support/system.js";

/** Where the response for the sample's home page is stored. */
const HOME_PAGE = { offset: 246, length: 447 };

/** Uploads the sample under a prefix that also holds a file that is not an archive. */
async function uploadSample(context) {
  const bucket = await newBucket(context);
  const objectUrl = await bucket.put(`in/${AWKWARD_NAME}`, SAMPLE);
  await bucket.put("in/notes.txt", "not an archive");
  return { objectUrl, prefixUrl: `${bucket.url}/in/` };
}

test.for([
  { args: ["ls"] },
  { args: ["cdxj"] },
  { args: ["stats"] },
  { args: ["validate"] },
  { args: ["filter", ":status == 404"] },
  { args: ["export", "links"] },
  { args: ["sql", "SELECT title FROM pages"] },
])(
  "the command $args.0 prints the same for an object and a prefix as for a file",
  async ({ args }, context) => {
    const { objectUrl, prefixUrl } = await uploadSample(context);
    const [fromFile, fromObject, fromPrefix] = await Promise.all([
      warcsmith([...args, file(SAMPLE, AWKWARD_NAME)]),
      warcsmith([...args, objectUrl]),
      warcsmith([...args, prefixUrl]),
    ]);
    expect(fromObject.status, fromObject.stderr).toBe(0);
    expect(fromObject.stdout, fromObject.stderr).toBe(fromFile.stdout);
    expect(fromPrefix.stdout, fromPrefix.stderr).toBe(fromFile.stdout);
  },
);

test("extract reads the record at an offset in an object", async (context) => {
  const { objectUrl } = await uploadSample(context);
  const { stdout } = await warcsmith(["extract", "--payload", objectUrl, HOME_PAGE.offset]);
  expect(stdout).toContain("Tide tables");
});

test("the library reads the archives under a prefix", async (context) => {
  const { prefixUrl } = await uploadSample(context);
  const { records } = await read(prefixUrl);
  expect(records).toHaveLength(SAMPLE_RECORD_COUNT);
});

test("one record is read with one range request", async (context) => {
  const { objectUrl } = await uploadSample(context);
  const requests = await meddling();
  const record = await readRecord(objectUrl, HOME_PAGE);
  expect(record.url).toBe("https://example.org/");
  expect(requests.map(({ headers }) => headers.range)).toEqual(["bytes=246-692"]);
});

test("one archive is read from inside a WACZ", async (context) => {
  const bucket = await newBucket(context);
  const waczPath = join(folder(), "a.wacz");
  await createWacz(file(SAMPLE, "a.warc.gz"), waczPath);
  const waczUrl = await bucket.put("a.wacz", readFileSync(waczPath));
  const { records } = await read(`${waczUrl}#archive/a.warc.gz`);
  expect(records).toHaveLength(SAMPLE_RECORD_COUNT);
});

test("a large object that is divided among threads gives the same rows as a file", async (context) => {
  const bucket = await newBucket(context);
  const archive = joinBytes(generatedSite(700, 30_000).records.map((record) => gzip(record, 1)));
  const url = await bucket.put("big.warc.gz", archive);
  const fromObject = await warcsmith(["export", "links", "-j", 3, url]);
  const fromFile = await warcsmith(["export", "links", file(archive)]);
  expect(fromObject.stdout).toBe(fromFile.stdout);
});

test("a prefix with more objects than fit on one page of a listing is read whole and in order", async (context) => {
  const bucket = await newBucket(context);
  const names = Array.from({ length: 1010 }, (_, i) => String(i).padStart(4, "0"));
  for (let start = 0; start < names.length; start += 10) {
    const batch = names.slice(start, start + 10);
    await Promise.all(batch.map((name) => bucket.put(`many/${name}.warc`, page(name))));
  }
  const records = await collect(readWarc(`${bucket.url}/many/`));
  expect(records.map(({ url }) => url)).toEqual(names.map((name) => `http://example.com/${name}`));
});

/** Throttles every third request, and cuts the response to each of the others after 3 MB. */
function throttleOrCut(requestNumber) {
  return requestNumber % 3 === 2 ? { status: 503 } : { cutAfter: 3_000_000 };
}

async function blockEndings(source) {
  const { records } = await read(source);
  return records.map(({ block }) => block.slice(-99));
}

test("a read that is throttled and cut off resumes at its offset", async (context) => {
  const bucket = await newBucket(context);
  const archive = largeArchive();
  const url = await bucket.put("a.warc.gz", archive);
  const requests = await meddling((_, requestNumber) => throttleOrCut(requestNumber));
  expect(await blockEndings(url)).toEqual(await blockEndings(archive));
  const distinctRanges = new Set(requests.map(({ headers }) => headers.range));
  expect(distinctRanges.size).toBeGreaterThan(6);
});

test("a read fails instead of resuming if the object has been replaced", async (context) => {
  const bucket = await newBucket(context);
  const url = await bucket.put("a.warc.gz", largeArchive());
  await meddling(async (_, requestNumber) => {
    if (requestNumber === 4) await bucket.put("a.warc.gz", largeArchive(99));
    return throttleOrCut(requestNumber);
  });
  expect(await failure(url, { onDamage() {} })).toMatchObject({
    code: "unreadable",
    detail: expect.stringContaining("changed"),
  });
});

test.for([
  { key: "absent", message: "no such object" },
  { key: "absent/", message: "holds no archives" },
])("the missing input $key is explained", async ({ key, message }, context) => {
  const bucket = await newBucket(context);
  const { stderr } = await warcsmith(["ls", `${bucket.url}/${key}`]);
  expect(stderr).toContain(message);
});

test("the error for a missing object has S3's response as its cause", async (context) => {
  const bucket = await newBucket(context);
  expect(await failure(`${bucket.url}/absent`)).toMatchObject({
    code: "unreadable",
    cause: { code: "s3-failed", status: 404, s3Code: "NoSuchKey" },
  });
});
