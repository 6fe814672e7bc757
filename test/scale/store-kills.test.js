// A store in S3 after a kill, and on servers that do not honour conditional writes.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, readdirSync, rmSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { openStore } from "warcsmith/archive";
import { expectCollection, KILL_CASES, twoFiles } from "../store/kill-cases.js";
import { wordPage, OTHER_HOST_URL, revisitOf } from "../store/revisit-cases.js";
import { noise } from "../support/archives.js";
import { capture, warcFile } from "../support/replay.js";
import { meddling, newBucket } from "../support/services.js";
import { BIN, folder, serve } from "../support/system.js";

function openForTest(location) {
  const store = openStore(location);
  onTestFinished(() => store.close());
  return store;
}

/** Returns a function that runs a command, kills it at the first request that a test accepts, and says whether it did. */
async function killer() {
  let child;
  let isLastRequest;
  await meddling((request) => {
    if (!child) return undefined;
    if (!child.killed && !isLastRequest(request)) return undefined;
    child.kill("SIGKILL");
    return { status: 500 };
  });
  return async (args, isLast) => {
    isLastRequest = isLast;
    child = spawn(process.execPath, [BIN, ...args]);
    const [, signal] = await once(child, "close");
    child = undefined;
    return signal !== null;
  };
}

/** Whether a request changes the store. Of those for the probe or for one run, only one counts, to save time. */
function isStep({ method, url }) {
  if (url.endsWith("-probe")) return method === "DELETE";
  if (url.includes("/runs/")) return method === "PUT" && url.endsWith("/tallies.json");
  return method === "PUT" || method === "DELETE";
}

/** The keys of a collection that are neither a manifest nor named by the latest one. */
async function strayKeys(bucket, prefix) {
  const keys = await bucket.keys(prefix);
  const manifests = keys.filter((key) => key.includes("/manifests/"));
  const { files, runs, retired, text } = JSON.parse(await bucket.get(manifests[0]));
  const named = [
    ...files.map(({ object }) => object),
    ...runs.map(({ id }) => id),
    ...retired.map(([id]) => id),
    text,
  ];
  // A dropped collection keeps only its latest manifest.
  const kept = files.length > 0 ? manifests : manifests.slice(0, 1);
  return keys.filter((key) => !kept.includes(key) && !named.some((name) => key.startsWith(prefix + name)));
}

test.for(KILL_CASES)(
  "$name is finished by a second run, and leaves nothing behind",
  { timeout: 300_000 },
  async (work, context) => {
    const bucket = await newBucket(context);
    const runUntil = await killer();
    const files = twoFiles();
    const temporaryFolder = folder();
    vi.stubEnv("TMPDIR", temporaryFolder);
    let step = 0;
    let wasKilled = true;
    while (wasKilled) {
      step++;
      const location = `${bucket.url}/${step}`;
      await work.prepare(openForTest(location), files);
      let changes = 0;
      const isLast = (request) => {
        if (isStep(request)) changes++;
        return changes === step;
      };
      wasKilled = await runUntil([...work.command(files), "--store", location], isLast);
      const store = openStore(location);
      if (wasKilled) await work.again(store, files);
      expect(readdirSync(temporaryFolder), `step ${step}`).toEqual([]);
      expect(await strayKeys(bucket, `${step}/c/`), `step ${step}`).toEqual([]);
      await expectCollection(store, work.urls, `step ${step}`).finally(() => store.close());
    }
    expect(step).toBeGreaterThan(5);
  },
);

test.for(["ingest", "drop"])(
  "%s aborts the multipart upload that a killed ingest left",
  async (next, context) => {
    const bucket = await newBucket(context);
    const runUntil = await killer();
    const large = warcFile([capture("http://a.test/", noise(9_000_000), { type: "video/mp4" })], "a.warc");
    const args = ["ingest", "--no-text", "--name", "c", large, "--store", bucket.url];
    await runUntil(args, ({ url }) => url.includes("partNumber"));
    expect(String(await bucket.send("?uploads"))).toContain("<Upload>");
    const store = openForTest(bucket.url);
    await (next === "drop" ? store.drop("c") : store.ingest("c", large, { text: false }));
    expect(String(await bucket.send("?uploads"))).not.toContain("<Upload>");
  },
);

/** Holds back the first manifest that is written until `quick` has run. */
async function beforeFirstManifest(quick) {
  let hasRun = false;
  await meddling(async ({ method, url }) => {
    if (hasRun || method !== "PUT" || !url.includes("/manifests/")) return;
    hasRun = true;
    await quick();
  });
}

test("an ingest whose run was swept away as a leftover writes it again", async (context) => {
  const bucket = await newBucket(context);
  const [first, second] = twoFiles();
  const growing = folder();
  const ingest = (paths) => openForTest(bucket.url).ingest("c", paths, { onError: () => {} });
  // Both ingests are the same work, but the quick one finds only one of the files.
  const paths = [first, `${growing}/b.warc`];
  copyFileSync(second, paths[1]);
  await beforeFirstManifest(async () => {
    rmSync(paths[1]);
    await ingest(paths);
  });
  await ingest(paths);
  await expectCollection(openForTest(bucket.url), ["http://a.test/", "http://b.test/"]);
  expect(await strayKeys(bucket, "c/")).toEqual([]);
});

test("two drops at once cannot each take one of an original's two copies", async (context) => {
  const bucket = await newBucket(context);
  const store = openForTest(bucket.url);
  const copies = ["a.warc", "b.warc.gz"].map((name) => warcFile([wordPage("right")], name));
  await store.ingest("c", [...copies, warcFile([revisitOf(OTHER_HOST_URL, { id: "right" })])], {
    text: false,
  });
  await beforeFirstManifest(() => openForTest(bucket.url).dropFile("c", "b.warc.gz"));
  await expect(store.dropFile("c", "a.warc")).rejects.toMatchObject({ code: "conflict" });
  expect(await store.verify("c")).toMatchObject({ files: 2, problems: [] });
});

test("a reindex that cannot read an object keeps both indexes", async (context) => {
  const bucket = await newBucket(context);
  const store = openForTest(bucket.url);
  await store.ingest("c", twoFiles());
  const key = (await bucket.keys()).find((name) => name.endsWith("/b.warc"));
  const archive = await bucket.get(key);
  await bucket.remove(key);
  await expect(store.reindex("c", { onError: () => {} })).rejects.toMatchObject({
    code: "inputs-unreadable",
  });
  await bucket.put(key, archive);
  await expectCollection(store, ["http://a.test/", "http://b.test/"]);
});

test.for([
  { verb: "ignores", status: 200 },
  { verb: "rejects", status: 400 },
  { verb: "rejects", status: 412 },
  { verb: "rejects", status: 501 },
])(
  "a server that answers each conditional write with $status is refused before anything is uploaded",
  async ({ verb, status }) => {
    const written = new Set();
    const origin = await serve((request, response) => {
      const { method, url, headers } = request;
      if (method === "PUT") written.add(url);
      if (method === "HEAD") response.statusCode = 404;
      if (headers["if-none-match"]) response.statusCode = status;
      const body =
        method === "PUT" ? "" : "<ListBucketResult><IsTruncated>false</IsTruncated></ListBucketResult>";
      response.setHeader("ETag", '"1"');
      request.resume().on("end", () => response.end(body));
    });
    vi.stubEnv("AWS_ENDPOINT_URL", origin);
    for (const name of ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"]) vi.stubEnv(name, "test");
    onTestFinished(() => vi.unstubAllEnvs());
    await expect(openForTest("s3://bucket").ingest("c", twoFiles())).rejects.toMatchObject({
      code: "store-unusable",
      message: expect.stringContaining(`${verb} conditional writes`),
    });
    expect([...written]).toEqual(["/bucket/c/.warcsmith-probe"]);
  },
);
