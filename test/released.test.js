// What a release stored opens whole in every later one. Each fixture was written by the release that it is named for;
// scripts/make-release-fixture.js adds one. They are never changed or removed.
import { createWriteStream, mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { readWarc } from "warcsmith";
import yauzl from "yauzl";
import {
  CRAWL_ARGS,
  mapContents,
  ORIGINAL_PAGE,
  output,
  SITE_PAGES,
  startSite,
  storeContents,
  withServer,
} from "./support/released.js";
import { newBucket } from "./support/services.js";
import { BIN, folder, ROOT, warcsmith } from "./support/system.js";

const FIXTURES = join(ROOT, "test/fixtures/released");

/** Unpacks a fixture, and reads what its release found in it. */
async function unpack(name) {
  const root = folder();
  const zip = await yauzl.openPromise(join(FIXTURES, name));
  for await (const entry of zip.eachEntry()) {
    const path = join(root, entry.fileName);
    mkdirSync(dirname(path), { recursive: true });
    await pipeline(await zip.openReadStreamPromise(entry), createWriteStream(path));
  }
  return { root, expected: JSON.parse(readFileSync(join(root, "expected.json"), "utf8")) };
}

/** Version 0.1.0 could not replay this revisit, so its answer is no standard. */
const isRevisitById = ({ url }) => url === "http://b.test/y";

async function expectWholeStore(store, expected) {
  const { captures, searches } = await storeContents(BIN, store);
  expect(captures).toHaveLength(expected.captures.length);
  expect(captures.filter((capture) => !isRevisitById(capture))).toEqual(
    expected.captures.filter((capture) => !isRevisitById(capture)),
  );
  expect(searches).toEqual(expected.searches);
  await withServer(BIN, store, async (origin) => {
    expect(await (await fetch(`${origin}/old/2021id_/http://b.test/y`)).text()).toBe(ORIGINAL_PAGE);
  });
  expect(await output(BIN, ["verify", "--store", store, "old"])).toContain("intact: 3 files");
}

/** Adding a file and dropping it again must leave the collection as it was. */
async function addAndDrop(store) {
  const added = join(folder(), "added.warc");
  await output(BIN, ["convert", join(ROOT, "samples/sample.warc.gz"), "-o", added]);
  await output(BIN, ["ingest", "--store", store, "--name", "old", "--append", added]);
  await output(BIN, ["drop", "--store", store, "--yes", "old", "--file", "added.warc"]);
}

describe.each(readdirSync(FIXTURES))("written by %s", (name) => {
  test("a local store replays and finds all that it did, and takes changes", async () => {
    const { root, expected } = await unpack(name);
    const store = join(root, "store");
    await expectWholeStore(store, expected.localStore);
    await addAndDrop(store);
    await expectWholeStore(store, expected.localStore);
  });

  test("a store in S3 replays and finds all that it did, and takes changes", async (context) => {
    const bucket = await newBucket(context);
    const { root, expected } = await unpack(name);
    for (const key of readdirSync(join(root, "s3"), { recursive: true })) {
      const path = join(root, "s3", key);
      if (statSync(path).isFile()) await bucket.put(key, readFileSync(path));
    }
    const store = `${bucket.url}/store`;
    await expectWholeStore(store, expected.s3Store);
    await addAndDrop(store);
    await expectWholeStore(store, expected.s3Store);
  });

  test("a URL map has every URL under the same id", async () => {
    const { root, expected } = await unpack(name);
    const path = join(root, "urls.map");
    expect(await mapContents(BIN, path)).toEqual(expected.urlMap);
    const lastId = String(expected.urlMap.length - 1);
    expect((await output(BIN, ["urlmap", "get-url", path, lastId])).trim()).toBe(expected.urlMap.at(-1));
  });

  test.for(["SIGINT", "SIGKILL"])("a crawl that %s stopped resumes where it was", async (signal) => {
    const cwd = join((await unpack(name)).root, `crawl-${signal}`);
    const site = await startSite();
    onTestFinished(site.close);
    await output(BIN, [...CRAWL_ARGS, "--resume"], { cwd, env: site.env });

    const captured = [];
    for await (const record of readWarc(join(cwd, "out.warc.gz"), { types: ["response", "revisit"] }))
      captured.push(new URL(record.url).pathname);
    const numbers = Array.from({ length: SITE_PAGES }, (_, i) => i + 1);
    const wholeSite = numbers.flatMap((number) => [`/${number}`, `/${number}.gone`, `/${number}.png`]);
    expect(captured.filter((path) => path !== "/robots.txt").sort()).toEqual(wholeSite.sort());
    expect(site.requests).not.toContain("/1");
    expect(site.requests).not.toContain("/private");
    expect(readdirSync(cwd)).toEqual(["out.warc.gz"]);
    expect((await warcsmith(["validate", "out.warc.gz"], { cwd })).stderr).toMatch(/^valid:/);
  });
});
