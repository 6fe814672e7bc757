// Has a released warcsmith write each of its stored formats, and packs them for test/released.test.js, together with
// what that release read back from them. Run it once for each release, with the S3 server started:
//
//   node scripts/make-release-fixture.js RELEASE/dist/warcsmith.cjs test/fixtures/released/VERSION.zip
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import {
  createWriteStream,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { AwsClient } from "aws4fetch";
import { ZipFile } from "yazl";
import {
  CRAWL_ARGS,
  mapContents,
  output,
  REVISITS,
  startSite,
  storeContents,
} from "../test/support/released.js";
import { runningServices } from "./services.js";

const program = resolve(process.argv[2]);
const zipPath = resolve(process.argv[3]);
const samples = resolve(import.meta.dirname, "../samples");
const work = mkdtempSync(join(tmpdir(), "warcsmith-release-"));
const folder = join(work, "fixture");
Object.assign(process.env, runningServices().env);

/** Two ingests, so that the collection has more than one run and a text index that was extended. */
async function fillStore(store) {
  writeFileSync(join(work, "revisits.warc"), REVISITS);
  const ingest = ["ingest", "--store", store, "--name", "old"];
  await output(program, [...ingest, join(samples, "harbour.warc.gz")]);
  await output(program, [...ingest, join(samples, "sample.warc.gz"), join(work, "revisits.warc")]);
  return storeContents(program, store);
}

async function fillS3Store() {
  const { AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION, AWS_ENDPOINT_URL } = process.env;
  const client = new AwsClient({
    accessKeyId: AWS_ACCESS_KEY_ID,
    secretAccessKey: AWS_SECRET_ACCESS_KEY,
    region: AWS_REGION,
    service: "s3",
  });
  const bucket = `b-${randomUUID()}`;
  await client.fetch(`${AWS_ENDPOINT_URL}/${bucket}`, { method: "PUT" });
  const contents = await fillStore(`s3://${bucket}/store`);
  const listing = await (await client.fetch(`${AWS_ENDPOINT_URL}/${bucket}`)).text();
  for (const key of listing.match(/(?<=<Key>).*?(?=<\/Key>)/g)) {
    const object = await client.fetch(`${AWS_ENDPOINT_URL}/${bucket}/${key}`);
    const path = join(folder, "s3", key);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, Buffer.from(await object.arrayBuffer()));
  }
  return contents;
}

/** Starts the crawl, and stops it with a signal when the site has had 40 requests. */
async function interruptCrawl(signal) {
  const cwd = join(folder, `crawl-${signal}`);
  mkdirSync(cwd);
  const site = await startSite((requests) => requests.length === 40 && child.kill(signal));
  const child = spawn(process.execPath, [program, ...CRAWL_ARGS], { cwd, env: site.env, stdio: "ignore" });
  await once(child, "exit");
  site.close();
}

mkdirSync(folder);
const mapPath = join(folder, "urls.map");
await output(program, ["urlmap", "build", join(samples, "harbour.warc.gz"), "-o", mapPath]);
const expected = {
  localStore: await fillStore(join(folder, "store")),
  s3Store: await fillS3Store(),
  urlMap: await mapContents(program, mapPath),
};
writeFileSync(join(folder, "expected.json"), JSON.stringify(expected));
await interruptCrawl("SIGINT");
await interruptCrawl("SIGKILL");

const zip = new ZipFile();
for (const name of readdirSync(folder, { recursive: true }).sort())
  if (statSync(join(folder, name)).isFile()) zip.addFile(join(folder, name), name);
zip.end();
await pipeline(zip.outputStream, createWriteStream(zipPath));
rmSync(work, { recursive: true });
