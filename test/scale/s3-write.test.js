// Writing outputs to a real S3 server.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { convertWarc } from "warcsmith";
import { AWKWARD_NAME, largeArchive, SAMPLE, SAMPLE_RECORD_COUNT } from "../support/s3-archives.js";
import { meddling, newBucket } from "../support/services.js";
import { file, folder, warcsmith } from "../support/system.js";

/** Loses the response to the first attempt at each part and at completing the upload. Returns the requests. */
function loseFirstResponses() {
  const attemptedUrls = new Set();
  return meddling(({ method, url }) => {
    const startsUpload = url.endsWith("uploads=");
    if (method === "HEAD" || startsUpload || attemptedUrls.has(url)) return undefined;
    attemptedUrls.add(url);
    return { cutAfter: 0 };
  });
}

async function expectNoUnfinishedUpload(bucket) {
  const listing = await bucket.send("?uploads");
  expect(listing.toString()).not.toContain("<Upload>");
}

test("a large output is uploaded whole, in parts, even if responses are lost", async (context) => {
  const bucket = await newBucket(context);
  const archive = largeArchive();
  const key = `out/${AWKWARD_NAME}`;
  const requests = await loseFirstResponses();
  const { status, stderr } = await warcsmith([
    "convert",
    file(archive, "in.warc.gz"),
    "-o",
    `${bucket.url}/${key}`,
  ]);
  expect(status, stderr).toBe(0);
  const uploaded = await bucket.get(key);
  expect(uploaded.equals(archive), "the object has the bytes of the input").toBe(true);
  expect(requests.filter(({ url }) => url.includes("partNumber=3"))).toHaveLength(2);
  expect(await bucket.keys()).toHaveLength(1);
  await expectNoUnfinishedUpload(bucket);
});

test("an output that fails leaves neither an object nor any parts", async (context) => {
  const bucket = await newBucket(context);
  const truncated = file(largeArchive().subarray(0, -9), "cut.warc.gz");
  await loseFirstResponses();
  await expect(convertWarc(truncated, `${bucket.url}/failed.warc`)).rejects.toMatchObject({
    file: truncated,
  });
  expect(await bucket.keys()).toEqual([]);
  await expectNoUnfinishedUpload(bucket);
});

test("an existing object is not replaced without --force", async (context) => {
  const bucket = await newBucket(context);
  const output = await bucket.put(AWKWARD_NAME, SAMPLE);
  expect(await warcsmith(["convert", file(largeArchive(), "in.warc.gz"), "-o", output])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("--force"),
  });
  expect(await bucket.get(AWKWARD_NAME)).toEqual(SAMPLE);
});

test("an object that is also an input is not replaced, even with --force", async (context) => {
  const bucket = await newBucket(context);
  const url = await bucket.put(AWKWARD_NAME, SAMPLE);
  expect(await warcsmith(["convert", url, "--force", "-o", url])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("also an input"),
  });
});

test.for([
  { args: ["cdx"], output: "a.cdx", keys: ["a.cdx"] },
  { args: ["export", "pages"], output: "a.parquet", keys: ["a.parquet"] },
  { args: ["graph", "pages"], output: "graph", keys: ["graph/urls.map", "graph/links.tsv"] },
])(
  "the command $args.0 writes the same bytes to S3 as to a folder",
  async ({ args, output, keys }, context) => {
    const bucket = await newBucket(context);
    const input = file(SAMPLE, "a.warc.gz");
    const localFolder = folder();
    for (const destination of [localFolder, bucket.url]) {
      const { status, stderr } = await warcsmith([...args, input, "-o", `${destination}/${output}`]);
      expect(status, stderr).toBe(0);
    }
    for (const key of keys) expect(await bucket.get(key)).toEqual(readFileSync(join(localFolder, key)));
  },
);

test("a URL map that was written to S3 can be queried there", async (context) => {
  const bucket = await newBucket(context);
  await warcsmith(["graph", "pages", file(SAMPLE, "a.warc.gz"), "-o", `${bucket.url}/graph`]);
  const { stdout } = await warcsmith(["urlmap", "get-url", `${bucket.url}/graph/urls.map`, 0]);
  expect(stdout).toBe("https://example.org/\n");
});

test("a WACZ that was written to S3 is valid", async (context) => {
  const bucket = await newBucket(context);
  await warcsmith(["wacz", file(SAMPLE, "a.warc.gz"), "-o", `${bucket.url}/a.wacz`]);
  const { stderr } = await warcsmith(["validate", `${bucket.url}/a.wacz`]);
  expect(stderr).toContain(`valid: ${SAMPLE_RECORD_COUNT} records, 0 errors`);
});

test("unpack refuses to write its tree of files to S3", async (context) => {
  const bucket = await newBucket(context);
  const args = ["unpack", file(SAMPLE, "a.warc.gz"), "-o", `${bucket.url}/tree`];
  expect(await warcsmith(args, { cwd: folder() })).toMatchObject({ status: 2 });
});
